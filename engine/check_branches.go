package engine

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"example.com/callscript/internal/jsast"
	"example.com/callscript/internal/suggest"
)

// checkResult follows an action's result to where its branch is looked at.
func (c *checker) checkResult(a *action, call *ast.CallExpression) {
	uses := []ast.Node{call}
	if binding, ok := c.tree.Parent(call).(*ast.Binding); ok {
		if v := c.tree.Variable(binding.Target); v != nil && v.Value != nil {
			uses = nil
			for _, use := range v.Uses {
				uses = append(uses, use)
			}
		}
	}
	uses = slices.DeleteFunc(uses, func(use ast.Node) bool { return !c.mayLookAtBranch(use) })
	if len(uses) == 0 && !a.BranchOptional {
		c.find(call, true, "nothing looks at the branch of this %s, so a failure would pass unnoticed; use .on({ … }) or .branch", a.Name)
	}
	for _, use := range uses {
		switch parent := c.tree.Parent(use).(type) {
		case *ast.DotExpression:
			if parent.Identifier.Name == "branch" {
				c.checkBranchNames(a, parent)
			}
			if on, ok := c.tree.Parent(parent).(*ast.CallExpression); ok && parent.Identifier.Name == "on" && on.Callee == parent && len(on.ArgumentList) == 1 {
				// After another look at the result, some branches may be ruled out.
				c.checkHandlers(a, &parent.Identifier, on.ArgumentList[0], len(uses) == 1)
			}
		case *ast.Binding:
			c.checkDestructured(a, parent)
		}
	}
}

func tellsBranch(field string) bool {
	return field == "branch" || field == "on" || field == "errorArgList"
}

func (c *checker) mayLookAtBranch(use ast.Node) bool {
	switch parent := c.tree.Parent(use).(type) {
	case *ast.ExpressionStatement:
		return false
	case *ast.DotExpression:
		return tellsBranch(parent.Identifier.Name.String())
	case *ast.Binding:
		if pattern, ok := parent.Target.(*ast.ObjectPattern); ok && pattern.Rest == nil {
			members, open := jsast.Members(&ast.ObjectLiteral{Value: pattern.Properties})
			return open || slices.ContainsFunc(members, func(m jsast.Member) bool { return tellsBranch(m.Name) })
		}
	}
	return true
}

func (c *checker) checkDestructured(a *action, binding *ast.Binding) {
	pattern, ok := binding.Target.(*ast.ObjectPattern)
	for i := 0; ok && i < len(pattern.Properties); i++ {
		short, isShort := pattern.Properties[i].(*ast.PropertyShort)
		if !isShort {
			continue
		}
		if v := c.tree.Variable(&short.Name); v.Value != nil && v.Field == "branch" {
			for _, use := range v.Uses {
				c.checkBranchNames(a, use)
			}
		}
	}
}

func (c *checker) checkHandlers(a *action, on ast.Node, argument ast.Expression, mustCoverAll bool) {
	object, ok := argument.(*ast.ObjectLiteral)
	if !ok {
		return
	}
	members, open := jsast.Members(object)
	left := slices.Clone(a.Branches)
	for _, m := range members {
		if m.Name != defaultHandler && !slices.Contains(a.Branches, m.Name) {
			c.find(m.Key, false, "%s", noSuchBranch(a, m.Name))
			m.Name = suggest.Nearest(m.Name, append([]string{defaultHandler}, a.Branches...)) // one slip, one finding
		}
		left = slices.DeleteFunc(left, func(branch string) bool { return branch == m.Name || m.Name == defaultHandler })
	}
	if len(left) > 0 && !open && mustCoverAll {
		c.find(on, false, "%s has nowhere to go on %s; add a handler for each, or a Default", a.Name, strings.Join(left, ", "))
	}
}

// checkBranchNames judges the names that an expression, which is a branch, is compared with.
func (c *checker) checkBranchNames(a *action, branch ast.Expression) {
	judge := func(other ast.Expression, warning bool) {
		if name, ok := jsast.StringValue(c.tree.Resolve(other)); ok && !slices.Contains(a.Branches, name) {
			c.find(other, warning, "%s", noSuchBranch(a, name))
		}
	}
	switch parent := c.tree.Parent(branch).(type) {
	case *ast.SwitchStatement:
		for _, clause := range parent.Body {
			judge(clause.Test, false)
		}
	case *ast.BinaryExpression:
		if slices.Contains([]token.Token{token.STRICT_EQUAL, token.STRICT_NOT_EQUAL, token.EQUAL, token.NOT_EQUAL}, parent.Operator) {
			judge(parent.Left, true)
			judge(parent.Right, true)
		}
	}
}
