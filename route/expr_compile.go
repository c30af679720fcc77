package route

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"syncer/change"
	"syncer/internal/charset"
	"syncer/internal/exprtree"
	"syncer/internal/fault"
)

const (
	maxVariables  = 16
	maxExprLength = 4 << 10
	bitsFix       = "operators on bits are functions, since languages rank them differently: bitand, bitor, bitxor, bitnot, bitshl, bitshr, bitushr"
)

// number computes as Java does with a long.
type number func(*scratch) int64

// term is a compiled part of an expression: a number, or the text of a column or of part of one.
type term struct {
	number number
	text   func(*scratch) []byte
	input  int    // the column behind text
	sliced bool   // text is only part of it
	form   string // the term in the fingerprint, so its spelling must never change
}

// compiler turns trees into closures that do not allocate. They compute as an
// application's router does, and so share only their syntax with a transform.
type compiler struct {
	inputs    []input
	variables []string
	problem   *fault.Problem // the first; compiling runs on with stand-ins
}

func (c *compiler) compileSource(source string) (term, *fault.Problem) {
	root, problem := exprtree.Parse(source, maxExprLength, func(string) string {
		if strings.ContainsAny(source, "&|~") || strings.Contains(source, "<<") || strings.Contains(source, ">>") {
			return bitsFix
		}
		return "write integer arithmetic over column names, as in user_id / 8 % 128"
	})
	if c.problem = problem; problem != nil {
		return literal(0), problem
	}
	t := c.compileNumber(root)
	return t, c.problem
}

func (c *compiler) refuse(what, fix string) term {
	if c.problem == nil {
		c.problem = &fault.Problem{What: what, Fix: fix}
	}
	return literal(0)
}

func (c *compiler) unsupported(what string) term {
	return c.refuse(fmt.Sprintf("%.80s cannot be used in a route", what), "use the operators and functions listed in docs/routing.md")
}

func literal(v int64) term {
	return term{number: func(*scratch) int64 { return v }, form: strconv.FormatInt(v, 10)}
}

func combine(name string, compute number, parts ...term) term {
	for _, part := range parts {
		name += " " + part.form
	}
	return term{number: compute, form: "(" + name + ")"}
}

func (c *compiler) compile(node ast.Node) term {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return literal(int64(n.Value))
	case *ast.IdentifierNode:
		for i, name := range slices.Backward(c.variables) {
			if name == n.Value {
				return term{number: func(s *scratch) int64 { return s.variables[i] }, form: fmt.Sprint("v", i)}
			}
		}
		return c.column(n.Value)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return c.call(n.Operator, &ast.IntegerNode{}, n.Node)
		}
	case *ast.BinaryNode:
		if n.Operator == "^" {
			return c.refuse("^ cannot be used in a route", bitsFix)
		}
		if _, known := binaries[n.Operator]; known {
			return c.call(n.Operator, n.Left, n.Right)
		}
	}
	if name, ok := exprtree.QuotedColumn(node); ok {
		return c.column(name)
	}
	if name, arguments, ok := exprtree.Call(node); ok {
		return c.call(name, arguments...)
	}
	return c.unsupported(node.String())
}

func (c *compiler) column(name string) term {
	i := slices.IndexFunc(c.inputs, func(in input) bool { return strings.EqualFold(in.column, name) })
	if i < 0 {
		i, c.inputs = len(c.inputs), append(c.inputs, input{column: name})
	}
	return term{text: func(s *scratch) []byte { return s.keys[i] }, input: i, form: fmt.Sprint("c", i)}
}

// require narrows the kinds that the column behind a term may have. It reports whether there is one.
func (c *compiler) require(t term, kinds []change.Kind, dated bool) bool {
	if t.text == nil {
		return false
	}
	if t.sliced {
		kinds, dated = textKinds, false
	}
	in := &c.inputs[t.input]
	if in.kinds != nil {
		if in.dated != dated {
			c.refuse(in.column+" is read both as a date and otherwise", "read it only through year, month, day and hour")
		}
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(k change.Kind) bool { return !slices.Contains(in.kinds, k) })
	}
	in.kinds, in.dated = kinds, dated
	return true
}

func (c *compiler) asNumber(t term) term {
	if !c.require(t, integerKinds, false) {
		return t
	}
	return term{form: t.form, number: func(s *scratch) int64 {
		v, err := parseBits(t.text(s), -math.MinInt64, math.MaxInt64, errOverLong)
		return s.check(int64(v), err)
	}}
}

func (c *compiler) compileNumber(node ast.Node) term { return c.asNumber(c.compile(node)) }

func (c *compiler) let(n *ast.VariableDeclaratorNode) term {
	value, i := c.compileNumber(n.Value), len(c.variables)
	if i == maxVariables {
		return c.refuse("the expression has too many variables", fmt.Sprintf("use at most %d", maxVariables))
	}
	c.variables = append(c.variables, n.Name)
	body := c.compileNumber(n.Expr)
	c.variables = c.variables[:i]
	return combine("let", func(s *scratch) int64 {
		s.variables[i] = value.number(s)
		return body.number(s)
	}, value, body)
}

func (c *compiler) conditional(n *ast.ConditionalNode) term {
	test, ok := n.Cond.(*ast.BinaryNode)
	if !ok || exprtree.Comparison(test.Operator) == nil {
		return c.refuse("?: needs one comparison", "write it as in id < 0 ? 0 : id % 4")
	}
	holds := exprtree.Comparison(test.Operator)
	a, b, yes, no := c.compileNumber(test.Left), c.compileNumber(test.Right), c.compileNumber(n.Exp1), c.compileNumber(n.Exp2)
	return combine("if"+test.Operator, func(s *scratch) int64 {
		if holds(cmp.Compare(a.number(s), b.number(s))) {
			return yes.number(s)
		}
		return no.number(s)
	}, a, b, yes, no)
}

func (c *compiler) slice(n *ast.SliceNode) term {
	whole, from, to := c.compile(n.Node), literal(0), literal(math.MaxInt64)
	if !c.require(whole, textKinds, false) {
		return c.refuse("only a column can be sliced", "write it as in code[-4:]")
	}
	if n.From != nil {
		from = c.compileNumber(n.From)
	}
	if n.To != nil {
		to = c.compileNumber(n.To)
	}
	part := combine("slice", nil, whole, from, to)
	part.input, part.sliced, part.text = whole.input, true, func(s *scratch) []byte {
		text := whole.text(s)
		start := charset.Offset(text, from.number(s))
		return text[start:max(start, charset.Offset(text, to.number(s)))]
	}
	return part
}
