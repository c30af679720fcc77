package cutover

import (
	"errors"
	"slices"
)

// Step is one round of actions. Its actions may run in any order, or at once.
type Step string

// The steps, in the order of a switch that succeeds.
const (
	Elect    Step = "elect"    // get an epoch above all known ones, and read the log
	Claim    Step = "claim"    // put the epoch on each post, and read it
	Begin    Step = "begin"    // log
	Close    Step = "close"    // write all posts; the pause begins
	Drain    Step = "drain"    // bring every row to the other side, and seed the way back
	Commit   Step = "commit"   // log
	Hand     Step = "hand"     // write the posts that give the baton up
	Decide   Step = "decide"   // log what the posts have proved, which is how a switch aborts
	OpenUp   Step = "open"     // write the posts that hold the baton; the pause ends
	Announce Step = "announce" // log
	Rest     Step = "rest"     // write the other posts
	End      Step = "end"      // log
)

// Action is one thing to do. In a step that writes posts, it makes the post at
// Index into Post unless that has another epoch or a higher number. In a step that
// logs, it stores Record unless the log has issued a later epoch than Post.Epoch.
type Action struct {
	Step   Step
	Index  int
	Post   Post
	Record Record
}

// Result answers an Action. After an error its effect is unknown, and may yet come.
type Result struct {
	Err    error
	Post   Post   // of Claim; of Elect, the epoch alone
	Record Record // of Elect
}

// Goal is what a Machine is to bring about. The zero Goal only makes the posts
// and the log agree, which finishes or aborts any switch that was left undone.
type Goal struct {
	// Switch, unless zero, is the number of a switch away from the side that takes
	// writes. It is refused unless the record is steady at the number before.
	Switch uint64
	// Amend says that Armed and Finished are to become terms.
	Amend, Armed, Finished bool
}

// Why a Machine can fail without a failed action.
var (
	ErrMoved     = errors.New("the fences are not as they were when the switch was prepared")
	ErrUndecided = errors.New("the databases that answer do not tell which side takes writes")
)

// Machine takes the posts and the log to a Goal. Any number of them may run at
// once, on one log or several, and stop anywhere: two sides are never open together,
// and no side opens without all that the other has acknowledged. If a Machine fails,
// a new one with the zero Goal takes over.
type Machine struct {
	goal    Goal
	sides   []Side
	actions []Action

	epoch  uint64
	record Record
	// posts are as this Machine last knew them. One that it could not claim has epoch zero.
	posts []Post
	// turning says that this Machine is passing the baton on.
	turning bool
	err     error
}

// New returns a Machine for posts of the given sides.
func New(sides []Side, goal Goal) *Machine {
	return &Machine{goal: goal, sides: sides, posts: make([]Post, len(sides)), actions: []Action{{Step: Elect}}}
}

// Actions returns the present step, which is empty once the Machine has ended.
func (m *Machine) Actions() []Action { return m.actions }

// Err returns the first failure. It is nil at the end only if the Goal was reached on every post.
func (m *Machine) Err() error { return m.err }

// Advance takes the results of Actions, in their order, and moves to the next step.
func (m *Machine) Advance(results []Result) {
	step, failures := m.actions[0].Step, 0
	for i, result := range results {
		switch action := m.actions[i]; {
		case result.Err != nil:
			m.fail(result.Err)
			failures++
		case step == Elect:
			m.epoch, m.record = result.Post.Epoch, result.Record
		case step == Claim:
			m.posts[action.Index] = result.Post
		}
	}
	// A database that is lost must not keep the others closed.
	bearable := (step == Claim || step == OpenUp) && failures < len(results)
	if m.actions = nil; failures == 0 || bearable {
		m.after(step)
	}
}

func (m *Machine) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func (m *Machine) after(step Step) {
	switch step {
	case Elect:
		for i := range m.posts {
			m.actions = append(m.actions, Action{Step: Claim, Index: i, Post: Post{Epoch: m.epoch}})
		}
	case Claim:
		if m.goal.Switch == 0 {
			m.recover()
		} else {
			m.begin()
		}
	case Begin:
		m.write(Close, m.record.Writer, Closed)
		m.write(Close, m.record.Writer.Other(), Waiting)
	case Close:
		m.actions = []Action{{Step: Drain}}
	case Drain:
		m.log(Commit, Committed)
	case Commit:
		m.turning = true
		m.write(Hand, m.record.Writer, Handed)
	case Hand:
		m.record.Writer = m.record.Writer.Other()
		m.write(OpenUp, m.record.Writer, Open)
	case Decide:
		m.write(OpenUp, m.record.Writer, Open)
	case OpenUp:
		if m.turning {
			m.log(Announce, Settling)
		} else {
			m.after(Announce)
		}
	case Announce:
		// Handed posts are the only proof of where the baton is until one post has opened.
		m.write(Rest, m.record.Writer.Other(), Passive)
	case Rest:
		if m.err == nil {
			m.log(End, Steady)
		}
	case End:
	}
}

func (m *Machine) begin() {
	if m.err == nil && (m.record.Number+1 != m.goal.Switch || !m.record.Agrees(m.sides, m.posts)) {
		m.fail(ErrMoved)
	}
	if m.err == nil {
		m.record.Number++
		m.log(Begin, Closing)
	}
}

func (m *Machine) log(step Step, phase Phase) {
	m.record.Phase = phase
	m.actions = []Action{{Step: step, Post: Post{Epoch: m.epoch}, Record: m.record}}
}

// write adds an action for each claimed post of a side.
func (m *Machine) write(step Step, side Side, state State) {
	for i, post := range m.posts {
		if m.sides[i] == side && post.Epoch != 0 {
			m.actions = append(m.actions, Action{Step: step, Index: i, Post: Post{m.epoch, state, m.record.Terms}})
		}
	}
}

// recover goes on with a committed switch if no post has moved since. Otherwise
// it opens the side that holds the baton, whatever the log says.
func (m *Machine) recover() {
	if r := m.record; r.Phase == Committed && m.all(r.Writer, func(p Post) bool {
		return p.Number == r.Number && (p.State == Closed || p.State == Handed)
	}) && m.all(r.Writer.Other(), func(p Post) bool { return p.Number == r.Number }) {
		m.after(Commit)
		return
	}
	writer, known := m.holder()
	if !known {
		m.fail(ErrUndecided)
		return
	}
	// An abort takes a new number, so that nothing sent for the switch can still match.
	aborts := m.record.Switching() && writer == m.record.Writer
	terms := m.record.Terms
	for _, post := range m.posts {
		if aborts = aborts || post.State == Closed; post.State != Blank && post.Number > terms.Number {
			terms = post.Terms
		}
	}
	if m.goal.Amend {
		terms.Armed, terms.Finished = m.goal.Armed, terms.Finished || m.goal.Finished
	}
	if aborts || m.goal.Amend {
		terms.Number++
	}
	m.record = Record{Terms: terms, Writer: writer}
	m.log(Decide, Settling)
}

// holder returns the side that has the baton, if the claimed posts prove it.
func (m *Machine) holder() (side Side, known bool) {
	// Only a server that was restored from a backup can make both sides hold it.
	if i := m.latest(State.holds); i >= 0 {
		return m.sides[i], true
	}
	for _, side := range []Side{From, To} {
		if m.all(side, func(p Post) bool { return p.State == Handed }) {
			return side.Other(), true
		}
	}
	// The posts are new, or those of one side have been deleted.
	if slices.ContainsFunc(m.posts, func(p Post) bool { return p.Epoch == 0 }) {
		return 0, false
	}
	if i := m.latest(func(s State) bool { return s != Blank }); i >= 0 {
		return m.sides[i].Other(), true
	}
	return m.record.Writer, true
}

// all reports whether every post of a side is claimed and passes the test.
func (m *Machine) all(side Side, test func(Post) bool) bool {
	for i, post := range m.posts {
		if m.sides[i] == side && (post.Epoch == 0 || !test(post)) {
			return false
		}
	}
	return true
}

// latest returns the index of the post with the highest number among those in some states, or -1.
func (m *Machine) latest(among func(State) bool) int {
	found := -1
	for i, post := range m.posts {
		if among(post.State) && (found < 0 || post.Number > m.posts[found].Number) {
			found = i
		}
	}
	return found
}
