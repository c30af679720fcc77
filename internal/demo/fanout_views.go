package demo

import (
	"context"
	"fmt"
)

// play returns the step that runs statements in the shop, and shows what sellers and staff then see.
func (d *fanOut) play(statements ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, statement := range statements {
			d.say("shop> %s", statement)
			if _, err := d.servers[0].Admin().ExecContext(ctx, "USE shop; "+statement); err != nil {
				return err
			}
		}
		d.say("$ syncer wait by-seller && syncer wait search")
		if err := d.catchUp(ctx); err != nil {
			return err
		}
		for _, seller := range []int{firstSeller, secondSeller} {
			if err := d.showList(ctx, seller); err != nil {
				return err
			}
		}
		return d.showSearch(ctx)
	}
}

func (d *fanOut) showList(ctx context.Context, seller int) error {
	table := d.sellers[seller%len(d.sellers)]
	var list string
	err := table.Server.Admin().QueryRowContext(ctx, `SELECT IFNULL(GROUP_CONCAT('  order ', id, ': buyer ', user_id, ', status ', status, ', ', amount
		ORDER BY id SEPARATOR '\n'), '  no orders') FROM `+table.String()+" WHERE seller_id = ?", seller).Scan(&list)
	d.say("Seller %d's list, from %s alone:\n%s", seller, table.Name, list)
	return err
}

func (d *fanOut) showSearch(ctx context.Context) error {
	var found struct {
		Hits struct {
			Hits []struct {
				Order struct {
					ID, Status int64
					Seller     int64 `json:"seller_id"`
					Address    string
				} `json:"_source"`
			}
		}
	}
	if err := d.search.Call(ctx, "GET", fmt.Sprintf("/%sorders/_search?q=address:%s&sort=id", d.prefix, street), "", &found); err != nil {
		return err
	}
	d.say("A search of all addresses for %q:", street)
	for _, hit := range found.Hits.Hits {
		d.say("  order %d: seller %d, status %d, %s", hit.Order.ID, hit.Order.Seller, hit.Order.Status, hit.Order.Address)
	}
	return nil
}
