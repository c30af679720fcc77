package preflight

import (
	"context"
	"testing"

	"syncer/cutover"
)

func TestCutoverEndsWhenNeitherSideHasADefinition(t *testing.T) {
	source, target := ends(t)
	pipeline := plain(t, source.DSN, target.DSN).Pipelines[0]
	Cutover(t.Context(), pipeline)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if found := Cutover(ended, pipeline); len(found[cutover.Servers]) == 0 {
		t.Errorf("servers that were not reached pass their gate: %v", found)
	}
}
