package kafkastate

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"syncer/sink"
)

// claims is who writes which topic.
type claims struct {
	owners map[string]sink.Owner // by topic
	stored map[string]tenure     // by key, those that are not erased
}

// tenure is as much of a claim as tells whether another outdates it.
type tenure struct{ topics, epoch uint64 }

func (c *Claim) tenure() tenure {
	return tenure{xxhash.Sum64String(strings.Join(slices.Sorted(slices.Values(c.Topics)), " ")), c.Epoch}
}

func newClaims() claims { return claims{map[string]sink.Owner{}, map[string]tenure{}} }

func (c claims) add(key string, claim *Claim) {
	c.stored[key] = claim.tenure()
	for _, topic := range claim.Topics {
		if claim.Epoch > c.owners[topic].Epoch {
			c.owners[topic] = sink.Owner{Identity: claim.Identity, Epoch: claim.Epoch}
		}
	}
}

// Owner returns the highest claim on any of the topics, or zero.
func (s *State) Owner(topics []string) (highest sink.Owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		if owner := s.claims.owners[topic]; owner.Epoch > highest.Epoch {
			highest = owner
		}
	}
	return highest
}

// Outdated returns the keys of the lower claims on the very same topics. Once the given
// claim is written, erasing those changes no Owner.
func (s *State) Outdated(by *Claim) (keys []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	later := by.tenure()
	for key, t := range s.claims.stored {
		if t.topics == later.topics && t.epoch < later.epoch {
			keys = append(keys, key)
		}
	}
	return keys
}
