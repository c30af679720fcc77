package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"syncer/verify"
)

func parseVerify(block string) (*File, error) {
	return Parse("test.yaml", []byte(`
stores: {old: {mysql: "u@tcp(127.0.0.1:1)/a"}, new: {mysql: "u@tcp(127.0.0.1:1)/b"}}
pipelines: {move: {from: old, to: new, tables: [orders], verify: {`+block+`}}}`))
}

func TestVerifyBlock(t *testing.T) {
	file, err := parseVerify("full_every: 0s, recent_within: 1m, sample_percent: 1%, repair: false, money: {orders: {amount: 0.50}}")
	if err != nil {
		t.Fatal(err)
	}
	want := verify.DefaultPolicy()
	want.FullEvery, want.RecentWithin, want.SamplePercent, want.Repair = 0, time.Minute, 1, false
	want.Money = map[string]map[string]string{"orders": {"amount": "0.50"}}
	if got := file.Pipelines[0].Verify; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	for block, want := range map[string]string{
		"money: {order: {amount: 1}}":   `"orders"`,
		"money: {orders: {amount: -1}}": "plain digits",
		"money: {orders: [amount]}":     "must be a map",
		"sample_percent: NaN":           "a percentage",
		"max_percent: 101":              "a percentage",
		"strikes: 0":                    "at least 1",
		"ful_every: 1h":                 "full_every",
	} {
		if _, err := parseVerify(block); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", block, err)
		}
	}
}
