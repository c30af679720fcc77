package cutover

import (
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"testing"
)

// The model has real Machines and a toy of everything else. Any action can come at
// any time, so a leader that stalls or dies is one that is not picked. An action can
// also fail: without effect, with effect, or with an effect that comes later. The
// application writes wherever a post is open.

const maxPosts = 3

type log struct {
	epoch  uint64
	record Record
}

// leader is a Machine in a form that can be compared, and the goals it has yet to try.
type leader struct {
	script  string // 's' switches and 'r' recovers
	above   uint64
	actions [maxPosts]Action
	results [maxPosts]Result
	done    [maxPosts]bool
	count   int

	goal    Goal
	epoch   uint64
	record  Record
	posts   [maxPosts]Post
	turning bool
	failed  bool
}

type world struct {
	posts [maxPosts]Post
	// retired is the turn of the lane into each post, and flowing the highest turn
	// under which a flow may have been started into each side.
	retired [maxPosts]uint64
	flowing [2]uint64
	// ahead says that a side has acknowledged writes that the other lacks.
	ahead   [2]bool
	logs    [2]log
	leaders [2]leader
	faults  int
	late    Action // a write that has failed and is still on its way
}

type model struct {
	sides     []Side
	sharedLog bool
	careless  bool // posts ignore epochs and numbers
}

var errLost = errors.New("lost")

func (m model) machine(l *leader) *Machine {
	machine := &Machine{goal: l.goal, sides: m.sides, actions: slices.Clone(l.actions[:l.count]), epoch: l.epoch,
		record: l.record, posts: slices.Clone(l.posts[:len(m.sides)]), turning: l.turning}
	if l.failed {
		machine.err = errLost
	}
	return machine
}

func (l *leader) become(m *Machine) {
	*l = leader{script: l.script, above: l.above, count: len(m.actions)}
	if l.count > 0 {
		l.goal, l.epoch, l.record, l.turning, l.failed = m.goal, m.epoch, m.record, m.turning, m.err != nil
		copy(l.actions[:], m.actions)
		copy(l.posts[:], m.posts)
	}
}

func (m model) log(w *world, who int) *log {
	if m.sharedLog {
		return &w.logs[0]
	}
	return &w.logs[who]
}

func (m model) perform(w *world, who int, a Action) (r Result) {
	log, post := m.log(w, who), &w.posts[a.Index]
	switch a.Step {
	case Elect:
		log.epoch = max(log.epoch, w.leaders[who].above) + 1
		return Result{Post: Post{Epoch: log.epoch}, Record: log.record}
	case Claim:
		if post.Epoch >= a.Post.Epoch {
			return Result{Err: errLost}
		}
		post.Epoch = a.Post.Epoch
		return Result{Post: *post}
	case Drain:
		w.ahead[w.leaders[who].record.Writer] = false
	case Close, Hand, OpenUp, Rest:
		if !m.careless && (post.Epoch != a.Post.Epoch || post.Number > a.Post.Number) {
			return Result{Err: errLost}
		}
		if *post = a.Post; post.State == Open {
			w.retired[a.Index] = max(w.retired[a.Index], post.Number)
		}
	case Begin, Commit, Decide, Announce, End:
		if log.epoch != a.Post.Epoch {
			return Result{Err: errLost}
		}
		if log.record = a.Record; a.Step == End {
			into := a.Record.Writer.Other()
			w.flowing[into] = max(w.flowing[into], a.Record.Number)
		}
	}
	for i, side := range m.sides {
		w.ahead[side] = w.ahead[side] || w.posts[i].State == Open
	}
	return r
}

func (m model) answer(w world, who, i int, r Result) world {
	l := &w.leaders[who]
	if l.results[i], l.done[i] = r, true; !slices.Contains(l.done[:l.count], false) {
		machine := m.machine(l)
		machine.Advance(l.results[:l.count])
		l.become(machine)
	}
	return w
}

func (m model) start(w world, who int) world {
	l := &w.leaders[who]
	var goal Goal
	if l.script[0] == 's' {
		goal.Switch = m.log(&w, who).record.Number + 1
	}
	l.script = l.script[1:]
	for _, post := range w.posts {
		l.above = max(l.above, post.Epoch)
	}
	l.become(New(m.sides, goal))
	return w
}

func (m model) successors(w world, visit func(world)) {
	if w.late.Step != "" {
		next := w
		m.perform(&next, 0, w.late)
		next.late = Action{}
		visit(next)
	}
	for who, l := range w.leaders {
		if l.count == 0 && l.script != "" {
			visit(m.start(w, who))
		}
		for i, a := range l.actions[:l.count] {
			if l.done[i] {
				continue
			}
			done, lost := w, w
			result := m.perform(&done, who, a)
			visit(m.answer(done, who, i, result))
			if w.faults == 0 {
				continue
			}
			lost.faults--
			visit(m.answer(lost, who, i, Result{Err: errLost}))
			if a.Post.State != Blank && w.late.Step == "" {
				late := lost
				late.late = a
				visit(m.answer(late, who, i, Result{Err: errLost}))
			} else if m.perform(&lost, who, a).Err == nil {
				visit(m.answer(lost, who, i, Result{Err: errLost}))
			}
		}
	}
}

func (m model) violation(w world) string {
	for i, side := range m.sides {
		switch {
		case w.posts[i].State != Open:
		case w.ahead[side.Other()]:
			return "a side is open while the other is open too, or has writes that it lacks"
		case w.retired[i] <= w.flowing[side]:
			return "a side is open while a flow may write to it"
		}
	}
	return ""
}

// recovered lets a leader that meets no fault take over alone.
func (m model) recovered(w world, who int) string {
	w.leaders[who] = leader{script: "r"}
	for w = m.start(w, who); w.leaders[who].count > 0; {
		l := w.leaders[who]
		i := slices.Index(l.done[:], false)
		r := m.perform(&w, who, l.actions[i])
		if w = m.answer(w, who, i, r); m.violation(w) != "" {
			return "in recovery, " + m.violation(w)
		}
	}
	if !m.log(&w, who).record.Agrees(m.sides, w.posts[:len(m.sides)]) {
		return "recovery does not leave exactly one side open"
	}
	return ""
}

// explore visits every reachable world, and returns the first that is wrong.
func (m model) explore(first world) (worlds int, writers [2]bool, wrong string) {
	seen, recoverable := map[[2]uint64]bool{digest(first): true}, map[[2]uint64]bool{}
	for stack := []world{first}; len(stack) > 0; {
		w := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		wrong = m.violation(w)
		outside := w
		outside.leaders, outside.faults, outside.late = [2]leader{}, 0, Action{}
		if key := digest(outside); wrong == "" && !recoverable[key] {
			recoverable[key], wrong = true, m.recovered(w, 0)+m.recovered(w, 1)
		}
		if wrong != "" {
			return len(seen), writers, fmt.Sprintf("%s:\nposts %v\nlogs %v", wrong, w.posts, w.logs)
		}
		if r := w.logs[0].record; r.Phase == Steady && r.Number > 1 {
			writers[r.Writer] = true
		}
		m.successors(w, func(next world) {
			if key := digest(next); !seen[key] {
				seen[key], stack = true, append(stack, next)
			}
		})
	}
	return len(seen), writers, ""
}

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digest(w world) [2]uint64 {
	return [2]uint64{maphash.Comparable(seeds[0], w), maphash.Comparable(seeds[1], w)}
}

func (m model) armed(faults int, scripts ...string) world {
	record := Record{Number: 1, Armed: true}
	w := world{faults: faults, ahead: [2]bool{From: true}, flowing: [2]uint64{To: 1}, logs: [2]log{{1, record}, {1, record}}}
	for i, side := range m.sides {
		w.posts[i], w.retired[i] = record.post(side, 1), 1
	}
	w.leaders[0].script, w.leaders[1].script = scripts[0], scripts[1]
	return w
}

// scenario gives each of two leaders a script, and both together some faults.
type scenario struct {
	sides   []Side
	faults  int
	scripts []string
}

func TestEveryInterleavingOfTwoLeaders(t *testing.T) {
	check(t,
		scenario{[]Side{From, To}, 1, []string{"sr", "rs"}},
		scenario{[]Side{From, To}, 0, []string{"ss", "srs"}},
		scenario{[]Side{From, From, To}, 1, []string{"s", "r"}},
		scenario{[]Side{From, To, To}, 1, []string{"s", "rs"}})
}

func check(t *testing.T, scenarios ...scenario) {
	for _, c := range scenarios {
		for _, logs := range []string{"one log", "a stale log", "an empty log"} {
			t.Run(fmt.Sprintf("%d %s with %s", c.sides, c.scripts, logs), func(t *testing.T) {
				m := model{sides: c.sides, sharedLog: logs == "one log"}
				first := m.armed(c.faults, c.scripts...)
				if logs == "an empty log" {
					first.logs[1] = log{}
				}
				worlds, writers, wrong := m.explore(first)
				if wrong != "" {
					t.Fatal(wrong)
				}
				if t.Log(worlds, "worlds"); !writers[To] {
					t.Error("no switch ever succeeded")
				}
			})
		}
	}
}

func TestTheModelCatchesPostsThatObeyAnyone(t *testing.T) {
	m := model{sides: []Side{From, To}, sharedLog: true, careless: true}
	if _, _, wrong := m.explore(m.armed(1, "sr", "rs")); wrong == "" {
		t.Error("nothing went wrong without compare-and-set")
	}
}
