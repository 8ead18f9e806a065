package jsast

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// Variable is one declared name, or a global.
type Variable struct {
	Global bool
	// Value is what the variable always holds, or nil if that is not certain. If
	// Field is set, it holds that field of Value, taken by destructuring.
	Value ast.Expression
	Field string
	// Changes says that it is assigned to, or declared twice.
	Changes bool
	Uses    []*ast.Identifier
	name    *ast.Identifier // in its declaration
}

// Tree knows each node's parent, and which variable each name means.
type Tree struct {
	Nodes     []ast.Node // parents first
	parents   map[ast.Node]ast.Node
	variables map[*ast.Identifier]*Variable
	declared  map[scopedName]*Variable
}

type scopedName struct {
	scope ast.Node // nil for a global
	name  string
}

// NewTree reads a function and all that is in it.
func NewTree(root ast.Node) *Tree {
	t := &Tree{
		parents: map[ast.Node]ast.Node{}, variables: map[*ast.Identifier]*Variable{},
		declared: map[scopedName]*Variable{},
	}
	Walk(root, func(node ast.Node, parents []ast.Node) {
		t.Nodes = append(t.Nodes, node)
		if len(parents) > 0 {
			t.parents[node] = parents[len(parents)-1]
		}
	})
	for _, node := range t.Nodes {
		t.readDeclaration(node)
	}
	for _, node := range t.Nodes {
		if name, ok := node.(*ast.Identifier); ok && t.variables[name] == nil && !t.isMemberOrLabel(name) {
			v := t.resolve(name)
			t.variables[name] = v
			v.Uses = append(v.Uses, name)
		}
	}
	for _, node := range t.Nodes {
		for _, name := range namesIn(AssignedBy(node)) {
			t.variables[name].Value, t.variables[name].Changes = nil, true
		}
	}
	return t
}

// Parent returns nil for the root.
func (t *Tree) Parent(node ast.Node) ast.Node { return t.parents[node] }

// InTry reports whether a script may be catching what node throws.
func (t *Tree) InTry(node ast.Node) bool {
	return t.enclosing(node, func(n ast.Node) bool { _, ok := n.(*ast.TryStatement); return ok }) != nil
}

// FunctionOf returns the innermost function around node.
func (t *Tree) FunctionOf(node ast.Node) ast.Node { return t.enclosing(node, isFunction) }

// DeclaredNames returns in order the names that are declared anywhere.
func (t *Tree) DeclaredNames() (names []string) {
	for key, v := range t.declared {
		if !v.Global {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Variable returns what an expression that is a name means, else nil.
func (t *Tree) Variable(node ast.Node) *Variable {
	name, _ := node.(*ast.Identifier)
	return t.variables[name]
}

// Global returns the name of the global that an expression certainly is, else "".
func (t *Tree) Global(node ast.Node) string {
	name, _ := node.(*ast.Identifier)
	if v := t.variables[name]; v != nil && v.Global && !v.Changes {
		return name.Name.String()
	}
	return ""
}

func (t *Tree) isMemberOrLabel(name *ast.Identifier) bool {
	switch parent := t.parents[name].(type) {
	case *ast.DotExpression:
		return name == &parent.Identifier
	case *ast.LabelledStatement, *ast.BranchStatement, *ast.PrivateIdentifier, *ast.MetaProperty:
		return true
	}
	return false
}

func (t *Tree) resolve(name *ast.Identifier) *Variable {
	for part := ast.Node(name); t.parents[part] != nil; part = t.parents[part] {
		scope := t.parents[part]
		if v := t.declared[scopedName{scope, name.Name.String()}]; v != nil && t.isVisible(v, scope, part) {
			return v
		}
	}
	global := scopedName{nil, name.Name.String()}
	if t.declared[global] == nil {
		t.declared[global] = &Variable{Global: true}
	}
	return t.declared[global]
}

// isVisible reports whether a part of a scope sees a variable of that scope. What a switch
// tests, and the defaults of parameters, do not see those of the body.
func (t *Tree) isVisible(v *Variable, scope, part ast.Node) bool {
	if statement, ok := scope.(*ast.SwitchStatement); ok {
		return part != statement.Discriminant
	}
	if _, isParameters := part.(*ast.ParameterList); !isParameters || t.parents[v.name] == scope {
		return true
	}
	return t.enclosing(v.name, func(node ast.Node) bool { return node == part }) != nil
}

func (t *Tree) readDeclaration(node ast.Node) {
	switch node := node.(type) {
	case *ast.Binding:
		if _, isLexical := t.parents[node].(*ast.LexicalDeclaration); isLexical {
			t.declare(t.enclosing(node, isBlock), node.Target, node.Initializer)
		} else {
			// A parameter, or a var, which may be read before it is set.
			t.declare(t.enclosing(node, isFunction), node.Target, nil)
		}
	case *ast.ParameterList:
		t.declare(t.enclosing(node, isFunction), node.Rest, nil)
	case *ast.ForDeclaration:
		t.declare(t.enclosing(node, isBlock), node.Target, nil)
	case *ast.CatchStatement:
		t.declare(node, node.Parameter, nil)
	case *ast.FunctionLiteral:
		t.declareOwnName(node, node.Name)
	case *ast.ClassLiteral:
		t.declareOwnName(node, node.Name)
	}
}

func (t *Tree) declareOwnName(node ast.Node, name *ast.Identifier) {
	switch t.parents[node].(type) {
	case *ast.FunctionDeclaration, *ast.ClassDeclaration:
		node = t.enclosing(node, isBlock)
	}
	if name != nil {
		t.declare(node, name, nil)
	}
}

func (t *Tree) declare(scope ast.Node, target, value ast.Expression) {
	for _, name := range namesIn(target) {
		key := scopedName{scope, name.Name.String()}
		if v := t.declared[key]; v != nil {
			t.variables[name], v.Value, v.Changes = v, nil, true
			continue
		}
		v := &Variable{name: name}
		switch parent := t.parents[name].(type) {
		case *ast.Binding:
			v.Value = value
		case *ast.PropertyShort:
			if t.parents[parent] == target && parent.Initializer == nil {
				v.Value, v.Field = value, key.name
			}
		}
		t.declared[key], t.variables[name] = v, v
	}
}

func (t *Tree) enclosing(node ast.Node, is func(ast.Node) bool) ast.Node {
	for node = t.parents[node]; node != nil && !is(node); {
		node = t.parents[node]
	}
	return node
}

func isFunction(node ast.Node) bool {
	switch node.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral, *ast.ClassStaticBlock:
		return true
	}
	return false
}

func isBlock(node ast.Node) bool {
	switch node.(type) {
	case *ast.BlockStatement, *ast.ForStatement, *ast.ForInStatement, *ast.ForOfStatement, *ast.SwitchStatement:
		return true
	}
	return false
}

// AssignedBy returns what node assigns to, or nil.
func AssignedBy(node ast.Node) ast.Expression {
	switch node := node.(type) {
	case *ast.AssignExpression:
		return node.Left
	case *ast.ForIntoExpression:
		return node.Expression
	case *ast.UnaryExpression:
		if node.Operator == token.INCREMENT || node.Operator == token.DECREMENT {
			return node.Operand
		}
	}
	return nil
}

// namesIn returns the names that a target binds, through any patterns.
func namesIn(target ast.Expression) (names []*ast.Identifier) {
	var parts []ast.Expression
	switch target := target.(type) {
	case *ast.Identifier:
		return []*ast.Identifier{target}
	case *ast.PropertyShort:
		return []*ast.Identifier{&target.Name}
	case *ast.PropertyKeyed:
		parts = []ast.Expression{target.Value}
	case *ast.AssignExpression:
		parts = []ast.Expression{target.Left}
	case *ast.ArrayPattern:
		parts = append(slices.Clone(target.Elements), target.Rest)
	case *ast.ObjectPattern:
		for _, property := range target.Properties {
			parts = append(parts, property)
		}
		parts = append(parts, target.Rest)
	}
	for _, part := range parts {
		names = append(names, namesIn(part)...)
	}
	return names
}

// KeyRead returns where node has the key that it looks up, as in x[key], key in x
// and const { [key]: value } = x. For other nodes it returns nil.
func (t *Tree) KeyRead(node ast.Node) *ast.Expression {
	switch node := node.(type) {
	case *ast.BracketExpression:
		return &node.Member
	case *ast.BinaryExpression:
		if _, isPrivate := node.Left.(*ast.PrivateIdentifier); node.Operator == token.IN && !isPrivate {
			return &node.Left
		}
	case *ast.PropertyKeyed:
		if _, isPattern := t.parents[node].(*ast.ObjectPattern); isPattern {
			return &node.Key
		}
	}
	return nil
}

// IsShorthand reports whether a name is a key too, as in const { name } = x.
func (t *Tree) IsShorthand(name *ast.Identifier) bool {
	_, isPattern := t.parents[t.parents[name]].(*ast.ObjectPattern)
	_, isShort := t.parents[name].(*ast.PropertyShort)
	return isPattern && isShort
}
