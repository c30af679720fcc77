package main

import (
	"bytes"
	"strings"
	"testing"
)

// None of these gets as far as a socket: the file does not exist.
func TestBadUsageExitsWithTwoAndNamesTheFix(t *testing.T) {
	const member = "run absent.yaml --node a --raft 127.0.0.1:1 "
	for line, phrase := range map[string]string{
		"run":                                  "--help",
		"stats":                                "status",
		"cluster ad":                           "unknown command",
		"run absent.yaml":                      "absent.yaml",
		"run absent.yaml --log-level loud":     "debug, info",
		"run absent.yaml --listen 7420":        "HOST:PORT",
		"run absent.yaml --listen :7420":       "syncer credentials",
		"run absent.yaml --listen 0.0.0.0:1":   "syncer credentials",
		"run absent.yaml --credentials absent": "ca.pem",
		"run absent.yaml --peers a=[::1]:1":    "need --raft",
		"run absent.yaml --raft 127.0.0.1:1":   "needs --node",
		"run absent.yaml --node a/b":           "cannot name a node",
		"run absent.yaml --node a --raft :1":   "--advertise",
		member + "--once":                      "single node",
		member + "--peers b":                   "ID=HOST:PORT",
		member + "--peers b=localhost:0":       "HOST:PORT",
		member + "--peers b=[::1]:2,b=[::1]:3": "twice",
		member + "--peers b=127.0.0.1:1":       "address to b",
		member + "--peers b=192.0.2.1:1":       "syncer credentials",
		"reads p 101":                          "0 to 100",
		"reads p brake":                        "brake FILE",
		"reads p brake absent.yaml":            "absent.yaml",
		"reads p next --skip-gate streaming":   "can be skipped",
		"rate p 0":                             "above 0",
		"rate p fast":                          "unlimited",
		"wait p --timeout -1s":                 "negative",
		"status --server 127.0.0.1:1":          "plain URL",
		"status --server http://u:s3cr3t@h":    "plain URL",
	} {
		var stdout, stderr bytes.Buffer
		status := execute(t.Context(), strings.Fields(line), &stdout, &stderr)
		if said := stderr.String(); status != exitUsage || stdout.Len() > 0 || !strings.Contains(said, phrase) || strings.Contains(said, "s3cr3t") {
			t.Errorf("%s: exit status %d, stdout %q, stderr %q; want a mention of %q", line, status, &stdout, said, phrase)
		}
	}
}
