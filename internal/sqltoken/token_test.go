package sqltoken

import (
	"slices"
	"testing"
)

func texts(tokens Tokens) []string {
	var all []string
	for _, t := range tokens {
		all = append(all, []string{Word: "", Name: "name:", String: "string:", Symbol: ""}[t.Kind]+t.Text)
	}
	return all
}

var splits = []struct {
	sql  string
	mode Mode
	want []string
}{
	{"a.`b``c`,é$1", 0, []string{"a", ".", "name:b`c", ",", "é$1"}},
	{`'it''s \' \n' "x"`, 0, []string{"string:it's ' \n", "string:x"}},
	{`'c:\' "x\"`, ANSIQuotes | NoBackslashEscapes, []string{`string:c:\`, `name:x\`}},
	{"a -- b\nc # d\ne /* f ' */ g /*/ h */ 1--2", 0, []string{"a", "c", "e", "g", "1", "-", "-", "2"}},
	{"/*!50100 a*/ /*!b */ /*!100000 c */ /* 99999 d */ /*!80000e*/", 0, []string{"a", "b", "c", "e"}},
	{"'/* a */' 'open", 0, []string{"string:/* a */", "string:open"}},
}

func TestSplit(t *testing.T) {
	for _, c := range splits {
		if got := texts(Split(c.sql, c.mode)); !slices.Equal(got, c.want) {
			t.Errorf("Split(%q) = %q, want %q", c.sql, got, c.want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, c := range splits {
		f.Add(c.sql, uint64(c.mode))
	}
	f.Fuzz(func(t *testing.T, sql string, mode uint64) {
		tokens, end := Split(sql, Mode(mode)), 0
		for _, token := range tokens {
			if token.Start < end || token.End <= token.Start {
				t.Fatalf("token %+v overlaps the one before", token)
			}
			end = token.End
			if alone := Split(sql[token.Start:token.End], Mode(mode)); !slices.Equal(texts(alone), texts(Tokens{token})) {
				t.Fatalf("token %+v reads as %+v by itself", token, alone)
			}
		}
		if name := Split(Quote(sql), Mode(mode)); len(name) != 1 || name[0].Text != sql {
			t.Fatalf("the quoted name %q reads as %+v", sql, name)
		}
	})
}
