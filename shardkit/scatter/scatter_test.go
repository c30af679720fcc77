package scatter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestEightAtATimeUntilTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := errors.New("broken")
		result := Gather(t.Context(), 40, Limits{}, func(ctx context.Context, shard int) ([]int, error) {
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-time.After(90 * time.Millisecond):
			}
			if shard == 3 {
				return []int{shard}, broken
			}
			return []int{shard}, nil
		})
		if len(result.Rows) != 15 || slices.Contains(result.Rows, 3) || len(result.Failed) != 25 || result.Failed[0] != (Failure{3, broken}) {
			t.Errorf("%+v", result)
		}
	})
}

func TestCursorsGiveEveryRowOnceInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfDistinct(rapid.IntRange(0, 500), rapid.ID).Draw(t, "rows")
		slices.Sort(all)
		window := Window{Offset: rapid.IntRange(0, 5).Draw(t, "offset"), Limit: rapid.IntRange(1, 5).Draw(t, "limit")}
		want := all[min(window.Offset, len(all)):]
		var got []int
		for cursor := -1; ; cursor, window.Offset = got[len(got)-1], 0 {
			page, err := Paged(window, cmp.Compare, func(limit int) Result[int] {
				return Gather(t.Context(), 3, Limits{Deadline: time.Hour}, func(_ context.Context, shard int) ([]int, error) {
					own := slices.DeleteFunc(slices.Clone(all), func(n int) bool { return n%3 != shard || n <= cursor })
					return own[:min(limit, len(own))], nil
				})
			})
			if got = append(got, page.Rows...); err != nil || page.More != (len(got) < len(want)) {
				t.Fatalf("%+v, %v", page, err)
			}
			if !page.More {
				break
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestDeepOffsetsAreRefused(t *testing.T) {
	none := func(int) Result[int] { return Result[int]{} }
	for offset, want := range map[int]error{1000: nil, 1001: ErrDeepOffset} {
		if _, err := Paged(Window{offset, 1}, cmp.Compare, none); !errors.Is(err, want) {
			t.Errorf("offset %d: %v", offset, err)
		}
	}
}
