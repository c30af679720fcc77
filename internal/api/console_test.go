package api

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"
)

func TestConsoleIsOpenAndItsDataIsNot(t *testing.T) {
	member, operator, _ := issue(t)
	s := serve(t, member)
	anonymous := operator.ClientTLS()
	anonymous.Certificates = []tls.Certificate{}
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: anonymous}}
	for path, media := range map[string]string{"/": "text/html", "/console/main.js": "javascript", "/console/base.css": "text/css"} {
		// A link on another site may lead to it.
		header, _ := s.want(t, 200, s.request(t, "GET "+path, "", "Sec-Fetch-Site", "cross-site"))
		policy := header.Get("Content-Security-Policy")
		if !strings.Contains(header.Get("Content-Type"), media) || !strings.HasPrefix(policy, "default-src 'none'") ||
			!strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %v", path, header)
		}
	}
	s.want(t, 404, s.request(t, "GET /console/absent.js", ""))
	s.want(t, 404, s.request(t, "GET /v1/absent", ""))
	s.want(t, 401, s.request(t, "GET /v1/overview", ""))
	s.want(t, 401, s.request(t, "GET /v1/pipelines/first/sizes", ""))
}

func TestConsolesShareOneReadingOfTheSizes(t *testing.T) {
	s := serve(t, nil)
	const consoles = 20
	for range consoles {
		if _, body := s.want(t, 200, s.request(t, "GET /v1/pipelines/first/sizes", "")); !strings.Contains(body, `"table":"items","rows":7`) {
			t.Fatal(body)
		}
	}
	if readings := s.node.Measured.Load(); readings >= consoles {
		t.Errorf("the database was asked %d times", readings)
	}
}
