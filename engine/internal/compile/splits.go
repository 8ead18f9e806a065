package compile

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"example.com/callscript/engine/internal/jsast"
)

// SplitHook is passed what may be a text or number that is about to be taken apart; see patch.SplitCheck.
// It covers the ways that call no method of String, which package patch sees.
const SplitHook = "split hook"

// watchSplit passes what a node may take apart through SplitHook.
func watchSplit(tree *jsast.Tree, node ast.Node) {
	switch node := node.(type) {
	case *ast.BracketExpression:
		if _, isName := jsast.StringValue(node.Member); isName || jsast.AssignedBy(tree.Parent(node)) == node {
			return
		}
		if v := tree.Variable(node.Left); v != nil && v.Field == "" {
			switch v.Value.(type) {
			case *ast.ArrayLiteral, *ast.ObjectLiteral:
				return // no text, and a loop over it should not pay
			}
		}
		if optional, ok := node.Left.(*ast.Optional); ok {
			optional.Expression = callOf(SplitHook, &ast.OptionalChain{Expression: optional.Expression})
		} else if standsAlone(node.Left) {
			node.Left = callOf(SplitHook, node.Left)
		}
	case *ast.BinaryExpression:
		if divisor, ok := node.Right.(*ast.NumberLiteral); ok && node.Operator == token.REMAINDER && divisor.Literal == "10" {
			node.Left = callOf(SplitHook, node.Left)
		}
	case *ast.CallExpression:
		// As in pattern.exec(pin), Object.values(pin) and [].map.call(pin, read).
		_, name, _ := jsast.NamedMember(node.Callee)
		if len(node.ArgumentList) > 0 && slices.Contains([]string{"exec", "values", "entries", "call", "apply"}, name) {
			if _, isSpread := node.ArgumentList[0].(*ast.SpreadElement); !isSpread {
				node.ArgumentList[0] = callOf(SplitHook, node.ArgumentList[0])
			}
		}
	}
}

// standsAlone reports whether the owner of a member is a value of its own. It is not if it
// is super, or if a ?. in it can skip the rest of the chain.
func standsAlone(owner ast.Expression) bool {
	switch owner := owner.(type) {
	case *ast.DotExpression:
		return standsAlone(owner.Left)
	case *ast.PrivateDotExpression:
		return standsAlone(owner.Left)
	case *ast.BracketExpression:
		return standsAlone(owner.Left)
	case *ast.CallExpression:
		return standsAlone(owner.Callee)
	case *ast.Optional, *ast.SuperExpression:
		return false
	}
	return true
}
