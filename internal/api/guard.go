package api

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"unicode"
)

// userHeader carries the name that a client gives for the record. It is never
// grounds for access.
const userHeader = "Syncer-User"

// IsLoopback reports whether a host, with or without a port, can only mean this machine.
func IsLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// guard lets through only requests that an operator meant to make, and says who that is.
func (s *Server) guard(next func(w http.ResponseWriter, r *http.Request, who string)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch who, known := s.identify(r); {
		case s.credentials == nil && !IsLoopback(r.Host):
			// A page can point a name of its own at 127.0.0.1. Under TLS the certificate stops that.
			failure(http.StatusForbidden, "this node answers only to localhost and loopback addresses").send(w)
		case fromAnotherSite(r):
			failure(http.StatusForbidden, "requests from other sites' pages are refused").send(w)
		case !known:
			w.Header().Set("WWW-Authenticate", "Bearer")
			failure(http.StatusUnauthorized, "a client certificate or the token is needed; give --credentials").send(w)
		default:
			next(w, r, who)
		}
	})
}

func fromAnotherSite(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
		return true
	}
	own := "http://" + r.Host
	if r.TLS != nil {
		own = "https://" + r.Host
	}
	origin := r.Header.Get("Origin")
	return origin != "" && origin != own
}

func (s *Server) identify(r *http.Request) (who string, known bool) {
	name, proof := claimedName(r), "unverified"
	if s.credentials != nil {
		token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		switch {
		case r.TLS != nil && len(r.TLS.VerifiedChains) > 0:
			name, proof = r.TLS.VerifiedChains[0][0].Subject.CommonName, "certificate"
		case token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(s.credentials.Token)) == 1:
			proof = "token"
		default:
			return "", false
		}
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return fmt.Sprintf("%s (%s) from %s via %s", name, proof, host, s.node.Cluster.ID()), true
}

// claimedName keeps only characters with which a name cannot pose as a verified one.
func claimedName(r *http.Request) string {
	name := strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("@._-", c) {
			return c
		}
		return -1
	}, r.Header.Get(userHeader))
	if name == "" {
		return "anonymous"
	}
	return fmt.Sprintf("%.64s", name)
}
