package source

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestPortionsTakeEveryKeyOnceWithinTheLimit(t *testing.T) {
	const limit = 1000
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOf(rapid.IntRange(0, 2*limit)).Draw(t, "sizes")
		var taken []int
		err := TakeAll(&Portion{Rows: 4, Most: 16, Bytes: limit / 2}, sizes, func(some []int) (bytes int, err error) {
			for _, size := range some {
				bytes += size
			}
			if len(some) > 16 {
				t.Fatalf("%d keys at once", len(some))
			} else if bytes > limit && len(some) > 1 {
				return bytes, ErrTooLarge
			}
			taken = append(taken, some...)
			return bytes, nil
		})
		if err != nil || !slices.Equal(taken, sizes) {
			t.Fatalf("took %v: %v", taken, err)
		}
	})
}
