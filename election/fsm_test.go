package election

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"pgregory.net/rapid"

	"syncer/cutover"
	"syncer/reads"
	"syncer/sink/ledger"
	"syncer/verify"
)

func commands() *rapid.Generator[Command] {
	name := rapid.SampledFrom([]string{"p", "q"})
	return rapid.Custom(func(t *rapid.T) Command {
		p, word, n := name.Draw(t, "pipeline"), name.Draw(t, "word"), rapid.IntRange(0, 3).Draw(t, "n")
		pass := verify.NewReport("id", verify.Ordered, verify.Request{Mode: verify.Full}, time.Unix(1, 0).UTC())
		later, at := pass, pass.StartedAt.Add(time.Duration(n)*time.Second)
		later.Found, later.Fresh, later.Differences = int64(n), int64(n), []verify.Difference{{Table: word, Outcome: verify.Frozen, Repairs: n}}
		if n%2 == 0 {
			later.FinishedAt = at
		}
		all := []Command{
			&Claim{p, uint64(n * 10)}, &SavePositions{p, map[string]string{"0": word}}, &Halt{p, uint64(n), Stop{Statement: word}},
			&Pause{p}, &Resume{p}, &Recopy{p, []string{word}, string(rune('0' + n))}, &Decide{p, Decision{word, n > 1}},
			&SetCopyRate{p, &n}, &Note{}, &adoptFile{word}, &setRemoved{word, n > 1},
			&Rebase{p, word, at}, &BeginPass{p, pass, n > 1}, &SavePass{p, later, at}, &CancelPass{p, at}, &Acknowledge{p}, &SetLevel{p, at},
			&Post{p, ledger.Entry{Epoch: uint64(n), Claim: word[:n%2], Notes: map[string][]byte{word: {byte(n)}}, Letters: []ledger.Letter{{Table: word, Key: []byte{0}}}}},
			&SetReads{p, uint64(n), reads.Setting{Percent: n, Allow: []string{word}}, []int{n}, word, at},
			&ObserveReads{p, reads.Report{Level: uint64(n), Compared: 1, Source: reads.Histogram{n: 1}, Braked: n == 3}, nil},
			&ClearLetters{p, n > 1},
			&ClaimFences{p, uint64(n)}, &Told{p, uint64(n)},
			&StoreCutover{p, uint64(n), cutover.Record{Number: uint64(n), Armed: n > 0, Writer: cutover.Side(n % 2), Phase: cutover.Settling}, at},
		}
		if len(all) != len(blankCommands()) {
			t.Fatal("a command is missing here")
		}
		return rapid.SampledFrom(all).Draw(t, "command")
	})
}

func spell[T any](t rapid.TB, value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestPublishedStatesNeverChangeAndSnapshotsLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole, restored := newFSM(func() {}), newFSM(func() {})
		published := map[*State][]byte{}
		for _, command := range rapid.SliceOfN(commands(), 1, 40).Draw(t, "log") {
			before := whole.state.Load()
			published[before] = spell(t, before)
			data, err := encodeEntry(command, &Action{Verb: command.kind()})
			if err != nil {
				t.Fatal(err)
			}
			result := whole.Apply(&raft.Log{Data: data}).(outcome)
			if c, ok := command.(*Claim); ok && result.state.Pipelines[c.Pipeline].Epoch <= max(before.Epoch, c.Above) {
				t.Fatalf("claim %+v after epoch %d gave %+v", c, before.Epoch, result.state)
			}

			restored.Apply(&raft.Log{Data: data})
			saved, _ := restored.Snapshot()
			restored = newFSM(func() {})
			if err := restored.Restore(io.NopCloser(bytes.NewReader(spell(t, saved)))); err != nil {
				t.Fatal(err)
			}
		}
		if a, b := spell(t, whole.state.Load()), spell(t, restored.state.Load()); !bytes.Equal(a, b) {
			t.Fatalf("by log %s\nby snapshots %s", a, b)
		}
		for state, was := range published {
			if now := spell(t, state); !bytes.Equal(now, was) {
				t.Fatalf("%s became %s", was, now)
			}
		}
	})
}

func TestStopOfAnOverruledAttemptIsIgnored(t *testing.T) {
	state := new(State).clone()
	for _, command := range []Command{&Recopy{Pipeline: "p"}, &Halt{Pipeline: "p", Revision: 0}} {
		if err := command.apply(state); err != nil {
			t.Fatal(err)
		}
	}
	if state.Pipelines["p"].Stop != nil {
		t.Error("the recopy will not run")
	}
}

func TestAuditKeepsTheLatestActions(t *testing.T) {
	state := &State{Audit: make([]Action, auditLength)}
	state.Audit[1].Verb = "second"
	state.record(Action{Verb: "last"})
	if a := state.Audit; len(a) != auditLength || a[0].Verb != "second" || a[len(a)-1].Verb != "last" {
		t.Errorf("%d actions from %+v to %+v", len(a), a[0], a[len(a)-1])
	}
}

// Commit 7e50e51 wrote the files, with every field set. They are never to be edited.
func TestEveryEntryAndSnapshotOfTheFirstReleaseIsRead(t *testing.T) {
	snapshot, err := os.ReadFile("testdata/released-snapshot.json")
	if err == nil {
		err = newFSM(func() {}).Restore(io.NopCloser(bytes.NewReader(snapshot)))
	}
	entries, unread := os.ReadFile("testdata/released-entries.jsonl")
	if err := errors.Join(err, unread); err != nil {
		t.Fatal(err)
	}
	for entry := range bytes.Lines(entries) {
		if _, _, err := decodeEntry(entry); err != nil {
			t.Errorf("%s: %v", entry, err)
		}
	}
}

func TestWhatANewerReleaseWroteEndsTheMember(t *testing.T) {
	const claim = `{"version":1,"kind":"claim","command":{"pipeline":"p","above":4}}`
	if result := newFSM(func() {}).Apply(&raft.Log{Data: []byte(claim)}).(outcome); result.err != nil || result.state.Epoch != 5 {
		t.Fatalf("an entry of this format gave %+v", result)
	}
	for name, meet := range map[string]func(*fsm){
		"kind":     func(f *fsm) { f.Apply(&raft.Log{Data: []byte(`{"version":1,"kind":"novel","command":{}}`)}) },
		"version":  func(f *fsm) { f.Apply(&raft.Log{Data: []byte(`{"version":2,"kind":"claim","command":{}}`)}) },
		"field":    func(f *fsm) { f.Apply(&raft.Log{Data: []byte(`{"version":1,"kind":"claim","command":{"novel":1}}`)}) },
		"state":    func(f *fsm) { _ = f.Restore(io.NopCloser(bytes.NewBufferString(`{"version":1,"state":{"novel":1}}`))) },
		"snapshot": func(f *fsm) { _ = f.Restore(io.NopCloser(bytes.NewBufferString(`{"version":2,"state":{}}`))) },
	} {
		f := newFSM(func() {})
		meet(f)
		f.Apply(&raft.Log{Data: []byte(claim)})
		if _, err := f.Snapshot(); err == nil || len(f.broken) != 1 || !errors.Is(<-f.broken, errNewerFormat) || f.state.Load().Epoch != 0 {
			t.Errorf("a newer %s was passed over", name)
		}
	}
}
