//go:build soak

package e2e

import (
	"fmt"
	"testing"
	"time"
)

// The rows are compared after every ten faults, before later writes can hide a wrong one.
func TestSoakTwoHundredClusterFaults(t *testing.T) {
	seed, outages := crashSeed(t), map[string][]time.Duration{}
	for round := range uint64(20) {
		t.Run(fmt.Sprint(round), func(t *testing.T) { runFaults(t, seed+round, 10, outages) })
	}
	logOutages(t, outages)
}
