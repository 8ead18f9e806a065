// Package ondemand puts off making a run's globals and patches until its script
// can reach them, since making them all costs nine times an ordinary run.
//
// It is the only place where a script's names decide anything, and they decide
// only the cost. Each thing is installed before any code that names it runs: a
// name in the source before its file starts, and a computed one, as in x[key],
// just before it is used. Reflection, which needs no name, installs everything.
package ondemand

import (
	"maps"
	"slices"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"

	"example.com/callscript/engine/internal/jsast"
)

// These stand for what reaches a built-in without naming it.
const (
	Always           = "any script"
	Reflection       = "reflection"
	MemberAssignment = "x[key] = value" // it may make a sparse array
	YieldDelegation  = "yield*"
	Iteration        = "for…of, ...x, [a] = x"
	OtherReceiver    = "super.x, { ...rest }" // they call an object's getter with another this
)

var reflective = []string{
	Reflection, "globalThis", "eval", "Function", "constructor", "Reflect", "Proxy",
	"freeze", "seal", "preventExtensions", "defineProperty", "defineProperties",
	"getOwnPropertyDescriptor", "getOwnPropertyDescriptors", "getOwnPropertyNames",
	"__lookupGetter__", "__lookupSetter__", "__defineGetter__", "__defineSetter__",
}

// Catalog lists what can be installed in a Run. It must not change once runs use it.
type Catalog[Run any] struct {
	installs []func(Run)
	byName   map[string][]int // indexes into installs
}

// Add lists something that reflection, and any of names, leads to.
func (c *Catalog[Run]) Add(install func(Run), names ...string) {
	if c.byName == nil {
		c.byName = map[string][]int{}
	}
	for _, name := range slices.Concat(names, reflective) {
		c.byName[name] = append(c.byName[name], len(c.installs))
	}
	c.installs = append(c.installs, install)
}

// Installer returns the function that installs in run, once, all that a name leads to.
func (c *Catalog[Run]) Installer(run Run) func(name string) {
	isInstalled := make([]bool, len(c.installs))
	return func(name string) {
		for _, i := range c.byName[name] {
			if !isInstalled[i] {
				isInstalled[i] = true
				c.installs[i](run)
			}
		}
	}
}

// NameOfKey returns the name that a computed key stands for, or "" if it can lead to nothing.
func NameOfKey(key goja.Value) string {
	const maxNameLength = 64
	switch key := key.(type) {
	case goja.String:
		if key.Length() <= maxNameLength {
			return key.String()
		}
	case *goja.Object:
		return Reflection // its toString may say anything
	}
	return ""
}

// NamesIn returns the globals and members that a file names. Its own variables
// and its strings are not names.
func NamesIn(tree *jsast.Tree) []string {
	names := map[string]bool{}
	for _, node := range tree.Nodes {
		if key := tree.KeyRead(node); key != nil {
			name, _ := jsast.StringValue(*key)
			names[name] = true
		}
		if _, isComputed := jsast.AssignedBy(node).(*ast.BracketExpression); isComputed {
			names[MemberAssignment] = true
		}
		switch node := node.(type) {
		case *ast.Identifier:
			v := tree.Variable(node)
			if v == nil || v.Global || tree.IsShorthand(node) {
				names[node.Name.String()] = true
			}
			if v != nil && v.Global && v.Changes {
				names[Reflection] = true // it may replace a global that a patch needs
			}
		case *ast.DotExpression:
			if node.Identifier.Name == "length" && jsast.AssignedBy(tree.Parent(node)) == node {
				names[MemberAssignment] = true
			}
		case *ast.SuperExpression:
			if call, isCall := tree.Parent(node).(*ast.CallExpression); !isCall || call.Callee != node {
				names[OtherReceiver] = true
			}
		case *ast.ObjectPattern:
			if node.Rest != nil {
				names[OtherReceiver] = true
			}
		case *ast.ForOfStatement, *ast.SpreadElement, *ast.ArrayPattern:
			names[Iteration] = true
		case *ast.YieldExpression:
			if node.Delegate {
				names[YieldDelegation] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
