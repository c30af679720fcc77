package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"

	"syncer/internal/config"
)

// This opens no socket and starts no container.
func TestComposeStackKeepsToTheProductsRules(t *testing.T) {
	var stack struct {
		Services map[string]struct {
			Command     string
			Ports       []string
			Environment map[string]string
		}
	}
	dir := t.TempDir()
	text := strings.ReplaceAll(readText(t, repository+"/docker-compose.yml"), " /credentials", " "+dir)
	if err := yaml.Unmarshal([]byte(text), &stack); err != nil {
		t.Fatal(err)
	}
	output(t, strings.Fields(stack.Services["credentials"].Command)...)
	nodes := 0
	for name, service := range stack.Services {
		for _, port := range service.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s beyond loopback", name, port)
			}
		}
		if !strings.HasPrefix(service.Command, "run ") {
			continue
		}
		nodes++
		var flags runFlags
		cmd := new(cobra.Command)
		flags.addTo(cmd)
		if err := cmd.ParseFlags(strings.Fields(service.Command)); err != nil {
			t.Fatal(err)
		}
		if member, _, err := flags.member(); err != nil || member.TLS == nil || len(member.Peers) != 3 || member.Advertise != name+":7421" {
			t.Errorf("%s: advertised as %q among %v: %v", name, member.Advertise, member.Peers, err)
		}
		for variable, value := range service.Environment {
			t.Setenv(variable, value)
		}
		file, err := config.Load(repository + "/deploy/compose/pipeline.yaml")
		if err != nil {
			t.Fatal(err)
		}
		for _, store := range file.Stores {
			for _, db := range store.MySQL {
				if host, _, _ := strings.Cut(db.Endpoint.Addr(), ":"); !strings.Contains(stack.Services[host].Command, "--binlog-row-metadata=FULL") {
					t.Errorf("store %s is on %s, which is no MySQL of the stack", store.Name, host)
				}
			}
		}
	}
	if nodes != 3 {
		t.Errorf("the stack has %d nodes", nodes)
	}
}

func TestSystemdUnitsCommandParses(t *testing.T) {
	match := regexp.MustCompile(`(?m)^ExecStart=(.*) \$SYNCER_FLAGS$`).FindStringSubmatch(readText(t, repository+"/deploy/syncer.service"))
	flags := regexp.MustCompile(`SYNCER_FLAGS='(.*)'`).FindStringSubmatch(readText(t, repository+"/docs/install.md"))
	if match == nil || flags == nil {
		t.Fatalf("the unit has %q, and the manual %q", match, flags)
	}
	if _, err := parseLine(match[1]+" "+flags[1], false); err != nil {
		t.Error(err)
	}
}
