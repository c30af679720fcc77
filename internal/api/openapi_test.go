package api

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"syncer/internal/engine"
	"syncer/internal/node"
)

// strictDescription also forbids fields that it does not name.
func strictDescription(t *testing.T) *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromData(description)
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, schema := range doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return doc
}

func operations(doc *openapi3.T) (patterns []string) {
	for path, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			patterns = append(patterns, method+" "+path)
		}
	}
	slices.Sort(patterns)
	return patterns
}

func TestDescriptionNamesEveryRouteAndState(t *testing.T) {
	doc, s := strictDescription(t), serve(t, nil)
	var served []string
	for _, route := range s.routes() {
		served = append(served, route.pattern)
	}
	for path := range s.pages() {
		served = append(served, "GET "+path)
	}
	for path := range s.probes() {
		served = append(served, "GET "+path)
	}
	if slices.Sort(served); !slices.Equal(served, operations(doc)) {
		t.Errorf("served %q\ndescribed %q", served, operations(doc))
	}
	if described := doc.Components.Schemas["State"].Value.Enum; !slices.EqualFunc(node.States(), described, func(s node.State, d any) bool { return d == string(s) }) {
		t.Errorf("described states: %v", described)
	}
}

func TestServerKeepsToItsDescription(t *testing.T) {
	doc, s := strictDescription(t), serve(t, nil)
	untried := operations(doc)
	// The description must accept a request exactly if the server does not call it bad.
	try := func(status int, pattern, name, body string) {
		t.Helper()
		untried = slices.DeleteFunc(untried, func(p string) bool { return p == pattern })
		method, path, _ := strings.Cut(pattern, " ")
		item := doc.Paths.Value(path)
		concrete := strings.Replace(pattern, "{name}", name, 1)
		options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true}
		input := &openapi3filter.RequestValidationInput{
			Request: s.request(t, concrete, body), PathParams: map[string]string{"name": name}, Options: options,
			Route: &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)},
		}
		if err := openapi3filter.ValidateRequest(t.Context(), input); (err != nil) != (status == 400) {
			t.Errorf("%s %s: the server is to answer %d, and the description says: %v", concrete, body, status, err)
		}
		header, reply := s.want(t, status, s.request(t, concrete, body))
		err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Status: status, Header: header, Body: io.NopCloser(strings.NewReader(reply)), Options: options,
		})
		if err != nil {
			t.Errorf("%s: %v", concrete, err)
		}
	}
	readAll := func() {
		t.Helper()
		for _, pattern := range operations(doc) {
			if strings.HasPrefix(pattern, "GET") {
				try(200, pattern, "first", "")
			}
		}
	}

	const pipeline = "POST /v1/pipelines/{name}/"
	flow := s.node.Next(t, "first")
	readAll()
	flow.Stream()
	readAll()
	try(404, "GET /v1/pipelines/{name}", "frist", "")
	try(412, pipeline+"wait", "first", `{"timeout_seconds": 0.01}`)
	try(400, pipeline+"wait", "first", `{"timeout_seconds": 3601}`)
	flow.CatchUp()
	try(200, pipeline+"wait", "first", "")

	try(400, pipeline+"verify", "first", `{"mode": "quick"}`)
	try(400, pipeline+"verify", "first", `{"mode": "sample", "percent": 101}`)
	try(200, pipeline+"verify", "first", `{"mode": "sample", "percent": 1}`)
	try(409, pipeline+"verify", "first", "")
	try(200, pipeline+"verify", "first", `{"restart": true}`)
	readAll()
	try(200, pipeline+"verify/cancel", "first", "")
	try(200, pipeline+"acknowledge", "first", "")
	try(200, pipeline+"dead-letters/replay", "first", "")
	try(200, pipeline+"dead-letters/discard", "first", "")

	try(409, pipeline+"reads", "first", `{"next": true}`)
	try(200, pipeline+"reads", "first", `{"percent": 10, "allow": ["7"], "skip_gates": ["steady", "verified", "ladder"]}`)
	try(400, pipeline+"reads", "first", `{"percent": 101}`)
	try(400, pipeline+"reads", "first", `{"next": true, "skip_gates": ["streaming"]}`)
	try(200, pipeline+"reads/report", "first", `{"level": 1, "compared": 2, "different": 1, "source": {"100": 2}}`)
	try(400, pipeline+"reads/report", "first", `{"compared": -1}`)
	readAll()

	try(409, pipeline+"switch", "first", `{"to": "b", "skip_gates": ["steady"]}`)
	try(200, pipeline+"switch", "first", `{"to": "a"}`)
	try(400, pipeline+"switch", "first", `{"to": "b", "skip_gates": ["drain"]}`)
	try(400, pipeline+"switch", "first", `{}`)
	try(409, pipeline+"arm", "first", "")
	try(200, pipeline+"disarm", "first", "")
	try(409, pipeline+"finish", "first", `{"confirm": true}`)

	flow.Fail(engine.HeldStatement{ID: "s1"})
	s.node.AwaitState(t, "first", node.Stopped)
	readAll()
	try(409, pipeline+"wait", "first", "")
	try(400, pipeline+"ddl", "first", `{"decision": "maybe"}`)
	try(409, pipeline+"ddl", "first", `{"decision": "skip", "statement": "s0"}`)
	try(200, pipeline+"ddl", "first", `{"decision": "skip", "statement": "s1"}`)
	try(200, pipeline+"pause", "first", "")
	try(200, pipeline+"recopy", "first", `{"table": "tags"}`)
	try(404, pipeline+"recopy", "first", `{"table": "other"}`)
	try(400, pipeline+"recopy", "first", `{"tables": ["tags"]}`)
	try(200, pipeline+"rate", "first", `{"rows_per_second": 5}`)
	try(200, pipeline+"rate", "first", `{"rows_per_second": null}`)
	try(400, pipeline+"rate", "first", `{"rows_per_second": -1}`)
	try(400, pipeline+"rate", "first", `{"rows_per_second": 1.5}`)
	readAll()
	try(200, pipeline+"resume", "first", "")
	try(409, "POST /v1/cluster/add", "", `{"id": "b", "address": "127.0.0.1:1"}`)
	try(400, "POST /v1/cluster/add", "", `{"id": "b"}`)
	try(409, "POST /v1/cluster/remove", "", `{"id": "local"}`)
	try(409, "POST /v1/cluster/handover", "", "")
	try(200, "POST /v1/cluster/handover", "", `{"to": "local"}`)
	if len(untried) > 0 {
		t.Errorf("not tried: %q", untried)
	}
}
