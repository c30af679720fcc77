package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"syncer/internal/testbed/syncertest"
)

func httpGet(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return body, err
}

func getJSON[T any](ctx context.Context, url string) (value T, err error) {
	body, err := httpGet(ctx, url)
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}

// metrics is a node's /metrics at one moment.
type metrics string

func scrape(t *testing.T, n *syncertest.Node) metrics {
	t.Helper()
	text, err := httpGet(t.Context(), n.URL()+"/metrics")
	if err != nil {
		t.Fatal(err)
	}
	return metrics(text)
}

// sum adds up the samples of the series whose name and labels start with prefix.
func (m metrics) sum(t *testing.T, prefix string) (sum float64) {
	t.Helper()
	found := false
	for line := range strings.Lines(string(m)) {
		if strings.HasPrefix(line, prefix) {
			var value float64
			if _, err := fmt.Sscan(line[strings.LastIndex(line, " "):], &value); err != nil {
				t.Fatal(err)
			}
			sum, found = sum+value, true
		}
	}
	if !found {
		t.Fatalf("no metric %s in:\n%s", prefix, m)
	}
	return sum
}

func metric(t *testing.T, n *syncertest.Node, prefix string) float64 {
	t.Helper()
	return scrape(t, n).sum(t, prefix)
}
