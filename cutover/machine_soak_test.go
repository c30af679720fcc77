//go:build soak

package cutover

import "testing"

func TestSoakEveryInterleavingWithMoreFaults(t *testing.T) {
	check(t,
		scenario{[]Side{From, To}, 2, []string{"sr", "rs"}},
		scenario{[]Side{From, To}, 1, []string{"ss", "srs"}},
		scenario{[]Side{From, From, To}, 2, []string{"sr", "r"}},
		scenario{[]Side{From, To, To}, 2, []string{"sr", "r"}})
}
