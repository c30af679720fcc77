// Package deploy holds the alert rules and the dashboard against the metrics that a node exports.
package deploy

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"go.yaml.in/yaml/v4"

	"syncer/internal/metrics"
	"syncer/internal/node/nodetest"
)

// exported returns each metric's label names, and each name="value" that occurs.
func exported(t *testing.T) map[string][]string {
	n := nodetest.Start(t, t.TempDir())
	n.Next(t, "first").Stream()
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.Collector{Node: n.Node})
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	if problems, err := promlint.NewWithMetricFamilies(families).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v %v", problems, err)
	}
	labels := map[string][]string{}
	for _, family := range families {
		labels[family.GetName()] = []string{"job", "instance"}
		for _, sample := range family.GetMetric() {
			for _, l := range sample.GetLabel() {
				labels[family.GetName()] = append(labels[family.GetName()], l.GetName(), l.GetName()+"="+l.GetValue())
			}
		}
	}
	return labels
}

func expressions(node *yaml.Node) (found []string) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && (child.Value == "expr" || child.Value == "query") {
			found = append(found, node.Content[i+1].Value)
		}
		found = append(found, expressions(child)...)
	}
	return found
}

var (
	selector = regexp.MustCompile(`(syncer_\w+)(?:\{(\w+)=~?"([^"]*)"\})?`)
	grouping = regexp.MustCompile(`(?:by|on) \(([^)]*)\)`)
)

func TestRulesAndDashboardNameOnlyRealMetricsAndLabels(t *testing.T) {
	labels := exported(t)
	for _, path := range []string{"alerts.yaml", "dashboard.json"} {
		var document yaml.Node
		text, err := os.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(text, &document)
		}
		if err != nil || len(expressions(&document)) == 0 {
			t.Fatalf("%s has no expressions: %v", path, err)
		}
		for _, expression := range expressions(&document) {
			for _, used := range selector.FindAllStringSubmatch(expression, -1) {
				wanted := []string{"job"}
				for _, group := range grouping.FindAllStringSubmatch(expression, -1) {
					wanted = append(wanted, strings.Split(group[1], ", ")...)
				}
				if name, values := used[2], used[3]; strings.HasPrefix(values, "$") {
					wanted = append(wanted, name)
				} else if name != "" {
					for value := range strings.SplitSeq(values, "|") {
						wanted = append(wanted, name+"="+value)
					}
				}
				for _, label := range wanted {
					if !slices.Contains(labels[used[1]], label) {
						t.Errorf("%s: %s: there is no %s with %s", path, expression, used[1], label)
					}
				}
			}
		}
	}
}

// namesIn returns what the pattern's group matches in a file, sorted and once each.
func namesIn(t *testing.T, path, pattern string) (names []string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestManualListsTheMetricsAndAlertsThatExist(t *testing.T) {
	const manual = "../docs/monitoring.md"
	// These two are absent until there has been a fence and a switch.
	metrics := slices.AppendSeq([]string{"syncer_refused_writes_total", "syncer_switch_pause_seconds"}, maps.Keys(exported(t)))
	slices.Sort(metrics)
	if listed, actual := namesIn(t, manual, "`(syncer_\\w+)`"), slices.Compact(metrics); !slices.Equal(listed, actual) {
		t.Errorf("%s lists the metrics\n%v\nbut a node exports\n%v", manual, listed, actual)
	}
	if listed, actual := namesIn(t, manual, "`(Syncer[A-Z]\\w+)`"), namesIn(t, "alerts.yaml", `alert: (\w+)`); !slices.Equal(listed, actual) {
		t.Errorf("%s lists the alerts\n%v\nbut the rules are\n%v", manual, listed, actual)
	}
}
