package credentials

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

// CheckServer refuses what is not the plain URL of a member, or is one to which c
// would go in the clear. c may be nil. The error never quotes a URL with a password.
func CheckServer(server string, c *Credentials) error {
	switch u, err := url.Parse(server); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return errors.New("the server must be a plain URL such as http://127.0.0.1:7420")
	case c != nil && u.Scheme != "https":
		return fmt.Errorf("credentials go only to an https server, not %s", server)
	}
	return nil
}

// NewClient returns a client for servers that have passed CheckServer. It shows c,
// which may be nil, with every request, and so follows no redirect.
func NewClient(c *Credentials) *http.Client {
	transport := bearer{Transport: &http.Transport{DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, TLSHandshakeTimeout: 10 * time.Second}}
	if c != nil {
		transport.TLSClientConfig, transport.token = c.ClientTLS(), c.Token
	}
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// bearer adds the token, if there is one.
type bearer struct {
	*http.Transport
	token string
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if b.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.Transport.RoundTrip(request)
}
