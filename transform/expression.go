package transform

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"

	"syncer/change"
	"syncer/internal/exprtree"
)

const maxExpressionLength = 16 << 10

// expression is parsed source. It computes as SQL does, and so shares only its syntax with a route.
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
	root, problem := exprtree.Parse(source, maxExpressionLength, syntaxFix)
	if problem != nil {
		return nil, *problem
	}
	tokens, _ := lexer.Lex(file.NewSource(source)) // The parser has read the same.
	var words strings.Builder
	for _, token := range tokens {
		if token.Kind == lexer.String || token.Kind == lexer.Bytes {
			words.WriteByte('"')
		}
		if token.Kind != lexer.EOF {
			_, _ = fmt.Fprintf(&words, "%x ", token.Value)
		}
	}
	return &expression{source: []rune(source), root: root, tokens: words.String()}, nil
}

func syntaxFix(what string) string {
	if strings.Contains(what, "invalid integer literal") {
		return "end an integer beyond 63 bits with .0; it stays exact"
	}
	return `expressions are not SQL: write them as in status == "paid" and (amount >= 100 or note != nil)`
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
	case *ast.UnaryNode:
		return c.call(n.Operator, unaryOperators[n.Operator], n.Node)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	}
	if name, ok := exprtree.QuotedColumn(node); ok {
		return readColumn(c.in, name)
	}
	if name, arguments, ok := exprtree.Call(node); ok {
		return c.function(name, arguments)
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
