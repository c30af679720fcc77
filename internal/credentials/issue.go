package credentials

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

const validYears = 10

var validOperator = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9@._-]{0,63}$`)

// Issued is one directory of credentials.
type Issued struct {
	Dir     string `json:"dir"`
	Role    string `json:"role"` // authority, member or operator
	Created bool   `json:"created"`
}

// Issue fills dir with an authority, the members' credentials and each
// operator's. It never replaces any, so it can be run again to add operators.
// hosts go into the members' certificate for clients that verify a host name.
func Issue(dir string, operators, hosts []string) ([]Issued, error) {
	for _, name := range operators {
		if !validOperator.MatchString(name) {
			return nil, fmt.Errorf("%q cannot name an operator; use up to 64 letters, digits and @._-", name)
		}
	}
	root := Issued{Dir: filepath.Join(dir, "authority"), Role: "authority"}
	err := root.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "syncer authority"}, KeyUsage: x509.KeyUsageCertSign,
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
	}, nil)
	if err != nil {
		return nil, err
	}
	authority, err := tls.LoadX509KeyPair(filepath.Join(root.Dir, certFile), filepath.Join(root.Dir, keyFile))
	if err != nil {
		return nil, fmt.Errorf("authority in %s: %w", root.Dir, err)
	}

	member := Issued{Dir: filepath.Join(dir, "member"), Role: "member"}
	template := leaf("member", x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth)
	for _, host := range append([]string{MemberName, "localhost", "127.0.0.1", "::1"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	if err := member.issue(template, &authority); err != nil {
		return nil, err
	}
	all := []Issued{root, member}
	for _, name := range operators {
		operator := Issued{Dir: filepath.Join(dir, "operators", name), Role: "operator"}
		if err := operator.issue(leaf(name, x509.ExtKeyUsageClientAuth), &authority); err != nil {
			return nil, err
		}
		all = append(all, operator)
	}
	return all, nil
}

func leaf(name string, uses ...x509.ExtKeyUsage) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: uses}
}

// issue writes the directory, whole or not at all, unless it exists. Without an
// authority the certificate signs itself.
func (i *Issued) issue(template *x509.Certificate, authority *tls.Certificate) error {
	if _, err := os.Stat(i.Dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-24*time.Hour), time.Now().AddDate(validYears, 0, 0)
	files := map[string][]byte{}
	parent, signer := template, crypto.PrivateKey(key)
	if authority != nil {
		parent, signer = authority.Leaf, authority.PrivateKey
		files[authorityFile] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: parent.Raw})
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	files[certFile] = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	files[keyFile] = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	if i.Role == "member" {
		files[tokenFile] = []byte(rand.Text() + "\n")
	}
	i.Created = true
	return writeDir(i.Dir, files)
}

func writeDir(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".draft")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(draft, name), data, 0o600); err != nil {
			return err
		}
	}
	return os.Rename(draft, dir)
}
