package binlog

import (
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/replication"

	"syncer/internal/fault"
)

const (
	startAfresh   = "`syncer recopy PIPELINE` starts afresh from the source's current position"
	fixGTIDMode   = "set gtid_mode=ON and leave it on; then " + startAfresh
	fixUnreadable = "upgrade syncer if the server is newer than it; or " + startAfresh
)

// problem is a fault at the parser's present place in the binlog.
func (p *parser) problem(what, fix string) fault.Problem {
	where := p.source
	if p.file != "" {
		where += ", " + p.file
	}
	if p.out.isOpen() {
		where += ", transaction " + p.out.open.GTID.String()
	}
	return fault.Problem{Where: where, What: what, Fix: fix}
}

func (p *parser) tableProblem(t *table, what, fix string) fault.Problem {
	problem := p.problem(what, fix)
	problem.Where += ", table " + t.String()
	return problem
}

// unreadable gives an error from reading an event its place and way forward,
// unless it has them already or is not the event's fault.
func (p *parser) unreadable(typ replication.EventType, err error) error {
	if p.out.failure != nil || fault.IsTransient(err) || errors.As(err, new(fault.Problem)) {
		return err
	}
	return p.problem(fmt.Sprintf("cannot read an event of type %d (%s): %v", typ, typ, err), fixUnreadable)
}

// damaged is transient because the damage may have happened on the way here.
func (p *parser) damaged() error {
	return fault.Transient(p.problem("an event does not match its length or checksum",
		"if this persists, the binlog file is damaged: "+startAfresh))
}

func (p *parser) incident(body []byte) error {
	c := cursor{rest: body}
	c.fixed(2) // the kind of incident, of which there is one
	return p.problem(fmt.Sprintf("the server logged an incident, which means that changes are missing from its binlog: %q", c.counted()),
		"see the server's error log for the cause; then "+startAfresh)
}
