package starter

import (
	"bytes"
	_ "embed" // for the template
	"fmt"
	"slices"
	"strings"
	"text/template"

	"syncer/internal/config"
	"syncer/internal/sample"
)

//go:embed file.tmpl
var fileText string

var fileTemplate = template.Must(template.New("file").Funcs(template.FuncMap{
	// A name with a line break in it must not end its comment.
	"oneLine": func(text string) string { return strings.Join(strings.Fields(text), " ") },
}).Parse(fileText))

func (r Request) compose(tables []sample.Table) ([]byte, error) {
	var entries []entry
	var reasons string
	for _, t := range tables {
		e := r.choose(t)
		entries = append(entries, e)
		reasons += fmt.Sprintf("\n%s: %s", e.Name, strings.Join(e.Remarks, " "))
	}
	if !slices.ContainsFunc(entries, func(e entry) bool { return !e.LeftOut }) {
		return nil, fmt.Errorf("the database in $%s has no table that this account can see and a pipeline can follow%s", r.From, reasons)
	}
	if _, err := r.parse(entries); err != nil {
		return nil, fmt.Errorf("these tables make no valid file: %w", err)
	}
	return r.render(entries, func(variable string) string { return "${" + variable + "}" }), nil
}

// parse reads entries back, with stand-ins for DSNs that need not be set yet.
func (r Request) parse(entries []entry) (*config.File, error) {
	return config.Parse("the new file", r.render(entries, func(variable string) string { return "user@tcp(host:3306)/db" + variable }))
}

func (r Request) render(entries []entry, dsn func(variable string) string) []byte {
	data := struct {
		From    string
		To      []string
		Entries []entry
	}{From: dsn(r.From), Entries: entries}
	for _, variable := range r.To {
		data.To = append(data.To, dsn(variable))
	}
	var text bytes.Buffer
	_ = fileTemplate.Execute(&text, data) // Neither the template nor a buffer can fail.
	return text.Bytes()
}
