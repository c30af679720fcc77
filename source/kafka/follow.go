package kafka

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"syncer/change"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkastate"
	"syncer/position"
	"syncer/source"
)

// surveyEvery is how often the topics are checked for new partitions.
const surveyEvery = time.Second

// follower is one call of Follow. Only the requests themselves run on other goroutines.
type follower struct {
	*Server
	decoder
	// fetcher has connections of its own, since a broker answers each in order and holds a fetch.
	fetcher *kafkaconn.Client
	from    position.Set
	topics  []*topic

	requests sync.WaitGroup
	replies  chan *fetch
	busy     map[*sarama.Broker]bool
	bytes    map[*sarama.Broker]int32 // for its next fetch

	surveyedAt time.Time
	movedSince time.Time // zero unless the last reply said that a partition has moved
}

// Follow implements source.Topics. It keeps the order within each partition, and
// between records and the revisions of their table.
func (s *Server) Follow(ctx context.Context, _ []source.Shard, from position.Set, deliver func(change.Block) error) (err error) {
	f := &follower{Server: s, from: from, replies: make(chan *fetch), busy: map[*sarama.Broker]bool{}, bytes: map[*sarama.Broker]int32{}}
	s.followed = kafkastate.New(s.client, s.cfg.StateTopic)
	f.decoder = newDecoder(s.followed.Definition)
	defer f.requests.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if f.fetcher, err = kafkaconn.Dial(ctx, s.cfg.Cluster); err != nil {
		return err
	}
	defer f.fetcher.HangUp()
	if err := f.begin(ctx); err != nil {
		return err
	}
	for {
		f.reset()
		err := f.step(ctx)
		if len(f.transactions) > 0 { // Also those that come before a fault.
			err = cmp.Or(deliver(change.Block{Transactions: f.transactions}), err)
		}
		if err != nil {
			return err
		}
	}
}

func (f *follower) begin(ctx context.Context) error {
	for _, t := range f.cfg.Topics {
		f.topics = append(f.topics, &topic{Topic: t, revised: f.from.Last(position.Revisions(t.Name))})
	}
	if err := f.refresh(ctx); err != nil {
		return err
	}
	for _, t := range f.topics {
		if t.revised > t.history.Len {
			return f.lost("topic "+f.cfg.StateTopic, "it has lost the history of topic "+t.Name)
		}
	}
	return nil
}

// refresh reads the new revisions and forgets the old. All that are decoded must have been delivered.
func (f *follower) refresh(ctx context.Context) error {
	for _, t := range f.topics {
		f.followed.Hold(t.Name, t.revised)
	}
	err := f.followed.Refresh(ctx)
	for _, t := range f.topics {
		t.history = f.followed.History(t.Name)
	}
	return err
}

// step decodes the revisions that are due, or else the next reply.
func (f *follower) step(ctx context.Context) error {
	if err := f.survey(); err != nil {
		return err
	}
	for _, t := range f.topics {
		for t.due() {
			f.revise(t)
		}
	}
	if len(f.transactions) > 0 {
		return nil
	}
	if err := f.outlastMoves(ctx, f.fetcher, func() error { return f.request(ctx) }); err != nil {
		return err
	}
	select {
	case reply := <-f.replies:
		return f.take(ctx, reply)
	case <-time.After(surveyEvery):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// survey notices new partitions, and a topic that is not the one of the position.
func (f *follower) survey() error {
	if time.Since(f.surveyedAt) < surveyEvery {
		return nil
	}
	found, err := f.describe()
	if err != nil {
		return err
	}
	for _, t := range f.topics {
		if !f.from.Has(position.TopicID(t.Name, found[t.Name].ID)) {
			return f.lost("topic "+t.Name, "it has been deleted and made again, so changes are missing")
		}
		t.grow(found[t.Name].Partitions, f.from)
	}
	f.surveyedAt = time.Now()
	return nil
}

// request sends a fetch to each broker that has none and leads a partition that may be read.
func (f *follower) request(ctx context.Context) error {
	fetches := map[*sarama.Broker]*fetch{}
	for _, t := range f.topics {
		for _, p := range t.partitions {
			if p.asked || p.next >= t.barrier(p) {
				continue
			}
			leader, err := f.fetcher.Leader(t.Name, p.number)
			if err != nil {
				return err
			}
			if f.busy[leader] {
				continue
			}
			if fetches[leader] == nil {
				fetches[leader] = &fetch{broker: leader, bytes: max(leastFetch, f.bytes[leader])}
			}
			fetches[leader].partitions = append(fetches[leader].partitions, p)
		}
	}
	for leader, sent := range fetches {
		f.busy[leader] = true
		for _, p := range sent.partitions {
			p.asked = true
		}
		request := sent.request()
		f.requests.Go(func() {
			if sent.reply, sent.err = leader.Fetch(request); sent.err == nil {
				sent.err = kafkaconn.Code(sarama.KError(sent.reply.ErrorCode))
			}
			select {
			case f.replies <- sent:
			case <-ctx.Done():
			}
		})
	}
	return nil
}

// take decodes a reply. A revision is written before the records that follow it, so
// one that the state lacks after the reply has come is later than all of the reply.
func (f *follower) take(ctx context.Context, got *fetch) error {
	if f.busy[got.broker] = false; got.err != nil {
		return f.wrap(got.err)
	}
	if err := f.refresh(ctx); err != nil {
		return err
	}
	var refusal error
	held := 0
	for _, p := range got.partitions {
		p.asked = false
		switch block := got.reply.GetBlock(p.topic.Name, p.number); {
		case block == nil: // The reply was full without it.
		case block.Err == sarama.ErrOffsetOutOfRange:
			return f.outOfRange(p)
		case block.Err != sarama.ErrNoError:
			refusal = block.Err
		default:
			held += sizeOf(block)
			if err := f.decode(ctx, p, block); err != nil {
				return f.explain(p, err)
			}
		}
	}
	f.bytes[got.broker] = nextBytes(got.bytes, held, fetchBudget/len(f.busy))
	return f.followMove(ctx, refusal)
}
