//go:build soak

package e2e

import "testing"

func TestSoakAHundredSwitchesThereAndBack(t *testing.T) {
	switchBackAndForth(t, startCrossing(t, eagerly), 200)
}

func TestSoakLeaderFailsAtEveryStepOfASwitch(t *testing.T) { failLeaderAt(t, switchSteps, switchSteps) }
