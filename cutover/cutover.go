// Package cutover decides which of a pipeline's two stores takes writes. It does no I/O.
//
// Every database of either store has a post: a row that says whether the database
// admits writes. The right to write is a baton that a side's posts hold together.
// It passes only when all of them have handed it over, and any one that has not
// proves that the other side is closed. So the posts alone always tell which side
// is the truth, whatever became of the log or of whoever was switching.
package cutover

// What applications see of a fence.
const (
	// ErrorNumber, ErrorState and ErrorText make up the error that refuses a write.
	ErrorNumber = 50001
	ErrorState  = "45000"
	ErrorText   = "syncer: this side takes no writes now; roll back and retry on the side that does"
	// DualWriteVariable is set to 1 by a connection that writes the passive side.
	DualWriteVariable = "@syncer_dual_write"
)

// Side is one of a pipeline's stores, by its place in the file.
type Side uint8

// The sides.
const (
	From Side = iota
	To
)

// Other returns the opposite side.
func (s Side) Other() Side { return To - s }

// State is where a post stands.
type State string

// The states of a post. In a switch the side that takes writes goes through Open,
// Closed, Handed and Passive, and the other through Passive, Waiting and Open.
const (
	Blank   State = ""        // it has never been set
	Open    State = "open"    // it holds the baton and admits writes
	Closed  State = "closed"  // it holds the baton and admits none
	Handed  State = "handed"  // it has given the baton up, and the other side has all its rows
	Passive State = "passive" // it admits dual writes only
	Waiting State = "waiting" // it admits none, and may be given the baton
)

func (s State) holds() bool { return s == Open || s == Closed }

// Terms are what the log and every post agree on between switches.
type Terms struct {
	// Number rises with every switch, every abort and every change of the other terms.
	Number   uint64 `json:"number"`
	Armed    bool   `json:"armed,omitempty"`
	Finished bool   `json:"finished,omitempty"`
}

// Post is the row of one database.
type Post struct {
	// Epoch is that of the only Machine that may change the post.
	Epoch uint64
	State State
	Terms
}

// Phase is how far a switch has come in the log.
type Phase string

// The phases.
const (
	Steady    Phase = ""
	Closing   Phase = "closing"   // posts may be closed; a failure aborts
	Committed Phase = "committed" // the other side has every row, and is to be handed the baton
	Settling  Phase = "settling"  // Writer holds the baton, and some posts have yet to say so
)

// Record is what the log holds. The zero Record is a pipeline that was never armed.
type Record struct {
	Terms
	Writer Side  `json:"writer"`
	Phase  Phase `json:"phase,omitempty"`
}

// Switching reports whether both sides may be closed.
func (r Record) Switching() bool { return r.Phase == Closing || r.Phase == Committed }

// post returns what a post of that side says while the record is steady.
func (r Record) post(side Side, epoch uint64) Post {
	if side == r.Writer {
		return Post{epoch, Open, r.Terms}
	}
	return Post{epoch, Passive, r.Terms}
}

// Consensus returns the record on which all posts agree, if they do.
func Consensus(sides []Side, posts []Post) (Record, bool) {
	r := Record{Terms: posts[0].Terms, Writer: sides[0]}
	if posts[0].State != Open {
		r.Writer = r.Writer.Other()
	}
	return r, r.Agrees(sides, posts)
}

// Agrees reports whether the record is steady and every post, of the given sides, says as it does.
func (r Record) Agrees(sides []Side, posts []Post) bool {
	for i, post := range posts {
		if post != r.post(sides[i], post.Epoch) {
			return false
		}
	}
	return r.Phase == Steady
}
