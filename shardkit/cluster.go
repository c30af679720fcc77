package shardkit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"syncer/cutover"
	"syncer/internal/credentials"
	"syncer/internal/wake"
	"syncer/reads"
)

const (
	longPoll    = 2 * time.Second
	pollPause   = 200 * time.Millisecond
	reportEvery = time.Second
	maxReply    = 1 << 20
)

// cluster talks to one member at a time.
type cluster struct {
	pipelines []string // the pipeline's URL at each member
	member    atomic.Int64
	http      *http.Client
}

func newCluster(o Options) (c *cluster, err error) {
	var loaded *credentials.Credentials
	if o.Credentials != "" {
		if loaded, err = credentials.Load(o.Credentials); err != nil {
			return nil, err
		}
	}
	c = &cluster{http: credentials.NewClient(loaded)}
	c.http.Timeout = longPoll + answerWithin
	for _, server := range o.Servers {
		if err := credentials.CheckServer(server, loaded); err != nil {
			return nil, err
		}
		c.pipelines = append(c.pipelines, strings.TrimRight(server, "/")+"/v1/pipelines/"+url.PathEscape(o.Pipeline))
	}
	return c, nil
}

func (c *cluster) exchange(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	address := c.pipelines[int(c.member.Load())%len(c.pipelines)] + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answers %d: %.200s", address, response.StatusCode, bytes.TrimSpace(answer))
	}
	return answer, err
}

// poll waits a while for a routing other than the tagged one. Unless a member with a
// leader answers, it fails, and the next call goes to the next member.
func (k *Kit) poll(ctx context.Context, unless string) (tag string, err error) {
	var routing reads.Routing
	answer, err := k.cluster.exchange(ctx, http.MethodGet, fmt.Sprintf("/routing?unless=%s&timeout_seconds=%g", url.QueryEscape(unless), longPoll.Seconds()), nil)
	if err == nil {
		err = json.Unmarshal(answer, &routing)
	}
	if err == nil {
		err = k.follow(routing)
	}
	if err != nil {
		k.cluster.member.Add(1)
		return "", err
	}
	return routing.Tag, nil
}

func (k *Kit) follow(routing reads.Routing) error {
	for s, store := range k.sides {
		if store.Name == routing.WritesTo {
			if k.update(func(v *view) { v.hear(routing, cutover.Side(s), time.Now()) }); !routing.Led {
				return errors.New("the member knows no leader")
			}
			return nil
		}
	}
	return fmt.Errorf("the cluster names store %q, which the pipeline lacks in %s", routing.WritesTo, k.options.File)
}

// askCluster tries each member once.
func (k *Kit) askCluster(ctx context.Context) error {
	err := errors.New("no server is given")
	for range k.cluster.pipelines {
		if _, err = k.poll(ctx, ""); err == nil {
			break
		}
	}
	return err
}

func (k *Kit) watchCluster() {
	for tag := ""; k.life.Err() == nil; {
		var err error
		if tag, err = k.poll(k.life, tag); err != nil {
			k.warn("the cluster does not answer; keeping to the last answer", err)
			wake.After(k.life, pollPause)
		}
	}
}

// sendReports may count a report twice, but loses no difference.
func (k *Kit) sendReports() {
	for wake.After(k.life, reportEvery) {
		report := k.evidence.Take()
		if report.Empty() {
			continue
		}
		body, _ := json.Marshal(report) // It has only numbers.
		if _, err := k.cluster.exchange(k.life, http.MethodPost, "/reads/report", body); err != nil {
			k.evidence.Add(report)
		}
	}
}
