package preflight

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"syncer/internal/config"
	"syncer/internal/fault"
	"syncer/internal/kafkaconn"
	"syncer/internal/kafkarecord"
	"syncer/internal/kafkastate"
	"syncer/internal/mysqlconn"
	"syncer/schema"
)

// clusters gives what was seen of each Kafka store that a pipeline writes.
type clusters map[*config.Store]*cluster

type cluster struct {
	err     error // why the rest is missing, if it is
	brokers int
	topics  map[string]topic // those that exist
}

type topic struct {
	kafkaconn.Topic
	settings map[string]string // empty if the account may not read them
	begun    bool
}

func gatherKafka(ctx context.Context, file *config.File) clusters {
	found := clusters{}
	for _, p := range file.Pipelines {
		if p.To.Kafka != nil && found[p.To] == nil {
			c := &cluster{topics: map[string]topic{}}
			c.err, found[p.To] = c.read(ctx, p.To), c
		}
	}
	return found
}

func (c *cluster) read(ctx context.Context, store *config.Store) error {
	client, err := kafkaconn.Dial(ctx, store.Kafka.Cluster)
	if err != nil {
		return err
	}
	defer client.HangUp()
	names := []string{store.Kafka.StateTopic}
	for _, table := range store.Tables() {
		names = append(names, store.Topic(table))
	}
	existing, err := client.Topics(names...)
	if err != nil {
		return err
	}
	metadata, err := client.Metadata(names...)
	if err != nil {
		return err
	}
	c.brokers = len(metadata.Brokers)
	state := kafkastate.New(client, store.Kafka.StateTopic)
	if err := state.Refresh(ctx); err != nil {
		return err
	}
	for name, found := range existing {
		settings, err := client.Settings(name)
		if fault.IsTransient(err) {
			return err
		}
		last, ok := state.Latest(name)
		c.topics[name] = topic{found, settings, ok && last.TopicID == found.ID}
	}
	return nil
}

// mayHaveBegun is leniency's question, for a Kafka target.
func (c *cluster) mayHaveBegun(f flow) bool {
	return c != nil && (fault.IsTransient(c.err) || c.topics[f.pipeline.To.Topic(f.table.Name)].begun)
}

// targetTopic judges where a flow publishes, if it does. Want is as in targetTables.
func (j *judgement) targetTopic(f flow, want *schema.Table) {
	store := f.pipeline.To
	c := j.clusters[store]
	if c == nil {
		return
	}
	key := store.Kafka.Keys[f.table.Name]
	if want != nil {
		def := kafkarecord.Definition{Table: want, Shape: want.Shape(f.table.Name)}
		if _, err := kafkarecord.NewEncoder(def, store.Kafka.Format, kafkarecord.Naming{KeyColumn: key}); err != nil {
			j.about(j.leniency(f), "pipeline "+f.pipeline.Name, "table", f.table.Name)(
				flaw{err.Error(), "correct the table's key in the layout of store " + store.Name + ", or its columns in the pipeline"})
		}
	}
	j.trials(f.pipeline)
	about := func(level severity) func(...flaw) {
		return j.about(level, scope(store), "cluster", store.Kafka.Cluster.String())
	}
	switch {
	case fault.IsTransient(c.err):
		about(unreachable)(flaw{c.err.Error(), "see that the brokers are up, that this machine can reach them, and whether they need tls or sasl"})
		return
	case c.err != nil:
		about(problem)(flawsOf(c.err, "correct the store's tls or sasl settings, or the account's ACLs")...)
		return
	}
	for _, name := range []string{store.Kafka.StateTopic, store.Topic(f.table.Name)} {
		if t, exists := c.topics[name]; exists {
			j.existingTopic(store, name, t, key)
		} else if wanted := store.Kafka.NewTopics.Replicas; wanted > c.brokers {
			about(problem)(flaw{fmt.Sprintf("new topics are to have %d replicas, and there are %d brokers", wanted, c.brokers), "lower replicas, or add brokers"})
		} else if wanted == 0 && c.brokers < 3 {
			about(warning)(flaw{fmt.Sprintf("with %d brokers, a topic that is created can lose acknowledged records with one of them", c.brokers),
				"use three brokers or more; replicas: 1 says that this is meant"})
		}
	}
}

func (j *judgement) existingTopic(store *config.Store, name string, t topic, key string) {
	policy, known := t.settings["cleanup.policy"]
	if !known {
		return
	}
	report := j.about(problem, scope(store), "topic", name)
	switch isState := name == store.Kafka.StateTopic; {
	case isState && policy != "compact":
		report(flaw{"its cleanup.policy is " + policy + ", so it would forget what records mean", "set cleanup.policy=compact, or name another with state_topic"})
	case !isState && key != "" && strings.Contains(policy, "compact"):
		report(flaw{"it is compacted, which keeps one row for each value of " + key, "set cleanup.policy=delete, or key it by the primary key"})
	}
	inSync, _ := strconv.Atoi(t.settings["min.insync.replicas"])
	if t.Replicas >= 3 && inSync < 2 || t.settings["unclean.leader.election.enable"] == "true" {
		j.about(warning, scope(store), "topic", name)(flaw{"it can lose acknowledged records with one broker",
			"set min.insync.replicas=2 and unclean.leader.election.enable=false"})
	}
}

// trials judges where a pipeline without a MySQL target tries what an ALTER TABLE does.
func (j *judgement) trials(p *config.Pipeline) {
	sites := j.facts[p.From]
	if len(sites) == 0 || !sites[0].server.known() || sites[0].server.may("CREATE TEMPORARY TABLES", place{database: sites[0].database}) {
		return
	}
	j.about(warning, scope(p.From), "database", sites[0].database)(flaw{"without a temporary table to try it on, every ALTER TABLE stops pipeline " + p.Name,
		"GRANT CREATE TEMPORARY TABLES ON " + mysqlconn.QuoteName(sites[0].database) + ".* TO " + sites[0].server.account})
}
