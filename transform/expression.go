package transform

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"syncer/change"
)

const maxExpressionLength = 16 << 10

// expression is parsed source in the Expr language. Its tree is compiled here
// and not by Expr, whose machine wraps integers, divides in floating point, has
// no SQL NULL and quotes values in its errors.
type expression struct {
	source []rune // node locations count runes
	root   ast.Node
	tokens string // the source without its spacing, comments and choice of quotes
}

// evaluate computes a value from the columns of a row. Its errors quote no value.
type evaluate func(row []change.Value) (value, error)

// term is a compiled part of an expression.
type term struct {
	kind     kind
	evaluate evaluate
	literal  *value // set if the term is written out as one value
}

func constant(k kind, v value) term {
	return term{kind: k, literal: &v, evaluate: func([]change.Value) (value, error) { return v, nil }}
}

func parseExpression(source string) (*expression, error) {
	if len(source) > maxExpressionLength {
		return nil, refuse("the expression is too long", fmt.Sprintf("keep it under %d bytes", maxExpressionLength))
	}
	tree, err := parser.ParseWithConfig(source, conf.CreateNew())
	if err != nil {
		return nil, syntaxProblem(err)
	}
	tokens, err := lexer.Lex(file.NewSource(source))
	if err != nil {
		return nil, syntaxProblem(err)
	}
	var words strings.Builder
	for _, token := range tokens {
		if token.Kind == lexer.String || token.Kind == lexer.Bytes {
			words.WriteByte('"')
		}
		if token.Kind != lexer.EOF {
			_, _ = fmt.Fprintf(&words, "%x ", token.Value)
		}
	}
	return &expression{source: []rune(source), root: tree.Node, tokens: words.String()}, nil
}

func syntaxProblem(err error) error {
	what := err.Error()
	if located, ok := errors.AsType[*file.Error](err); ok {
		what = fmt.Sprintf("%s at character %d of the expression", located.Message, located.From+1)
	}
	if strings.Contains(what, "invalid integer literal") {
		return refuse(what, "end an integer beyond 63 bits with .0; it stays exact")
	}
	return refuse(what, `expressions are not SQL: write them as in status == "paid" and (amount >= 100 or note != nil)`)
}

// compileFilter and compileFor take a nil table to check what can be checked without one.
func (e *expression) compileFilter(in *change.Table) (evaluate, error) {
	t, err := compiler{e.source, in}.compile(e.root)
	if err == nil && !t.kind.fits(boolKind) {
		err = refuse(fmt.Sprintf("the filter gives %s, not a condition", t.kind), "compare it with something, as in active != 0")
	}
	return t.evaluate, err
}

func (e *expression) compileFor(target *sqlType, in *change.Table) (evaluate, error) {
	t, err := compiler{e.source, in}.compile(e.root)
	if err != nil {
		return nil, err
	}
	if t, err = t.readAs(target.holds); err == nil && !target.accepts(t.kind) {
		err = refuse(fmt.Sprintf("the expression gives %s, but %s holds %s", t.kind, target.text, target.holds),
			"change the type, or convert with string(), number() or datetime()")
	}
	return t.evaluate, err
}

type compiler struct {
	source []rune
	in     *change.Table
}

func (c compiler) compile(node ast.Node) (term, error) {
	switch n := node.(type) {
	case *ast.NilNode:
		return constant(anyKind, value{}), nil
	case *ast.BoolNode:
		return constant(boolKind, boolValue(n.Value)), nil
	case *ast.IntegerNode:
		return constant(numberKind, intValue(int64(n.Value))), nil
	case *ast.FloatNode: // Its Value is rounded to binary, so read the digits again.
		digits := string(c.source[n.Location().From:n.Location().To])
		exact, err := parseNumber([]byte(strings.ReplaceAll(digits, "_", "")))
		if err != nil {
			return term{}, refuse(fmt.Sprintf("the number %.40s is out of range", digits), "use fewer digits")
		}
		return constant(numberKind, numberValue(exact)), nil
	case *ast.StringNode:
		return constant(textKind, bytesValue([]byte(n.Value))), nil
	case *ast.BytesNode:
		return constant(bytesKind, bytesValue(n.Value)), nil
	case *ast.IdentifierNode:
		if strings.EqualFold(n.Value, "null") {
			return term{}, refuse(n.Value+" is not a value", "write nil, as in deleted_at == nil")
		}
		return readColumn(c.in, n.Value)
	case *ast.MemberNode:
		name, quoted := n.Property.(*ast.StringNode)
		if row, ok := n.Node.(*ast.IdentifierNode); ok && quoted && row.Value == "$env" {
			return readColumn(c.in, name.Value)
		}
	case *ast.UnaryNode:
		return c.call(n.Operator, unaryOperators[n.Operator], n.Node)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.BuiltinNode:
		return c.function(n.Name, n.Arguments)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.function(callee.Value, n.Arguments)
		}
	}
	return term{}, unsupported(node.String())
}

func unsupported(what string) error {
	return refuse(fmt.Sprintf("%.80s cannot be used in a transform", what), "use the operators and functions listed in docs/transforms.md")
}

func (c compiler) compileAll(nodes ...ast.Node) ([]term, error) {
	terms := make([]term, len(nodes))
	for i, node := range nodes {
		var err error
		if terms[i], err = c.compile(node); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// compileAlike compiles nodes that must all be of one kind, and returns that kind.
func (c compiler) compileAlike(operator string, nodes ...ast.Node) ([]term, kind, error) {
	terms, err := c.compileAll(nodes...)
	if err != nil {
		return nil, 0, err
	}
	common, unknown := anyKind, false
	for _, t := range terms {
		common = max(common, t.kind) // Dates and binary data outrank the text they may be written as.
		unknown = unknown || t.kind == anyKind && c.in == nil
	}
	for i := range terms {
		if terms[i], err = terms[i].readAs(common); err != nil {
			return nil, 0, err
		}
		if !terms[i].kind.fits(common) {
			return nil, 0, refuse(fmt.Sprintf("%s mixes %s with %s", operator, terms[i].kind, common),
				"quote text but not numbers, or convert with string(), number() or datetime()")
		}
	}
	if unknown && common == textKind {
		common = anyKind // The column may prove to be a date.
	}
	return terms, common, nil
}

// readAs lets quoted text stand for a date or binary data where one is wanted.
func (t term) readAs(want kind) (term, error) {
	if t.literal == nil || t.kind != textKind || want != timeKind && want != bytesKind {
		return t, nil
	}
	if want == timeKind && !timeForm.Match(t.literal.bytes) {
		return term{}, refuse(fmt.Sprintf("%.40q is not a date", t.literal.bytes), `write "2026-01-31" or "2026-01-31 23:59:59"`)
	}
	return constant(want, *t.literal), nil
}
