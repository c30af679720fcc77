package demo

import (
	"context"
	"fmt"
	"time"

	"syncer/internal/orders"
)

// The shop's stores, in its order.
const oldStore, newStore = 0, 1

const (
	shopPace   = 5 * time.Millisecond
	shopWrites = 500 // on each side in turn
)

// verbs runs some of syncer's verbs on the pipeline, each with its flags.
func (d *demo) verbs(ctx context.Context, lines ...[]string) error {
	for _, line := range lines {
		if err := d.show(d.node.Command(ctx, append([]string{line[0], orders.Pipeline}, line[1:]...)...)); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) prove(ctx context.Context) (err error) {
	if err := d.verbs(ctx, []string{"arm"}); err != nil {
		return err
	}
	layout := d.migration.Comparison()
	if d.shop, err = orders.OpenShop(ctx, [2]orders.Store{layout.Sources, layout.Shards}, shopPace, 0); err != nil {
		return err
	}
	d.say("A second application writes to whichever side takes it, and notes every acknowledgement.")
	return d.verbs(ctx, []string{"verify"}, []string{"verify"}, []string{"switch", "--to", "new", "--dry-run"})
}

func (d *demo) cutOver(ctx context.Context) error { return d.switchTo(ctx, "new", newStore) }

func (d *demo) rollBack(ctx context.Context) error { return d.switchTo(ctx, "old", oldStore) }

func (d *demo) switchTo(ctx context.Context, name string, store int) error {
	d.shop.Longest()
	if err := d.verbs(ctx, []string{"switch", "--to", name}); err != nil {
		return err
	}
	if err := d.shop.Await(ctx, store, shopWrites); err != nil {
		return err
	}
	d.say("The application has made %d more writes, all to %s. The slowest took %s.", shopWrites, name, d.shop.Longest().Round(time.Millisecond))
	return nil
}

func (d *demo) audit(ctx context.Context) error {
	if err := d.shop.Stop(); err != nil {
		return err
	}
	if err := d.verbs(ctx, []string{"verify"}); err != nil {
		return err
	}
	if err := d.shop.Audit(ctx, oldStore); err != nil {
		return fmt.Errorf("a write has gone astray: %w", err)
	}
	d.say("%d writes were acknowledged by old and %d by new. None is lost, and none was made twice.", d.shop.Written(oldStore), d.shop.Written(newStore))
	return d.compareRows(ctx)
}
