package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A workload is what -workloads can name. Measuring it adds to the rig's report.
type workload struct {
	name    string
	group   string
	measure func(context.Context, *rig) error
	// restores says that it starts from the saved states. The others wipe the servers.
	restores bool
	// needs names an earlier workload that it is compared with, if any.
	needs string
}

const (
	goalsGroup  = "goals"
	shapesGroup = "shapes"
	everything  = "all"
)

// workloads returns them all, in the order in which they run.
func workloads() []workload {
	all := []workload{
		{name: copyRace.name, group: goalsGroup, measure: copyRace.measure, restores: true},
		{name: lifecycleRace.name, group: goalsGroup, measure: lifecycleRace.measure, restores: true},
		{name: uniformRace.name, group: goalsGroup, measure: uniformRace.measure, restores: true},
		{name: verifyWorkload, group: goalsGroup, measure: measureVerify, restores: true},
		{name: publishWorkload, group: goalsGroup, measure: measurePublish, restores: true},
		{name: searchWorkload, group: goalsGroup, measure: measureSearch, restores: true},
		{name: latencyWorkload, group: goalsGroup, measure: measureLatency, restores: true},
		{name: sellerWorkload, group: goalsGroup, measure: measureSellerLatency},
		{name: smallSwitch.name, group: goalsGroup, measure: smallSwitch.measure},
		{name: largeSwitch.name, group: goalsGroup, measure: largeSwitch.measure},
		{name: idleWorkload, group: goalsGroup, measure: measureIdle},
		{name: startupWorkload, group: goalsGroup, measure: measureStartup},
	}
	for _, s := range shapes {
		all = append(all, workload{name: s.name, group: shapesGroup, measure: s.measure, needs: s.versus})
	}
	return all
}

// choices returns the names of groups and workloads.
func choices() []string {
	names := []string{everything, goalsGroup, shapesGroup}
	for _, w := range workloads() {
		names = append(names, w.name)
	}
	return names
}

func choose(names []string) ([]workload, error) {
	for _, name := range names {
		if !slices.Contains(choices(), name) {
			return nil, fmt.Errorf("there is no workload %q: choose among %s", name, strings.Join(choices(), ", "))
		}
	}
	wanted := map[string]bool{}
	for _, w := range workloads() {
		if slices.Contains(names, w.name) || slices.Contains(names, w.group) || slices.Contains(names, everything) {
			wanted[w.name], wanted[w.needs] = true, true
		}
	}
	return slices.DeleteFunc(workloads(), func(w workload) bool { return !wanted[w.name] }), nil
}
