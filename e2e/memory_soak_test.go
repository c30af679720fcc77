//go:build soak && linux

package e2e

import (
	"testing"
	"time"
)

func TestSoakTwoGigabyteTransaction(t *testing.T) { hugeTransaction(t, 2048) }

func TestSoakTargetStalledForFiveMinutes(t *testing.T) { stalledTarget(t, 1024, 5*time.Minute) }
