package kafka

import (
	"errors"
	"fmt"

	"github.com/IBM/sarama"

	"syncer/internal/fault"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkarecord"
)

var errCompacted = errors.New("compaction has removed the record before it was read, so changes are missing")

func (s *Server) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("read from Kafka at %s: %w", s.cfg.Cluster, kafkaconn.Classify(err))
}

// lost is the error for changes that can no longer be read.
func (s *Server) lost(where, what string) error {
	return fault.Problem{Where: where, What: what,
		Fix: fmt.Sprintf("`syncer recopy %s` makes the target equal to the origin and goes on from the topic's end", s.cfg.Pipeline)}
}

// explain names the record at which decoding stopped.
func (s *Server) explain(p *partition, err error) error {
	switch problem, explained := errors.AsType[fault.Problem](err); {
	case fault.IsTransient(err):
		return err
	case explained:
		problem.Where = p.String() + ", " + problem.Where
		return problem
	case errors.Is(err, kafkaconn.ErrForeign), errors.Is(err, kafkarecord.ErrMalformed):
		return fault.Problem{Where: p.String(), What: err.Error(),
			Fix: fmt.Sprintf("keep other producers out of the topic; then `syncer recopy %s` copies from the origin and goes on after the record", s.cfg.Pipeline)}
	case errors.Is(err, errCompacted):
		return s.lost(p.String(), err.Error())
	}
	return fmt.Errorf("%s: %w", p, err)
}

func (s *Server) outOfRange(p *partition) error {
	oldest, err := s.client.Bound(p.topic.Name, p.number, sarama.OffsetOldest)
	switch {
	case err != nil:
		return err
	case oldest > p.next:
		return s.lost(p.String(), fmt.Sprintf("retention has removed the records up to offset %d before they were read", oldest-1))
	}
	return s.lost(p.String(), "the partition ends before records that are already applied; it was made again, or has lost them")
}
