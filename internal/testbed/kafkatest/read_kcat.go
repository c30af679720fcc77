//go:build kcat

package kafkatest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Read has kcat, which is librdkafka, read a table's topic. Each partition's records are in order.
func (c *Cluster) Read(t testing.TB, table string) (records []Record) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	end := rand.Text()
	var stderr strings.Builder
	kcat := exec.CommandContext(ctx, "kcat", "-C", "-e", "-q", "-b", strings.Join(c.Brokers, ","), "-t", c.Topic(table),
		"-X", "fetch.wait.max.ms=10", "-X", "check.crcs=true", "-f", "%p %K %S|%k%s%h"+end)
	kcat.Stderr = &stderr
	out, err := kcat.Output()
	if err != nil {
		t.Fatalf("kcat: %v: %s", err, &stderr)
	}
	for text := range bytes.SplitSeq(out, []byte(end)) {
		sizes, rest, ok := bytes.Cut(text, []byte("|"))
		if !ok {
			continue
		}
		var r Record
		var key, value int
		if _, err := fmt.Sscan(string(sizes), &r.Partition, &key, &value); err != nil {
			t.Fatalf("kcat printed %q", text)
		}
		if key >= 0 {
			r.Key, rest = rest[:key], rest[key:]
		}
		if value >= 0 {
			r.Value, rest = rest[:value], rest[value:]
		}
		r.Stamp, _, _ = strings.Cut(strings.TrimPrefix(string(rest), "syncer.stamp="), ",")
		records = append(records, r)
	}
	return records
}
