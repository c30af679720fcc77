package mysqlconn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
)

type tlsMode uint8

const (
	tlsOff tlsMode = iota
	tlsVerified
	tlsAnyName // the certificate is checked only against a given CA, whatever name it bears
)

// login holds what proves who we and the server are. Its files are read anew
// for every connection, so passwords and certificates rotate without a restart.
type login struct {
	user, password, passwordFile string

	tls                                   tlsMode
	caFile, certFile, keyFile, serverName string
	plaintextFallback                     bool
	cleartextPasswords                    bool
}

func newLogin(user, password string, params url.Values, o Options) (*login, error) {
	l := &login{
		user: user, password: password, passwordFile: o.PasswordFile,
		caFile: o.CAFile, certFile: o.CertFile, keyFile: o.KeyFile, serverName: o.ServerName,
	}
	l.plaintextFallback, _ = strconv.ParseBool(params.Get("allowFallbackToPlaintext"))
	l.cleartextPasswords, _ = strconv.ParseBool(params.Get("allowCleartextPasswords"))
	hasTLSOptions := o.CAFile+o.CertFile+o.KeyFile+o.ServerName != ""
	mode := strings.ToLower(params.Get("tls"))
	switch {
	case password != "" && o.PasswordFile != "":
		return nil, errors.New("there is both a password in the DSN and a password file; remove one")
	case (o.CertFile == "") != (o.KeyFile == ""):
		return nil, errors.New("a TLS client certificate and its key must be given together")
	case mode == "false" || mode == "0":
		if hasTLSOptions {
			return nil, errors.New("the DSN says tls=false beside TLS settings; remove one")
		}
	case mode == "skip-verify":
		l.tls = tlsAnyName
	case mode == "preferred" && !hasTLSOptions:
		l.tls, l.plaintextFallback = tlsAnyName, true
	case mode == "true" || mode == "1" || hasTLSOptions:
		l.tls = tlsVerified
	case mode != "":
		return nil, errors.New("the DSN's tls is not true, false, skip-verify or preferred; for a private CA, name its file in the entry's TLS settings")
	}
	l.plaintextFallback = l.plaintextFallback && !hasTLSOptions
	_, _, err := l.load(address{})
	return l, err
}

// load returns the password, and the TLS configuration or nil, for one connection.
func (l *login) load(to address) (string, *tls.Config, error) {
	password := l.password
	if l.passwordFile != "" {
		text, err := os.ReadFile(l.passwordFile)
		if err != nil {
			return "", nil, fmt.Errorf("read the password file: %w", err)
		}
		password = strings.TrimRight(string(text), "\r\n")
	}
	if l.tls == tlsOff {
		return password, nil, nil
	}
	cfg, err := l.tlsConfig(to)
	return password, cfg, err
}

func (l *login) tlsConfig(to address) (*tls.Config, error) {
	cfg := &tls.Config{ServerName: l.serverName, InsecureSkipVerify: l.tls == tlsAnyName}
	if cfg.ServerName == "" {
		cfg.ServerName = "localhost"
		if host, _, _ := net.SplitHostPort(to.place); host != "" {
			cfg.ServerName = host
		}
	}
	if l.certFile != "" {
		cert, err := tls.LoadX509KeyPair(l.certFile, l.keyFile)
		if err != nil {
			return nil, fmt.Errorf("load the TLS client certificate %s: %w", l.certFile, err)
		}
		cfg.Certificates = []tls.Certificate{cert}
	}
	if l.caFile == "" {
		return cfg, nil
	}
	pem, err := os.ReadFile(l.caFile)
	if err != nil {
		return nil, fmt.Errorf("read the TLS CA file: %w", err)
	}
	cfg.RootCAs = x509.NewCertPool()
	if !cfg.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the TLS CA file %s holds no PEM certificate", l.caFile)
	}
	if l.tls == tlsAnyName {
		cfg.VerifyConnection = func(s tls.ConnectionState) error { return verifyIssuer(s.PeerCertificates, cfg.RootCAs) }
	}
	return cfg, nil
}

// verifyIssuer is MySQL's VERIFY_CA. The certificates that a server generates
// for itself name no host, so they can pass no stricter test.
func verifyIssuer(chain []*x509.Certificate, roots *x509.CertPool) error {
	opts := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, cert := range chain[1:] {
		opts.Intermediates.AddCert(cert)
	}
	if _, err := chain[0].Verify(opts); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
