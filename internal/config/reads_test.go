package config

import (
	"slices"
	"strings"
	"testing"
	"time"

	"syncer/reads"
)

func TestLadderRisesToAHundred(t *testing.T) {
	parse := func(ladder string) (*File, error) {
		return Parse("f.yaml", []byte(`{stores: {a: {mysql: ["u@tcp(h)/a"]}, b: {mysql: ["u@tcp(h)/b"]}},
  pipelines: {p: {from: a, to: b, tables: [t], reads: {ladder: `+ladder+`}}}}`))
	}
	f, err := parse("{5%: 1m, 100: 0s}")
	if err != nil || !slices.Equal(f.Pipelines[0].Reads.Ladder, []reads.Step{{Percent: 5, Hold: time.Minute}, {Percent: 100}}) {
		t.Fatalf("%+v, %v", f, err)
	}
	for ladder, phrase := range map[string]string{
		"{1: 1m, 50: 1m}": "end at 100", "{50: 1m, 10: 1m, 100: 1m}": "next step", "{0.5: 1m, 100: 1m}": "next step",
		"{100: soon}": "duration", "{}": "nothing is listed", "[1, 100]": "a map",
	} {
		if _, err := parse(ladder); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s: %v", ladder, err)
		}
	}
}
