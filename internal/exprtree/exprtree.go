// Package exprtree reads the syntax that routes and transforms share, which is that of
// the Expr language. Each compiles the tree itself, for their results must differ: a route
// repeats an application's router, with Java's wrapping long and no NULL, and a transform
// computes as SQL does, exactly. Expr's own machine does neither.
package exprtree

import (
	"errors"
	"fmt"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"syncer/internal/fault"
)

// Parse returns the tree of a source of at most limit bytes. For a fault of syntax, the
// problem has what fix makes of its description.
func Parse(source string, limit int, fix func(what string) string) (ast.Node, *fault.Problem) {
	if len(source) > limit {
		return nil, &fault.Problem{What: "the expression is too long", Fix: fmt.Sprintf("keep it under %d bytes", limit)}
	}
	tree, err := parser.ParseWithConfig(source, conf.CreateNew())
	if err == nil {
		return tree.Node, nil
	}
	what := err.Error()
	if located, ok := errors.AsType[*file.Error](err); ok {
		what = fmt.Sprintf("%s at character %d of the expression", located.Message, located.From+1)
	}
	return nil, &fault.Problem{What: what, Fix: fix(what)}
}

// QuotedColumn returns the name in $env["name"], which is how any column can be written.
func QuotedColumn(node ast.Node) (name string, ok bool) {
	if member, ok := node.(*ast.MemberNode); ok {
		name, quoted := member.Property.(*ast.StringNode)
		if row, ok := member.Node.(*ast.IdentifierNode); ok && quoted && row.Value == "$env" {
			return name.Value, true
		}
	}
	return "", false
}

// Call returns the parts of a function call, whether or not Expr has a function of that name.
func Call(node ast.Node) (name string, arguments []ast.Node, ok bool) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		return n.Name, n.Arguments, true
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return callee.Value, n.Arguments, true
		}
	}
	return "", nil, false
}

// Comparison returns whether an operator holds for an order as cmp.Compare gives it, or nil if it does not compare.
func Comparison(operator string) func(order int) bool { return comparisons[operator] }

var comparisons = map[string]func(order int) bool{
	"==": func(order int) bool { return order == 0 },
	"!=": func(order int) bool { return order != 0 },
	"<":  func(order int) bool { return order < 0 },
	"<=": func(order int) bool { return order <= 0 },
	">":  func(order int) bool { return order > 0 },
	">=": func(order int) bool { return order >= 0 },
}
