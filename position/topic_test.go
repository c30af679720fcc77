package position

import "testing"

func TestAPositionInTopics(t *testing.T) {
	var set Set
	set.Add(GTID{Partition("shop.orders", 3), 500})
	set.Add(GTID{Partition("shop.orders", 0), 0})
	set.Add(GTID{Stamps("shop.orders", 3), 1 << 41})
	set.Add(GTID{Revisions("shop.orders2"), 2})
	set.Add(TopicID("shop.orders", "a-_B"))
	const want = "shop.orders/3:1-500,shop.orders/3/stamp:1-2199023255552,shop.orders/id=a-_B:1,shop.orders2/revision:1-2"
	back, err := Parse(set.String())
	if err != nil || back.String() != want {
		t.Fatalf("%s reads back as %s: %v", set, back, err)
	}
	if orders := back.OfTopic("shop.orders"); orders.Count() != 501 || orders.Last(Partition("shop.orders", 3)) != 500 {
		t.Errorf("%s counts %d", orders, orders.Count())
	}
	var g GTID
	if err := g.UnmarshalText([]byte("shop.orders/revision:7")); err != nil || g != (GTID{Revisions("shop.orders"), 7}) {
		t.Errorf("read %v: %v", g, err)
	}
}
