package outbox

import (
	"slices"
	"testing"
)

func TestEveryFormatGivesTheMessageAndNoDeleteDoes(t *testing.T) {
	const row = `{"id":9007199254740993,"user_id":7,"kind":"paid","payload":"{}"}`
	const canal = `"data":[{"id":"9007199254740993","user_id":"7","kind":"paid","payload":"{}"}]`
	one := []Message{{9007199254740993, "paid", "{}"}}
	for value, want := range map[string][]Message{
		`{"before":null,"after":` + row + `,"op":"c"}`:                 one,
		`{"schema":{"type":"struct"},"payload":{"after":` + row + `}}`: one,
		`{"id":0,"type":"INSERT",` + canal + `}`:                       one,
		`{"before":` + row + `,"after":null,"op":"d"}`:                 nil,
		`{"type":"DELETE",` + canal + `}`:                              nil,
		``:                                                             nil,
	} {
		if got, err := Decode([]byte(value)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %v, %v", value, got, err)
		}
	}
	for _, value := range []string{`[`, `{"after":{"kind":"paid"}}`} {
		if got, err := Decode([]byte(value)); err == nil {
			t.Errorf("%s: %v", value, got)
		}
	}
}
