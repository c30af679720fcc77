// Package e2e tests the syncer program from outside, against real MySQL servers.
package e2e

import (
	"testing"

	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }
