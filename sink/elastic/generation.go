package elastic

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"syncer/internal/fault"
)

// Every copy of a table fills an index of its own, a generation, which is named by
// the epoch in which the copy began. Rows go through a second alias of it, since a
// write to a missing alias is refused where one to a missing index would create it.
const (
	infix       = "-syncer-"
	writeSuffix = "-w"
)

var generationForm = regexp.MustCompile(`^(.+)` + infix + `(\d+)-[0-9a-f]{6}(` + writeSuffix + `)?$`)

// name has the identity in it because epochs begin again if every record of them is lost.
func (s *Sink) name(alias string, epoch uint64) string {
	identity := sha256.Sum256([]byte(s.owner.Identity))
	return fmt.Sprintf("%s%s%d-%x", alias, infix, epoch, identity[:3])
}

// generation is an index that some copy of a table has made.
type generation struct {
	name  string
	epoch uint64
	live  bool // the table's alias leads to it
	key   string
	maps  map[string]struct{} // the names of its fields
}

// meta is what a generation's mapping says of its origin.
type meta struct {
	Pipeline string `json:"syncer_pipeline"`
	Key      string `json:"syncer_key"` // document.KeyPrint
}

// generations lists those of an alias. It fails if the name leads to any other index.
func (s *Sink) generations(ctx context.Context, alias string) ([]generation, error) {
	var indexes map[string]struct {
		Aliases  map[string]struct{} `json:"aliases"`
		Mappings struct {
			Meta       meta                `json:"_meta"`
			Properties map[string]struct{} `json:"properties"`
		} `json:"mappings"`
	}
	request := esapi.IndicesGetRequest{Index: []string{alias, alias + infix + "*"}, IgnoreUnavailable: new(true), ExpandWildcards: "open,closed"}
	if err := s.client.Do(ctx, request, &indexes); err != nil {
		return nil, err
	}
	var found []generation
	for name, index := range indexes {
		_, live := index.Aliases[alias]
		parts := generationForm.FindStringSubmatch(name)
		switch {
		case parts != nil && parts[1] == alias:
			epoch, _ := strconv.ParseUint(parts[2], 10, 64)
			found = append(found, generation{name, epoch, live, index.Mappings.Meta.Key, index.Mappings.Properties})
		case live || name == alias:
			return nil, fault.Problem{Where: "index " + alias, What: fmt.Sprintf("the name %s is taken by index %s, which syncer did not make", alias, name),
				Fix: "choose another name with the store's index key, or delete that index or its alias"}
		}
	}
	return found, nil
}

// ownGenerations is generations for a caller that will delete some. It confirms the claim
// after listing them, so the list has none that a later leader made.
func (s *Sink) ownGenerations(ctx context.Context, alias string) ([]generation, error) {
	found, err := s.generations(ctx, alias)
	if err != nil {
		return nil, err
	}
	return found, s.confirm(ctx)
}

// superseded reports whether a generation is no use beside the one of that epoch.
// Invariant: an old leader finds none that a later one has made to be so.
func (s *Sink) superseded(g generation, alias string, epoch uint64) bool {
	return g.name != s.name(alias, epoch) && (g.epoch <= s.owner.Epoch || g.name != s.name(alias, g.epoch))
}

// Existing lists the aliases that have an index.
func (s *Sink) Existing(ctx context.Context) (map[string]bool, error) {
	existing := map[string]bool{}
	for _, index := range s.cfg.Indexes {
		found, err := s.generations(ctx, index.Alias)
		if err != nil {
			return nil, err
		}
		existing[index.Alias] = len(found) > 0
	}
	return existing, nil
}

// target is where a table's rows go.
type target struct {
	epoch uint64
	index string
	// searched is the index that applications still see, while another is being filled.
	// It gets the rows too, as far as it will take them.
	searched string
}

func (s *Sink) target(alias string) target {
	s.routing.RLock()
	defer s.routing.RUnlock()
	return s.targets[alias]
}

func (s *Sink) setTarget(alias string, t target) {
	s.routing.Lock()
	defer s.routing.Unlock()
	s.targets[alias] = t
}
