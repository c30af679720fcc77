package transform

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"syncer/change"
	"syncer/internal/suggest"
)

// overload is a function or operator for arguments of certain kinds.
type overload struct {
	takes []kind
	gives kind
	apply func(arguments []value) (value, error) // no argument is NULL, and none may be modified
}

// impure lists what people reach for that would differ from one run to the next.
var impure = []string{"now", "today", "curdate", "sysdate", "current_timestamp", "unix_timestamp", "rand", "random", "uuid"}

func (c compiler) function(name string, arguments []ast.Node) (term, error) {
	if overloads, ok := functions[name]; ok {
		return c.call(name, overloads, arguments...)
	}
	if slices.Contains(impure, strings.ToLower(name)) {
		return term{}, refuse(name+"() gives another result each time, so the copy, the stream and a retry would disagree",
			"use a column of the row, or a fixed value")
	}
	return term{}, refuse("unknown function "+name, suggest.Fix(name, slices.Sorted(maps.Keys(functions))))
}

// call picks the overload that fits the arguments.
func (c compiler) call(name string, overloads []overload, nodes ...ast.Node) (term, error) {
	arguments, err := c.compileAll(nodes...)
	if err != nil {
		return term{}, err
	}
	given := make([]kind, len(arguments))
	for i, argument := range arguments {
		given[i] = argument.kind
	}
	var chosen term
	var offered []string
	for _, o := range overloads {
		offered = append(offered, describeKinds(o.takes))
		switch {
		case !slices.EqualFunc(given, o.takes, kind.fits):
		case chosen.evaluate == nil:
			chosen = strict(o.gives, arguments, o.apply)
		case chosen.kind != o.gives: // Only an argument of anyKind fits two overloads.
			chosen.kind = anyKind
		}
	}
	if chosen.evaluate == nil {
		return term{}, refuse(fmt.Sprintf("%s cannot take %s", name, describeKinds(given)),
			fmt.Sprintf("give it %s; string(), number() and datetime() convert", strings.Join(offered, " or ")))
	}
	return chosen, nil
}

func describeKinds(kinds []kind) string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.String()
	}
	return "(" + strings.ReplaceAll(strings.Join(names, ", "), anyKind.String(), "a value") + ")"
}

// strict is the term that applies a function, or is NULL if an argument is.
func strict(gives kind, arguments []term, apply func([]value) (value, error)) term {
	values := make([]value, len(arguments)) // Reused for every row: a Plan has one user at a time.
	return term{kind: gives, evaluate: func(row []change.Value) (value, error) {
		for i := range arguments {
			v, err := arguments[i].evaluate(row)
			if err != nil || !v.valid {
				return value{}, err
			}
			values[i] = v
		}
		return apply(values)
	}}
}
