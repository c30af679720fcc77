package manual

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

// TestServerKeepsToItsDescription holds the server to openapi.yaml, and this the manual's table.
func TestHTTPReferenceListsEveryRoute(t *testing.T) {
	var description struct {
		Paths map[string]map[string]yaml.Node
	}
	if err := yaml.Unmarshal([]byte(readFile(t, repository, "internal/api/openapi.yaml")), &description); err != nil {
		t.Fatal(err)
	}
	described := []string{"GET /", "GET /console/…"}
	for route, item := range description.Paths {
		for method := range item {
			if method != "parameters" {
				described = append(described, strings.ToUpper(method)+" "+route)
			}
		}
	}
	var listed []string
	for _, request := range regexp.MustCompile("`(?:(GET|POST) (…?)|…)(/[^`?]*)").FindAllStringSubmatch(readFile(t, repository, "docs/http.md"), -1) {
		switch method, route := request[1], request[3]; {
		case method == "": // It stands beside the one before.
			listed = append(listed, path.Dir(listed[len(listed)-1])+route)
		case request[2] == "…":
			listed = append(listed, method+" /v1/pipelines/{name}"+route)
		default:
			listed = append(listed, method+" "+route)
		}
	}
	for _, route := range slices.Concat(described, listed) {
		if inManual, inAPI := slices.Contains(listed, route), slices.Contains(described, route); inManual != inAPI {
			t.Errorf("%s: in docs/http.md %t, in openapi.yaml %t", route, inManual, inAPI)
		}
	}
}
