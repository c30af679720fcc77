//go:build soak

package e2e

import (
	"fmt"
	"testing"
)

func TestSoakRandomMigrations(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { alterAtRandom(t, seed) })
	}
}
