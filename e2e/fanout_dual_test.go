package e2e

import (
	"testing"

	"syncer/internal/testbed/kafkatest"
)

func TestDualWriteToAnIndexTableIsMendedAcrossARestart(t *testing.T) {
	t.Parallel()
	f := newFanout(t, spread(t, 1, 0), kafkatest.Any(t))
	f.settings = "dual_write: true"
	f.origin.load(t, 50, 1)
	f.start(t)
	f.node.Kill()
	f.sellers[0].Exec(t, "UPDATE by_seller_0 SET amount = amount + 1", "DELETE FROM by_seller_1")
	f.node.Start(t)
	f.wantEqual(t)
}
