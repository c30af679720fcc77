//go:build soak

package e2e

import (
	"fmt"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
)

func TestManyRandomTables(t *testing.T) {
	const seedsEach = 30
	for i, versions := range [][2]string{
		{testbed.MySQL84, testbed.MySQL84}, {testbed.MySQL80, testbed.MySQL80}, {testbed.MySQL9, testbed.MySQL9}, {testbed.MySQL80, testbed.MySQL9},
	} {
		t.Run(versions[0]+" to "+versions[1], func(t *testing.T) {
			from, to := mysqltest.Own(t, testbed.Options{Version: versions[0]}), mysqltest.Own(t, testbed.Options{Version: versions[1]})
			for n := range seedsEach {
				seed := uint64(100*(i+1) + n)
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { moveRandomTables(t, seed, from, to) })
			}
		})
	}
}
