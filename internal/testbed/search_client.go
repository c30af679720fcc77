package testbed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// SearchClient calls a search cluster with plain HTTP, and shares no code with the product's.
type SearchClient struct{ URL string }

// AsStore is the cluster as a store of a pipeline file, whose indexes begin with prefix.
func (c SearchClient) AsStore(prefix string, settings ...string) string {
	address := c.URL
	if u, err := url.Parse(address); err == nil && u.User != nil {
		password, _ := u.User.Password()
		settings = append(settings, fmt.Sprintf("user: %q, password: %q", u.User.Username(), password))
		u.User = nil
		address = u.String()
	}
	own := fmt.Sprintf(`elasticsearch: [%q], index: "%s{table}", state_index: %[2]sstate`, address, prefix)
	return "{" + strings.Join(append([]string{own}, settings...), ", ") + "}"
}

// Call makes a request, and decodes the reply unless that is nil. Numbers keep their digits.
func (c SearchClient) Call(ctx context.Context, method, path, body string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	if reply == nil {
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	return decoder.Decode(reply)
}

// Indexes lists, sorted, the indexes that a name, an alias or a pattern stands for.
func (c SearchClient) Indexes(ctx context.Context, pattern string) ([]string, error) {
	var found map[string]struct{}
	err := c.Call(ctx, "GET", "/"+pattern+"/_alias", "", &found)
	return slices.Sorted(maps.Keys(found)), err
}

// Drop deletes the indexes whose names begin so.
func (c SearchClient) Drop(ctx context.Context, prefix string) error {
	names, err := c.Indexes(ctx, prefix+"*")
	if err != nil || len(names) == 0 {
		return err
	}
	return c.Call(ctx, "DELETE", "/"+strings.Join(names, ","), "", nil)
}

// A Hit is a document as a search finds it.
type Hit struct {
	ID     string          `json:"_id"`
	Source json.RawMessage `json:"_source"`
}

// Each calls visit for every document that a search of the index sees just now.
func (c SearchClient) Each(ctx context.Context, index string, visit func(Hit) error) error {
	path, body := "/"+index+"/_search?scroll=2m&size=5000&sort=_doc", ""
	for {
		var page struct {
			Scroll string `json:"_scroll_id"`
			Hits   struct{ Hits []Hit }
		}
		if err := c.Call(ctx, "POST", path, body, &page); err != nil {
			return err
		}
		path, body = "/_search/scroll?scroll=2m", fmt.Sprintf(`{"scroll_id": %q}`, page.Scroll)
		if len(page.Hits.Hits) == 0 {
			return c.Call(ctx, "DELETE", "/_search/scroll", body, nil)
		}
		for _, hit := range page.Hits.Hits {
			if err := visit(hit); err != nil {
				return err
			}
		}
	}
}

// An IndexComparison claims that searches of an index see the sources' rows and no
// others. MySQL itself says what each document must be.
type IndexComparison struct {
	Sources []Table
	Search  SearchClient
	Index   string
	// ID and Document are SQL for a row's id and for a JSON object. A null field equals a missing one.
	ID, Document string
	Where        string
}

// Check returns how many rows there are, and an error that shows differing ones.
func (c IndexComparison) Check(ctx context.Context) (rows int, err error) {
	want := map[string]string{}
	for _, table := range c.Sources {
		var failure error
		err := table.scan(ctx, []probe{{"id", c.ID}, {"document", c.Document}}, c.Where, func(row Row) {
			document, err := canonical([]byte(row.Text("document")))
			want[row.Text("id")], rows, failure = document, rows+1, errors.Join(failure, err)
		})
		if err = errors.Join(err, failure); err != nil {
			return 0, err
		}
	}
	var differences []string
	err = c.Search.Each(ctx, c.Index, func(hit Hit) error {
		got, err := canonical(hit.Source)
		if got != want[hit.ID] {
			differences = append(differences, contrast(hit.ID, got, want[hit.ID]))
		}
		delete(want, hit.ID)
		return err
	})
	for id := range want {
		differences = append(differences, fmt.Sprintf("  %s is missing", id))
	}
	if err != nil || len(differences) == 0 {
		return rows, err
	}
	return rows, fmt.Errorf("index %s differs in %d of %d rows:\n%s", c.Index, len(differences), rows, strings.Join(differences[:min(len(differences), 5)], "\n"))
}

// contrast shows two documents from shortly before their first difference.
func contrast(id, got, want string) string {
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := max(0, same-60)
	return fmt.Sprintf("  %s has %.200s\n    and should have %.200s", id, got[from:], want[from:])
}

// canonical respells a JSON object with its keys in order, its numbers in plain digits, and without its null fields.
func canonical(text []byte) (string, error) {
	var fields map[string]any
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return "", err
	}
	maps.DeleteFunc(fields, func(_ string, v any) bool { return v == nil })
	for name, v := range fields {
		if number, ok := v.(json.Number); ok && strings.ContainsAny(string(number), ".eE") {
			exact, _ := new(big.Rat).SetString(string(number))
			digits, _ := exact.FloatPrec()
			fields[name] = json.Number(exact.FloatString(digits))
		}
	}
	text, err := json.Marshal(fields)
	return string(text), err
}
