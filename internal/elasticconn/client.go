// Package elasticconn calls Elasticsearch or OpenSearch, and sorts their failures.
// It uses the bare transport, since Elastic's own client refuses OpenSearch.
package elasticconn

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"
	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncer/internal/fault"
	"syncer/internal/searchspec"
)

const (
	// Deadline bounds every call.
	Deadline      = time.Minute
	connectWithin = 5 * time.Second
)

// Client is safe for concurrent use. A call that gets no answer goes to the next
// node, so every request must bear being carried out twice.
type Client struct {
	cluster   searchspec.Cluster
	http      *http.Transport
	transport *elastictransport.Client
}

// Open makes no connection yet.
func Open(c searchspec.Cluster) (*Client, error) {
	client := &Client{cluster: c, http: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectWithin}).DialContext,
		TLSClientConfig: c.TLS, TLSHandshakeTimeout: 2 * connectWithin,
		MaxIdleConnsPerHost: 8, IdleConnTimeout: 30 * time.Second, DisableCompression: true,
	}}
	var err error
	client.transport, err = elastictransport.NewClient(
		elastictransport.WithURLs(c.URLs...), elastictransport.WithTransport(client.http), elastictransport.WithUserAgent("syncer"),
		elastictransport.WithBasicAuth(c.User, c.Password), elastictransport.WithAPIKey(c.APIKey), elastictransport.WithMaxRetries(len(c.URLs)))
	return client, err
}

// Close ends the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Do makes a request, and decodes the reply unless that is nil. If the server
// answers with an error, the one returned wraps a *Refusal.
func (c *Client) Do(ctx context.Context, request esapi.Request, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	response, err := request.Do(ctx, c.transport)
	if err != nil {
		return c.unanswered(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case response.IsError():
		return c.refused(response.StatusCode, body)
	case err != nil:
		return c.unanswered(err)
	case reply != nil && json.Unmarshal(body, reply) != nil:
		return c.Problem("its answer is not one of Elasticsearch or OpenSearch", "check the address")
	}
	return nil
}

// Problem is a fault of the cluster as a whole.
func (c *Client) Problem(what, fix string) fault.Problem {
	return fault.Problem{Where: "search cluster " + c.cluster.String(), What: what, Fix: fix}
}

func (c *Client) unanswered(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return c.Problem(err.Error(), "name the authority that signed its certificate in tls: {ca: FILE}, and any other name for it in server_name")
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return c.Problem("it does not speak TLS", "write its address with http://")
	}
	return fault.Transient(fmt.Errorf("search cluster %s: %w", c.cluster, err))
}
