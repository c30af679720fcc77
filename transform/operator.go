package transform

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/expr-lang/expr/ast"

	"syncer/change"
	"syncer/internal/exprtree"
)

var not = []overload{{[]kind{boolKind}, boolKind, func(a []value) (value, error) { return boolValue(!a[0].isTrue()), nil }}}

var unaryOperators = map[string][]overload{
	"not": not,
	"!":   not,
	"-":   {numeric(number.negate)},
	"+":   {numeric(func(n number) number { return n })},
}

// binaryOperators give NULL if either side is NULL.
var binaryOperators = map[string][]overload{
	"+": {arithmetic(number.add), {[]kind{textKind, textKind}, textKind, func(a []value) (value, error) {
		return bytesValue(slices.Concat(a[0].bytes, a[1].bytes)), nil
	}}},
	"-":          {arithmetic(number.subtract)},
	"*":          {arithmetic(number.multiply)},
	"/":          {division(number.divide)},
	"%":          {division(number.remainder)},
	"contains":   {textTest(bytes.Contains)},
	"startsWith": {textTest(bytes.HasPrefix)},
	"endsWith":   {textTest(bytes.HasSuffix)},
}

func arithmetic(f func(a, b number) number) overload {
	return division(func(a, b number) (number, error) { return f(a, b), nil })
}

func division(f func(a, b number) (number, error)) overload {
	return overload{[]kind{numberKind, numberKind}, numberKind, func(a []value) (value, error) {
		n, err := f(a[0].number, a[1].number)
		return numberValue(n), err
	}}
}

func textTest(f func(text, part []byte) bool) overload {
	return overload{[]kind{textKind, textKind}, boolKind, func(a []value) (value, error) {
		return boolValue(f(a[0].bytes, a[1].bytes)), nil
	}}
}

func (c compiler) binary(n *ast.BinaryNode) (term, error) {
	switch n.Operator {
	case "and", "&&":
		return c.logic(n, false)
	case "or", "||":
		return c.logic(n, true)
	case "??":
		return c.coalesce(n)
	case "in":
		return c.member(n)
	case "matches":
		return c.match(n)
	}
	if holds := exprtree.Comparison(n.Operator); holds != nil {
		return c.compare(n, holds)
	}
	if overloads, ok := binaryOperators[n.Operator]; ok {
		return c.call(n.Operator, overloads, n.Left, n.Right)
	}
	return term{}, unsupported(n.Operator)
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

func (c compiler) compare(n *ast.BinaryNode, holds func(order int) bool) (term, error) {
	sides, k, err := c.compileAlike(n.Operator, n.Left, n.Right)
	if err != nil {
		return term{}, err
	}
	if !isNil(n.Left) && !isNil(n.Right) {
		order := ordering(k)
		return strict(boolKind, sides, func(a []value) (value, error) { return boolValue(holds(order(a[0], a[1]))), nil }), nil
	}
	if n.Operator != "==" && n.Operator != "!=" {
		return term{}, refuse(n.Operator+" nil is never true", "test for NULL with == nil or != nil")
	}
	tested, wantNull := sides[0], n.Operator == "=="
	if isNil(n.Left) {
		tested = sides[1]
	}
	return term{kind: boolKind, evaluate: func(row []change.Value) (value, error) {
		v, err := tested.evaluate(row)
		return boolValue(v.valid != wantNull), err
	}}, nil
}

// logic is SQL's three-valued "or" if decisive is true, and its "and" if false.
func (c compiler) logic(n *ast.BinaryNode, decisive bool) (term, error) {
	sides, err := c.conditions(n.Operator, n.Left, n.Right)
	return term{kind: boolKind, evaluate: func(row []change.Value) (value, error) {
		result := boolValue(!decisive)
		for _, side := range sides {
			v, err := side.evaluate(row)
			if err != nil || v.valid && v.isTrue() == decisive {
				return v, err
			}
			if !v.valid {
				result = value{}
			}
		}
		return result, nil
	}}, err
}

func (c compiler) conditions(operator string, nodes ...ast.Node) ([]term, error) {
	terms, err := c.compileAll(nodes...)
	for _, t := range terms {
		if !t.kind.fits(boolKind) {
			return nil, refuse(fmt.Sprintf("%s needs a condition, not %s", operator, t.kind), "compare it with something, as in active != 0")
		}
	}
	return terms, err
}

func (c compiler) coalesce(n *ast.BinaryNode) (term, error) {
	sides, k, err := c.compileAlike(n.Operator, n.Left, n.Right)
	return term{kind: k, evaluate: func(row []change.Value) (value, error) {
		if v, err := sides[0].evaluate(row); err != nil || v.valid {
			return v, err
		}
		return sides[1].evaluate(row)
	}}, err
}

func (c compiler) conditional(n *ast.ConditionalNode) (term, error) {
	condition, err := c.conditions("?:", n.Cond)
	if err != nil {
		return term{}, err
	}
	branches, k, err := c.compileAlike("?:", n.Exp1, n.Exp2)
	return term{kind: k, evaluate: func(row []change.Value) (value, error) {
		v, err := condition[0].evaluate(row)
		switch {
		case err != nil:
			return value{}, err
		case v.isTrue():
			return branches[0].evaluate(row)
		}
		return branches[1].evaluate(row)
	}}, err
}

func (c compiler) member(n *ast.BinaryNode) (term, error) {
	list, ok := n.Right.(*ast.ArrayNode)
	if !ok || slices.ContainsFunc(list.Nodes, isNil) {
		return term{}, refuse("in needs a list of values other than nil", `write it as in status in ["new", "paid"] or status == nil`)
	}
	terms, k, err := c.compileAlike(n.Operator, append([]ast.Node{n.Left}, list.Nodes...)...)
	order := ordering(k)
	return term{kind: boolKind, evaluate: func(row []change.Value) (value, error) {
		sought, err := terms[0].evaluate(row)
		if err != nil || !sought.valid {
			return value{}, err
		}
		result := boolValue(false)
		for _, t := range terms[1:] {
			switch v, err := t.evaluate(row); {
			case err != nil:
				return value{}, err
			case !v.valid:
				result = value{}
			case order(sought, v) == 0:
				return boolValue(true), nil
			}
		}
		return result, nil
	}}, err
}

func (c compiler) match(n *ast.BinaryNode) (term, error) {
	source, ok := n.Right.(*ast.StringNode)
	if !ok {
		return term{}, refuse("matches needs a quoted pattern", `write it as in code matches "^A[0-9]+$"`)
	}
	pattern, err := regexp.Compile(source.Value)
	if err != nil {
		return term{}, refuse(err.Error(), "write the pattern in RE2 syntax")
	}
	return c.call(n.Operator, []overload{textTest(func(text, _ []byte) bool { return pattern.Match(text) })}, n.Left, n.Right)
}
