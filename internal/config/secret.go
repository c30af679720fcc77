package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// readSecret reads a secret that is given under key, or in the file that key_file names.
func readSecret(f fields, key string) string {
	file := f.get(key + "_file")
	if !file.given() {
		return f.need(key, fmt.Sprintf("add %s: \"${VARIABLE}\", or %[1]s_file", key)).secret()
	}
	if f.get(key).given() {
		file.problem(key+" is given too", "remove one of the two")
	}
	return strings.TrimRight(string(file.content()), "\r\n")
}

// content reads the file that the setting names, if it is given.
func (n node) content() []byte {
	path := n.file()
	if path == "" {
		return nil
	}
	content, err := readStart(path)
	if err != nil {
		n.problem(err.Error(), "name a readable file")
	} else if len(content) == 0 {
		n.problem("the file is empty", "name another")
	}
	return content
}

// readClientTLS reads true, for the system's authorities, or a map of files. It
// returns nil if TLS is not asked for.
func readClientTLS(n node) *tls.Config {
	if !n.is(yaml.MappingNode) && !n.boolean() {
		return nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if !n.is(yaml.MappingNode) {
		return config
	}
	f := n.fields("ca", "cert", "key", "server_name")
	config.ServerName = f.get("server_name").text()
	var ca, cert, key []byte
	if !n.clean(func() { ca, cert, key = f.get("ca").content(), f.get("cert").content(), f.get("key").content() }) {
		return config
	}
	if ca != nil {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(ca) {
			f.get("ca").problem("the file holds no certificate", "name a PEM file")
		}
	}
	if cert != nil || key != nil {
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			n.problem("cert and key are not a pair: "+err.Error(), "give both, as PEM files")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config
}
