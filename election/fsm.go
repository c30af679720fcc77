package election

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// formatVersion stands in every entry and snapshot. Raise it when a field
// changes its meaning. A new command or field needs no raise: an older release
// refuses what it does not know, rather than drop it.
const formatVersion = 1

var errNewerFormat = errors.New("the cluster's state was written by a newer syncer; upgrade this member")

type entry struct {
	Version int             `json:"version"`
	Kind    string          `json:"kind"`
	Command json.RawMessage `json:"command"`
	Action  *Action         `json:"action,omitempty"`
}

func encodeEntry(command Command, action *Action) ([]byte, error) {
	body, err := json.Marshal(command)
	if err != nil {
		return nil, err
	}
	return json.Marshal(entry{Version: formatVersion, Kind: command.kind(), Command: body, Action: action})
}

func decodeEntry(data []byte) (Command, *Action, error) {
	var e entry
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, nil, err
	}
	for _, command := range blankCommands() {
		if command.kind() == e.Kind && e.Version <= formatVersion {
			return command, e.Action, decodeStrictly(bytes.NewReader(e.Command), command)
		}
	}
	return nil, nil, errNewerFormat
}

// decodeStrictly reads bytes that Raft has checked, so a failure means another format.
func decodeStrictly[T any](source io.Reader, into T) error {
	decoder := json.NewDecoder(source)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%w (%w)", errNewerFormat, err)
	}
	return nil
}

type outcome struct {
	state *State
	err   error
}

// fsm applies the log. A published State is never changed, so readers and
// snapshots need no lock.
type fsm struct {
	state   atomic.Pointer[State]
	changed func()
	// An entry that cannot be read is never skipped: failure is set, nothing
	// more is applied or saved, and broken ends the member.
	failure error
	broken  chan error
}

func newFSM(changed func()) *fsm {
	f := &fsm{changed: changed, broken: make(chan error, 1)}
	f.state.Store(&State{})
	return f
}

func (f *fsm) Apply(log *raft.Log) any {
	if f.failure != nil {
		return outcome{err: f.failure}
	}
	command, action, err := decodeEntry(log.Data)
	if err != nil {
		return outcome{err: f.fail(fmt.Errorf("log entry %d: %w", log.Index, err))}
	}
	next := f.state.Load().clone()
	if err := command.apply(next); err != nil {
		return outcome{err: err}
	}
	if action != nil {
		next.record(*action)
	}
	f.state.Store(next)
	f.changed()
	return outcome{state: next}
}

func (f *fsm) fail(err error) error {
	if f.failure == nil {
		f.failure = err
		f.broken <- err
	}
	return err
}

type snapshot struct {
	Version int    `json:"version"`
	State   *State `json:"state"`
}

func (f *fsm) Snapshot() (raft.FSMSnapshot, error) {
	return snapshot{formatVersion, f.state.Load()}, f.failure
}

func (f *fsm) Restore(source io.ReadCloser) error {
	saved := snapshot{State: &State{}}
	if err := decodeStrictly(source, &saved); err != nil {
		return f.fail(err)
	}
	if saved.Version > formatVersion {
		return f.fail(errNewerFormat)
	}
	f.state.Store(saved.State)
	f.changed()
	return nil
}

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if err := json.NewEncoder(sink).Encode(s); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
