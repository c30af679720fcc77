package sinktest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"syncer/change"
	"syncer/internal/fault"
	"syncer/sink"
)

var clauses = map[string]func(*trial){
	"a new lane is empty":                      newLaneIsEmpty,
	"a claim returns what was committed":       claimReturnsState,
	"each key ends as its last change left it": lastChangeWins,
	"changes can be written again":             replayConverges,
	"a replaced owner changes nothing":         replacedOwnerIsFenced,
	"doubts last until they are settled":       doubtsLast,
	"a refused row holds the checkpoint":       refusalHoldsCheckpoint,
}

func newLaneIsEmpty(t *trial) {
	owner, err := t.store.Lane(t.T).Owner(t.Context())
	t.must(err)
	lane, state := t.claim(5)
	if owner != (sink.Owner{}) || len(state.Checkpoint)+len(state.Notes) > 0 || state.LastDoubt != 0 {
		t.Errorf("owner %+v, state %+v", owner, state)
	}
	if owner, err = lane.Owner(t.Context()); err != nil || owner.Identity != identity || owner.Epoch != 5 {
		t.Errorf("after the claim the owner is %+v: %v", owner, err)
	}
}

func (t *trial) wantCheckpoint(state sink.State, transactions int) {
	t.Helper()
	if got, want := state.Checkpoint[0].Done, checkpointAt(transactions)[0].Done; !got.Contains(want) || !want.Contains(got) {
		t.Fatalf("the checkpoint is %s, want %s", got, want)
	}
}

func claimReturnsState(t *trial) {
	lane, _ := t.claim(1)
	first, second := t.batch(1, false, edit{1, "", "a"}), t.batch(2, false)
	first.Note("kept", []byte(`{"n":1}`))
	first.Note("gone", []byte(`{"n":2}`))
	second.Note("gone", nil)
	t.commit(lane, first)
	earlier := t.commit(lane, second)

	lane, state := t.claim(2)
	t.wantCheckpoint(state, 2)
	if len(state.Notes) != 1 || string(state.Notes["kept"]) != `{"n":1}` {
		t.Errorf("the notes are %q", state.Notes)
	}
	if later := t.commit(lane, t.batch(3, false)); later.Number <= earlier.Number {
		t.Errorf("commit %d follows commit %d", later.Number, earlier.Number)
	}
}

// history returns batches of random edits, and the rows that they leave. One in five
// edits changes a key, which is a delete and an insert.
func history(batches int) (all [][]edit, rows map[int]string) {
	random, rows := rand.New(rand.NewPCG(1, 2)), map[int]string{}
	for b := range batches {
		var edits []edit
		set := func(id int, note string) {
			if edits, rows[id] = append(edits, edit{id, rows[id], note}), note; note == "" {
				delete(rows, id)
			}
		}
		for i := range 60 {
			id, note := random.IntN(25)-5, fmt.Sprintf(`é"%d.%d\`, b, i)
			switch kind := random.IntN(5); {
			case kind > 1 || rows[id] == "":
				set(id, note)
			case kind == 1:
				set(id, "")
			default:
				set(id, "")
				set(id+100, note)
			}
		}
		all = append(all, edits)
	}
	return all, rows
}

func lastChangeWins(t *trial) {
	lane, _ := t.claim(1)
	batches, rows := history(6)
	for i, edits := range batches {
		t.commit(lane, t.batch(i+1, false, edits...))
	}
	t.wantRows(rows)
	if t.store.Mirror != nil {
		t.wantMirrored(t.store.Mirror(), rows)
	}
}

func (t *trial) wantMirrored(mirror sink.Mirror, rows map[int]string) {
	var keys []change.Row
	var after change.Row
	for more := true; more; after = keys[len(keys)-1] {
		some, again, err := mirror.Keys(t.Context(), Shape, after, 7)
		if t.must(err); len(some) > 7 || len(keys) > len(rows) || len(keys)+len(some) == 0 {
			t.Fatalf("%d more keys after %d, of %d", len(some), len(keys), len(rows))
		}
		keys, more = append(keys, some...), again
	}
	asked, want := []change.Row{keyOf(999)}, []change.Row{nil}
	for id, note := range rows {
		if asked, want = append(asked, keyOf(id)), append(want, rowOf(id, note)); !slices.ContainsFunc(keys, func(k change.Row) bool { return bytes.Equal(k, keyOf(id)) }) {
			t.Errorf("the mirror does not list item %d", id)
		}
	}
	// What the origin holds must not hide what the store does.
	like := slices.Clone(want)
	like[0], like[1], like[2] = rowOf(999, "x"), slices.Clone(asked[1]).Append(change.Value("other")), nil
	held, err := mirror.Held(t.Context(), Shape, asked, like)
	if t.must(err); len(keys) != len(rows) || !slices.EqualFunc(held, want, func(a, b change.Row) bool { return bytes.Equal(a, b) }) {
		t.Errorf("the mirror lists %d keys and holds %q, want %q", len(keys), held, want)
	}
}

func replayConverges(t *trial) {
	batches, rows := history(4)
	for epoch, from := range []int{0, 1} {
		lane, _ := t.claim(uint64(epoch + 1))
		for i := from; i < len(batches); i++ {
			t.commit(lane, t.batch(i+1, false, batches[i]...))
		}
	}
	t.wantRows(rows)
}

func replacedOwnerIsFenced(t *trial) {
	old, _ := t.claim(1)
	t.commit(old, t.batch(1, false, edit{1, "", "a"}, edit{2, "", "b"}))
	lane, _ := t.claim(3)
	t.commit(lane, t.batch(3, false, edit{1, "a", "new"}, edit{2, "b", ""}))

	if _, err := t.try(old, t.batch(2, false, edit{1, "a", "old"}, edit{2, "b", "revived"})); !fault.IsTransient(err) {
		t.Errorf("the old owner's commit: %v", err)
	}
	for _, epoch := range []uint64{2, 3} {
		if _, err := t.store.Lane(t.T).Claim(t.Context(), sink.Owner{Identity: identity, Epoch: epoch}); err == nil {
			t.Errorf("epoch %d was granted after epoch 3", epoch)
		}
	}
	t.wantRows(map[int]string{1: "new"})
	_, state := t.claim(4)
	t.wantCheckpoint(state, 3)
}

func doubtsLast(t *trial) {
	lane, _ := t.claim(1)
	if receipt := t.commit(lane, t.batch(1, true, edit{1, "", "a"}, edit{2, "", "b"})); len(receipt.Doubts) > 0 {
		t.Errorf("inserts raised %v", receipt.Doubts)
	}
	first := t.commit(lane, t.batch(2, true, edit{1, "a", ""}))
	second := t.commit(lane, t.batch(3, true, edit{2, "b", ""}))

	for epoch, want := range []sink.Receipt{first, second} {
		lane, state := t.claim(uint64(epoch + 2))
		doubts, through, err := lane.Doubts(t.Context(), 1)
		if t.must(err); state.LastDoubt != second.Number || through != want.Number || len(want.Doubts) != 1 || len(doubts) != 1 ||
			doubts[0].Table != Shape.Name || !bytes.Equal(doubts[0].Key, keyOf(epoch+1)) {
			t.Fatalf("doubts %v through %d of %d, want %v", doubts, through, state.LastDoubt, want)
		}
		settling := t.batch(3, true)
		settling.Settles = through
		t.commit(lane, settling)
	}
	if _, state := t.claim(4); state.LastDoubt != 0 {
		t.Errorf("the doubts of commit %d are left", state.LastDoubt)
	}
}

func refusalHoldsCheckpoint(t *trial) {
	lane, _ := t.claim(1)
	t.commit(lane, t.batch(1, false, edit{1, "", "a"}))
	b := t.batch(2, false, edit{2, "", "b"}, edit{4711, "", t.store.Refused}, edit{3, "", "c"})
	b.Note("late", []byte("{}"))
	_, err := t.try(lane, b)
	if err == nil || fault.IsTransient(err) || !strings.Contains(err.Error(), "id=4711") {
		t.Fatalf("the commit is to stop and name the row: %.300v", err)
	}
	_, state := t.claim(2)
	if t.wantCheckpoint(state, 1); len(state.Notes) > 0 {
		t.Errorf("the notes are %q", state.Notes)
	}
}
