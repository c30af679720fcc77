package demo

import (
	"context"
	"time"

	"syncer/internal/orders"
)

// stepOrders is how many orders are taken after each step.
const stepOrders = 150

// verbs runs some of syncer's verbs on the pipeline, each with its flags.
func (d *demo) verbs(ctx context.Context, lines ...[]string) error {
	for _, line := range lines {
		if err := d.show(d.node.Command(ctx, append([]string{line[0], orders.Pipeline}, line[1:]...)...)); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) prove(ctx context.Context) error {
	d.front.open(ctx)
	d.say("The service opens again, and stays open to the end.")
	return d.verbs(ctx, []string{"arm"}, []string{"verify"}, []string{"verify"}, []string{"switch", "--to", "new", "--dry-run"})
}

func (d *demo) moveReads(ctx context.Context) error {
	for range 2 {
		if err := d.verbs(ctx, []string{"reads", "next"}); err != nil {
			return err
		}
		if err := d.front.crowd.Await(ctx, 2*stepOrders); err != nil {
			return err
		}
	}
	return d.verbs(ctx, []string{"reads"})
}

func (d *demo) cutOver(ctx context.Context) error { return d.switchTo(ctx, "new") }

func (d *demo) rollBack(ctx context.Context) error { return d.switchTo(ctx, "old") }

func (d *demo) switchTo(ctx context.Context, store string) error {
	crowd := d.front.crowd
	crowd.Requests()
	if err := d.verbs(ctx, []string{"switch", "--to", store}); err != nil {
		return err
	}
	if err := crowd.Await(ctx, stepOrders); err != nil {
		return err
	}
	_, slowest := crowd.Requests()
	d.say("The service has taken %d more orders, all on %s. The slowest request took %s.", stepOrders, store, slowest.Round(time.Millisecond))
	return nil
}

func (d *demo) audit(ctx context.Context) error {
	if err := d.auditCustomers(ctx); err != nil {
		return err
	}
	if err := d.verbs(ctx, []string{"verify"}); err != nil {
		return err
	}
	return d.compareRows(ctx)
}
