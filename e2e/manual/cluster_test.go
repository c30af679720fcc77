package manual

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"syncer/internal/testbed/mysqltest"
)

// prometheusConfig has the keys that the manual uses, as Prometheus spells them.
type prometheusConfig struct {
	RuleFiles []string `yaml:"rule_files"`
	Jobs      []struct {
		Name   string                       `yaml:"job_name"`
		Static []struct{ Targets []string } `yaml:"static_configs"`
		Scheme string
		TLS    struct {
			ServerName string `yaml:"server_name"`
			CA         string `yaml:"ca_file"`
			Cert       string `yaml:"cert_file"`
			Key        string `yaml:"key_file"`
		} `yaml:"tls_config"`
	} `yaml:"scrape_configs"`
}

func TestClusterStartsAndIsScraped(t *testing.T) {
	t.Parallel()
	manual, sh, server := read(t), newShell(t), mysqltest.Shared(t, 0)
	from := mysqltest.NewDB(t, server)
	from.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	writeFile(t, fmt.Sprintf("stores: {old: {mysql: %q}, new: {mysql: %q}}\npipelines: {members: {from: old, to: new, tables: [t]}}",
		from.DSN, mysqltest.AbsentDB(t, server).DSN), sh.dir, "pipeline.yaml")
	apis := map[string]string{}
	for _, host := range []string{"10.0.0.1", "10.0.0.2", "10.0.0.3"} {
		sh.alias(host+":7421", freeAddr(t))
		apis[host] = sh.alias(host+":7420", freeAddr(t))
	}

	steps := stepsOf(manual.next("docs/cluster.md#", "sh"))
	if len(steps) != 3 {
		t.Fatalf("want a command before the members start, theirs, and one after: %q", steps)
	}
	sh.run(steps[0].command)
	for i, id := range []string{"a", "b", "c"} {
		host, member := fmt.Sprint("10.0.0.", i+1), sh.another()
		member.link(sh.dir, "creds")
		member.link(sh.dir, "pipeline.yaml")
		likewise := strings.NewReplacer("--node a", "--node "+id, "--raft 10.0.0.1", "--raft "+host, "--listen 10.0.0.1", "--listen "+host)
		member.serve(member.adapt(likewise.Replace(steps[1].command)), apis[host])
	}
	mysqltest.Eventually(t, "a leader and two followers", func() error {
		if r := sh.try(sh.adapt(steps[2].command)); r.Code != 0 || strings.Count(r.Stdout, "follower") != 2 {
			return fmt.Errorf("%s", r)
		}
		return nil
	})

	var config prometheusConfig
	decoder := yaml.NewDecoder(strings.NewReader(manual.next("docs/monitoring.md#", "yaml").text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil {
		t.Fatal(err)
	}
	readFile(t, repository, "deploy", config.RuleFiles[0])
	sh.run("syncer credentials creds --operator prometheus")
	job := config.Jobs[0]
	if len(job.Static[0].Targets) != len(apis) {
		t.Errorf("the job scrapes %v, and not every member", job.Static[0].Targets)
	}
	for _, target := range job.Static[0].Targets {
		metrics := sh.run(fmt.Sprintf("curl -sSf --cacert %s --cert %s --key %s --connect-to ::%s %s://%s/metrics",
			job.TLS.CA, job.TLS.Cert, job.TLS.Key, target, job.Scheme, job.TLS.ServerName))
		if !strings.Contains(metrics, "\nsyncer_leader ") {
			t.Errorf("%s answers:\n%s", target, metrics)
		}
	}
}
