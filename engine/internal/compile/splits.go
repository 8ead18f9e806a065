package compile

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"example.com/callscript/engine/internal/jsast"
)

// SplitHook is passed what may be a text or number that is about to be taken apart, and returns it. It covers
// the ways that call no method of String. With a second argument, it is passed what may be one character instead.
const SplitHook = "split hook"

// watchSplit passes what a node may take apart through SplitHook.
func watchSplit(tree *jsast.Tree, node ast.Node) {
	watch := func(operand *ast.Expression) { *operand = callOf(SplitHook, *operand) }
	switch node := node.(type) {
	case *ast.BracketExpression:
		if owner := indexedBy(node); owner != nil && standsAlone(*owner) && jsast.AssignedBy(tree.Parent(node)) != node {
			watch(owner)
		}
	case *ast.OptionalChain:
		member, _ := node.Expression.(*ast.BracketExpression)
		if owner := indexedBy(member); owner != nil && !standsAlone(*owner) && isOnlyRead(tree, node) {
			node.Expression = callOf(SplitHook, &ast.OptionalChain{Expression: member}, &ast.NullLiteral{Idx: node.Idx0()})
		}
	case *ast.BinaryExpression:
		if node.Operator == token.REMAINDER {
			watch(&node.Left)
		}
	case *ast.SpreadElement:
		if _, isInObject := tree.Parent(node).(*ast.ObjectLiteral); isInObject {
			watch(&node.Expression)
		}
	case *ast.CallExpression:
		// As in pattern.exec(pin), Object.values(pin) and [].map.call(pin, read).
		_, name, _ := jsast.NamedMember(node.Callee)
		if len(node.ArgumentList) > 0 && slices.Contains([]string{"exec", "values", "entries", "call"}, name) {
			if _, isSpread := node.ArgumentList[0].(*ast.SpreadElement); !isSpread {
				watch(&node.ArgumentList[0])
			}
		}
	}
}

// indexedBy returns the x of x[index] or x?.[index], or nil.
func indexedBy(member *ast.BracketExpression) *ast.Expression {
	if member == nil {
		return nil
	}
	if _, isName := jsast.StringValue(member.Member); isName {
		return nil
	}
	if optional, ok := member.Left.(*ast.Optional); ok {
		return &optional.Expression
	}
	return &member.Left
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
