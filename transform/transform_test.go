package transform

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"syncer/change"
)

// sample has a column of each kind; the key is id.
func sample() (*change.Table, change.Row) {
	table, row := &change.Table{Name: "t", Key: []int{0}}, change.Row(nil)
	add := func(c change.Column, v change.Value) { table.Columns, row = append(table.Columns, c), row.Append(v) }
	add(change.Column{Name: "id", Kind: change.Int}, []byte("7"))
	add(change.Column{Name: "huge", Kind: change.Uint}, []byte("18446744073709551615"))
	add(change.Column{Name: "amount", Kind: change.Decimal}, []byte("19.90"))
	add(change.Column{Name: "ratio", Kind: change.Double}, []byte("1e-01"))
	add(change.Column{Name: "none", Kind: change.Int}, nil)
	add(change.Column{Name: "full name", Kind: change.Text, Charset: "latin1"}, []byte("Ren\xe9e"))
	add(change.Column{Name: "note", Kind: change.Text, Charset: "utf8mb4"}, []byte("secret 订单"))
	add(change.Column{Name: "broken", Kind: change.Text, Charset: "gbk"}, []byte("secret\x81"))
	add(change.Column{Name: "status", Kind: change.Enum, Labels: []string{"new", "paid"}}, []byte("2"))
	add(change.Column{Name: "tags", Kind: change.Set, Labels: []string{"a", "b", "c"}}, []byte("5"))
	add(change.Column{Name: "at", Kind: change.DateTime}, []byte("2026-03-04 05:06:07.250"))
	add(change.Column{Name: "date", Kind: change.Date}, []byte("2026-03-04"))
	add(change.Column{Name: "raw", Kind: change.Binary}, []byte("\x00\xff"))
	add(change.Column{Name: "doc", Kind: change.JSON}, []byte("[1.50]\x00types"))
	return table, row
}

func bind(s Spec, in *change.Table) (*Plan, error) {
	t, problems := New(s)
	if problems != nil {
		return nil, (*findings)(&problems).err()
	}
	return t.Bind(in)
}

// compute gives the value of an expression on the sample row.
func compute(sqlType, expression string) (change.Value, error) {
	in, row := sample()
	plan, err := bind(Spec{Columns: []string{"id"}, Compute: []Compute{{"c", sqlType, expression}}}, in)
	if err != nil {
		return nil, err
	}
	out, keep, err := plan.Apply(nil, row)
	if !keep {
		return nil, errors.Join(err, errors.New("not kept"))
	}
	return out.Value(1), nil
}

func TestComputedValues(t *testing.T) {
	for _, c := range [][3]string{
		{"BIGINT", "amount * 100", "1990"},
		{"DECIMAL(30,3)", "huge + 1", "18446744073709551616.000"},
		{"BIGINT UNSIGNED", "9223372036854775807 + 1", "9223372036854775808"},
		{"DECIMAL(30)", "-9223372036854775807 - 2", "-9223372036854775809"},
		{"DECIMAL(30,25)", `"é" == "é" ? 0.123_4567890123456789012345 : 0`, "0.1234567890123456789012345"},
		{"DECIMAL(4,2)", "round(-0.001, 2)", "0.00"},
		{"DECIMAL(2,2)", "round(2 / 3, 2)", "0.67"},
		{"int(11)", "1 / 3 * 3", "1"},
		{"TINYINT", "-7 % 4", "-3"},
		{"DOUBLE", "ratio * 3", "3e-01"},
		{"BOOLEAN", "0.1 + 0.2 == 0.3 and ratio == 0.1", "1"},
		{"VARCHAR(5)", `upper($env["full name"])`, "RENÉE"},
		{"VARCHAR(2)", "substr(NOTE, 7, 9)", "订单"},
		{"CHAR(2)", `"a    "`, "a"},
		{"VARCHAR(9) NOT NULL", `""`, ""},
		{"TEXT", `status + "/" + tags + doc + string(amount)`, "paid/a,c[1.50]19.9"},
		{"TEXT", `note | replace("secret", "") | trim()`, "订单"},
		{"BINARY(4)", "raw", "\x00\xff\x00\x00"},
		{"BLOB", "hex(raw)", "00FF"},
		{"DATETIME(6)", "at", "2026-03-04 05:06:07.250000"},
		{"DATETIME(2)", "at", "2026-03-04 05:06:07.25"},
		{"DATETIME", "date", "2026-03-04 00:00:00"},
		{"DATE", `id > 9 ? date : "2000-01-01"`, "2000-01-01"},
		{"DATE", `datetime("2024-02-29")`, "2024-02-29"},
		{"INT", "year(at) * 100 + month(at)", "202603"},
		{"INT", `number("0012") + (none ?? 1)`, "13"},
		{"INT", "if none > 0 { 1 } else { 2 }", "2"},
	} {
		if got, err := compute(c[0], c[1]); err != nil || got == nil || string(got) != c[2] {
			t.Errorf("%s as %s = %q, %v; want %q", c[1], c[0], got, err, c[2])
		}
	}
}

func TestFilterKeepsOnlyWhatIsTrue(t *testing.T) {
	for want, conditions := range map[string][]string{
		"1": {
			"none == nil", "nil != id", "none > 0 or true", `status in ["new", "paid"]`, "id not in [1, 2]", "id in [none, 7]", "1 < id < 9",
			`date == "2026-03-04 00:00:00"`, `at > date`, `(date ?? "2000-01-01") < at`, `note matches "^s.*单$"`, `note startsWith "sec"`,
			`raw == b"\x00\xff"`, "huge == 18446744073709551615.0", `id == 7 or broken == ""`,
		},
		"0": {"id == nil", "none > 0 and false", `status == "PAID"`, `date > "2026-03-04"`, `note not contains "订"`, "id in []", "id != 7 and 1 / 0 > 1"},
		"":  {"none == none", "none != 1", "not (none == 1)", "none > 0 and true", "none > 0 or false", "none in [1]", "id not in [none]", "abs(none + 1) > 0"},
	} {
		for _, condition := range conditions {
			if got, err := compute("BOOL", condition); err != nil || string(got) != want {
				t.Errorf("%s = %q, %v; want %q", condition, got, err, want)
			}
			in, row := sample()
			plan, err := bind(Spec{Filter: condition}, in)
			if err != nil {
				t.Fatal(err)
			}
			if _, keep, err := plan.Apply(nil, row); err != nil || keep != (want == "1") {
				t.Errorf("filter %s: keep = %t, %v", condition, keep, err)
			}
		}
	}
}

func TestWhatDoesNotFitIsAnErrorThatQuotesNoValue(t *testing.T) {
	for _, c := range [][3]string{
		{"BIGINT", "huge", "out of range"}, {"BIGINT UNSIGNED", "huge + 1", "out of range"}, {"INT UNSIGNED", "-1", "out of range"},
		{"TINYINT", "128", "out of range"}, {"DECIMAL(3,2)", "amount", "out of range"}, {"DOUBLE", "1e308 * 10", "out of range"},
		{"INT", "amount", "needs round()"}, {"DECIMAL(65,30)", "1 / 3", "needs round()"}, {"TEXT", "string(1 / 3)", "needs round()"},
		{"VARCHAR(8)", "note", "too long"}, {"VARBINARY(12)", "note", "too long"},
		{"DATE", "at", "more precise"}, {"DATETIME(1)", "at", "more precise"}, {"DATE", `datetime("2026-02-29")`, "not a date"},
		{"INT NOT NULL", "none", "is NULL"}, {"INT", "id / 0", "division by zero"}, {"INT", "id % 0", "division by zero"},
		{"INT", "number(note)", "not a number"}, {"TEXT", "broken", "converted from gbk"},
		{"INT", "round(id, 31)", "0 to 30"}, {"TEXT", "substr(note, -1, 1)", "not negative"},
	} {
		_, err := compute(c[0], c[1])
		got := fmt.Sprint(err)
		if !strings.Contains(got, c[2]) || !strings.Contains(got, "table t, row id=7, computed column c") || strings.Contains(got, "secret") || strings.Contains(got, "19.9") {
			t.Errorf("%s as %s: got %v, want %q", c[1], c[0], err, c[2])
		}
	}
}

func TestRefusedBeforeAnyRow(t *testing.T) {
	column := func(sqlType, expression string) Spec { return Spec{Compute: []Compute{{"c", sqlType, expression}}} }
	for want, s := range map[string]Spec{
		"filter: now() gives another result": {Filter: "at < now()"},
		"expressions are not SQL":            {Filter: "status = 'paid' AND id > 1"},
		"write nil":                          {Filter: "none == NULL"},
		"with .0":                            {Filter: "huge == 18446744073709551615"},
		`no column amont; fix: did you mean "amou`: {Filter: "amont > 1"},
		"== mixes a number with text":              {Filter: "status == 2"},
		"gives a number, not a condition":          {Filter: "id"},
		"and needs a condition":                    {Filter: "id and true"},
		`"4/3/2026" is not a date`:                 {Filter: `at > "4/3/2026"`},
		"> nil is never true":                      {Filter: "id > nil"},
		"other than nil":                           {Filter: "id in [1, nil]"},
		"** cannot be used":                        {Filter: "id ** 2 > 1"},
		"doc.a cannot be used":                     {Filter: "doc.a == 1"},
		"RE2":                                      {Filter: `note matches "("`},
		`did you mean "lower"`:                     column("TEXT", "LOWER(note)"),
		"lower cannot take (a number)":             column("TEXT", "lower(id)"),
		"gives text, but int holds a number":       column("INT", "note"),
		`did you mean "varchar"`:                   column("VARCHR(3)", "note"),
		"varchar needs a size":                     column("VARCHAR", "note"),
		"at most 2 places":                         column("DECIMAL(2,3)", "id"),
		"that date does not take":                  column("DATE(3)", "date"),
		"is not a type":                            column("INT, ADD x INT", "id"),
		"key column id is left out":                {Drop: []string{"ID"}, Compute: []Compute{{"id", "INT", "1"}}},
		"drop: the source has no column notes":     {Drop: []string{"notes"}},
		"both columns and drop":                    {Columns: []string{"id"}, Drop: []string{"note"}},
		"columns.1: the column ID is listed twice": {Columns: []string{"id", "ID"}},
		"renamed but not kept":                     {Columns: []string{"id"}, Rename: []Rename{{"note", "memo"}}},
		"two columns would be named Status":        {Rename: []Rename{{"tags", "Status"}}},
		"cannot be a column name":                  {Rename: []Rename{{"note", strings.Repeat("n", 65)}}},
	} {
		in, _ := sample()
		if _, err := bind(s, in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUntouchedColumnsPassAsBytes(t *testing.T) {
	in, row := sample()
	plan, err := bind(Spec{
		Columns: []string{"broken", "ID", "none", "doc"},
		Rename:  []Rename{{"id", "broken"}, {"broken", "id"}},
		Filter:  `status == "paid" and id % 7 == 0`,
		Compute: []Compute{{"bucket", "INT", "id % 4"}},
	}, in)
	if err != nil {
		t.Fatal(err)
	}
	if c := plan.Table.Columns; c[0].Name != "id" || c[0].Charset != "gbk" || c[1].Name != "broken" || fmt.Sprint(plan.Table.Key) != "[1]" {
		t.Errorf("shape: %+v", plan.Table)
	}
	out, _, err := plan.Apply(change.Row("before"), row)
	want := change.NewRow([]byte("secret\x81"), []byte("7"), nil, []byte("[1.50]\x00types"), []byte("3"))
	if err != nil || string(out) != "before"+string(want) {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
	if n := testing.AllocsPerRun(10, func() { out, _, _ = plan.Apply(out[:0], row) }); n != 0 {
		t.Errorf("integers and labels cost %v allocations a row", n)
	}
}

func TestFingerprint(t *testing.T) {
	of := func(s Spec) string {
		transform, problems := New(s)
		if problems != nil {
			t.Fatal(problems)
		}
		return transform.Fingerprint()
	}
	const stored = "6c53c4571b6a2828c12800568ab1d02d" // Targets hold this: a release that changes it refuses them all.
	for _, s := range []Spec{
		{Drop: []string{"a", "b"}, Filter: `c == "1"`, Compute: []Compute{{"d", "INT", "a+1"}}},
		{Drop: []string{"B", "a"}, Filter: `c=='1' // why`, Compute: []Compute{{"d", "integer", "a + 1"}}},
	} {
		if got := of(s); got != stored {
			t.Errorf("%+v: got %s, want %s", s, got, stored)
		}
	}
	seen := map[string]bool{}
	for _, s := range []Spec{
		{}, {Filter: `c == "1"`}, {Filter: "c == 1"}, {Drop: []string{"a"}}, {Columns: []string{"a", "b"}}, {Columns: []string{"b", "a"}},
		{Rename: []Rename{{"a", "b"}}}, {Compute: []Compute{{"d", "INT", "a"}}}, {Compute: []Compute{{"d", "INT NOT NULL", "a"}}},
	} {
		if seen[of(s)] {
			t.Errorf("%+v has the fingerprint of another transform", s)
		}
		seen[of(s)] = true
	}
}

func FuzzExpression(f *testing.F) {
	f.Add("DECIMAL(10,2)", "round(amount / id, 2) % 1.5e0")
	f.Add("DATETIME(3)", `none in [1, id] or not (at > "2020-01-01") ? max(at, date) : nil ?? date(at)`)
	f.Add("VARCHAR(9) NOT NULL", `substr($env["full name"] + string(nil + nil), 0, len(raw)) matches "a" ? tags : hex(doc)`)
	f.Fuzz(func(t *testing.T, sqlType, expression string) {
		if _, err := compute(sqlType, expression); err != nil && !strings.Contains(err.Error(), "; fix: ") {
			t.Errorf("no fix: %v", err)
		}
	})
}

func BenchmarkApply(b *testing.B) {
	for name, s := range map[string]Spec{
		"drop":    {Drop: []string{"note"}},
		"filter":  {Filter: `status == "paid" and id > 0`},
		"decimal": {Compute: []Compute{{"c", "DECIMAL(12,2)", "round(amount * 1.19, 2)"}}},
	} {
		b.Run(name, func(b *testing.B) {
			in, row := sample()
			plan, err := bind(s, in)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for out := change.Row(nil); b.Loop(); {
				out, _, _ = plan.Apply(out[:0], row)
			}
		})
	}
}
