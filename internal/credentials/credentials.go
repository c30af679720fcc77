// Package credentials issues and loads the certificates and the token with which
// members and operators prove who they are.
package credentials

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MemberName is the DNS name in every member's certificate and in no operator's.
// Peers and clients verify it instead of a host name, so members can move.
const MemberName = "member.syncer.internal"

// The files of a directory of credentials.
const (
	authorityFile = "ca.pem"
	certFile      = "cert.pem"
	keyFile       = "key.pem"
	tokenFile     = "token"
)

const minTokenLength = 16

// Credentials are the contents of one directory: an authority to trust, and a
// certificate, a token or both.
type Credentials struct {
	Token        string // empty if there is none
	authority    *x509.CertPool
	certificates []tls.Certificate
}

// Load reads an operator's or a member's directory.
func Load(dir string) (_ *Credentials, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("credentials in %s: %w", dir, err)
		}
	}()
	c := &Credentials{authority: x509.NewCertPool()}
	authority, err := os.ReadFile(filepath.Join(dir, authorityFile))
	if err != nil {
		return nil, fmt.Errorf("%w; name the member's or an operator's directory that syncer credentials wrote", err)
	}
	if !c.authority.AppendCertsFromPEM(authority) {
		return nil, errors.New(authorityFile + " holds no certificate")
	}
	if _, err := os.Stat(filepath.Join(dir, certFile)); !errors.Is(err, fs.ErrNotExist) {
		pair, err := tls.LoadX509KeyPair(filepath.Join(dir, certFile), filepath.Join(dir, keyFile))
		if err != nil {
			return nil, err
		}
		c.certificates = []tls.Certificate{pair}
	}
	token, err := os.ReadFile(filepath.Join(dir, tokenFile))
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return nil, err
	}
	if c.Token = strings.TrimSpace(string(token)); len(c.Token) < minTokenLength {
		return nil, fmt.Errorf("the token has fewer than %d characters", minTokenLength)
	}
	return c, nil
}

// LoadMember is Load for a directory that must be a member's.
func LoadMember(dir string) (*Credentials, error) {
	c, err := Load(dir)
	if err != nil {
		return nil, err
	}
	if len(c.certificates) == 0 {
		return nil, fmt.Errorf("credentials in %s: a member needs %s and %s", dir, certFile, keyFile)
	}
	options := x509.VerifyOptions{DNSName: MemberName, Roots: c.authority, Intermediates: x509.NewCertPool()}
	for _, der := range c.certificates[0].Certificate[1:] {
		if issuer, err := x509.ParseCertificate(der); err == nil {
			options.Intermediates.AddCert(issuer)
		}
	}
	if _, err := c.certificates[0].Leaf.Verify(options); err != nil {
		return nil, fmt.Errorf("credentials in %s are not a member's: %w", dir, err)
	}
	return c, nil
}

// ClientTLS trusts only members, and shows the certificate if there is one.
func (c *Credentials) ClientTLS() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: c.authority, ServerName: MemberName, Certificates: c.certificates}
}

// APITLS verifies a client's certificate if it shows one; others need the token.
func (c *Credentials) APITLS() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, Certificates: c.certificates, ClientCAs: c.authority, ClientAuth: tls.VerifyClientCertIfGiven}
}

// PeerTLS admits only members, in either direction.
func (c *Credentials) PeerTLS() *tls.Config {
	config := c.ClientTLS()
	config.ClientCAs, config.ClientAuth = c.authority, tls.RequireAndVerifyClientCert
	config.VerifyConnection = func(state tls.ConnectionState) error {
		return state.PeerCertificates[0].VerifyHostname(MemberName)
	}
	return config
}
