package engine

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"example.com/callscript/internal/jsast"
)

// reads tells what a script can see of its actions' results. Most scripts only
// ever pick members out by name, as in resultSet.tier. A member whose name is
// nowhere in the source is then out of their reach, and need not be built.
// Whatever this reading does not know to be harmless counts as seeing all.
type reads struct {
	byName map[string]bool // the actions whose results are only read by name
	whole  map[string]bool // the outputs that, even so, are used in another way
}

// backDoors are the names, besides reflectiveNames, that lead to a result unseen.
var backDoors = []string{"arguments", "constructor", "__proto__", "__defineGetter__", "__defineSetter__"}

func (s *Script) findReads() reads {
	found := reads{byName: map[string]bool{}, whole: map[string]bool{}}
	if s.survey.reflective || slices.ContainsFunc(backDoors, func(name string) bool { return s.survey.names[name] }) {
		return found
	}
	var files []*flow
	for _, m := range s.loaded {
		if m.function != nil {
			files = append(files, newFlow(m.function, found.whole))
		}
	}
	for name, a := range s.engine.actions {
		found.byName[name] = a.facade == nil && every(files, func(f *flow) bool { return every(f.uses[name], f.isCalledAndReadByName) })
	}
	return found
}

// flow follows values through one file. It takes all variables of one name for
// the same, which can only make it see more.
type flow struct {
	tree    *jsast.Tree
	uses    map[string][]*ast.Identifier
	whole   map[string]bool
	settled map[followed]bool
}

// level is what a followed value is.
type level bool

const (
	aResult  level = false
	anOutput level = true
)

type followed struct {
	name  string
	level level
}

func newFlow(function *ast.FunctionLiteral, whole map[string]bool) *flow {
	f := &flow{tree: jsast.NewTree(function), uses: map[string][]*ast.Identifier{}, whole: whole, settled: map[followed]bool{}}
	seen := map[*jsast.Variable]bool{nil: true}
	for _, node := range f.tree.Nodes {
		if v := f.tree.Variable(node); !seen[v] {
			seen[v] = true
			for _, use := range v.Uses {
				f.uses[use.Name.String()] = append(f.uses[use.Name.String()], use)
			}
		}
	}
	return f
}

func (f *flow) isCalledAndReadByName(action *ast.Identifier) bool {
	call, ok := f.tree.Parent(action).(*ast.CallExpression)
	return ok && call.Callee == action && f.usedByName(call, aResult)
}

// usedByName follows the value of an expression.
func (f *flow) usedByName(value ast.Node, l level) bool {
	switch parent := f.tree.Parent(value).(type) {
	case *ast.ExpressionStatement, *ast.IfStatement:
		return true
	case *ast.UnaryExpression:
		return parent.Operator == token.NOT
	case *ast.ConditionalExpression:
		return parent.Test == value
	case *ast.BinaryExpression:
		return parent.Operator == token.STRICT_EQUAL || parent.Operator == token.STRICT_NOT_EQUAL || parent.Operator == token.LOGICAL_AND && parent.Left == value
	case *ast.Optional, *ast.OptionalChain:
		return f.usedByName(parent, l)
	case *ast.Binding:
		return f.boundByName(parent.Target, l)
	case *ast.DotExpression:
		return f.memberUsedByName(parent, parent.Identifier.Name.String(), l)
	case *ast.BracketExpression:
		name, isLiteral := jsast.StringValue(parent.Member)
		return isLiteral && f.memberUsedByName(parent, name, l)
	}
	return false
}

func (f *flow) memberUsedByName(member ast.Node, name string, l level) bool {
	if call, ok := f.tree.Parent(member).(*ast.CallExpression); ok && call.Callee == member && name == "on" && l == aResult {
		return every(call.ArgumentList, f.handlersReadByName)
	}
	return !f.isCalled(member) && f.noteMember(name, l, func() bool { return f.usedByName(member, anOutput) })
}

// isCalled finds a method's call, which is given the whole object as this.
func (f *flow) isCalled(member ast.Node) bool {
	switch parent := f.tree.Parent(member).(type) {
	case *ast.Optional, *ast.OptionalChain:
		return f.isCalled(parent)
	case *ast.CallExpression:
		return parent.Callee == member
	case *ast.TemplateLiteral:
		return parent.Tag == member
	}
	return false
}

// noteMember takes a member that is read. An output's members are followed no further.
func (f *flow) noteMember(name string, l level, usedByName func() bool) bool {
	if l == aResult && !usedByName() {
		f.whole[name] = true
	}
	return l == anOutput || name != "on"
}

func (f *flow) handlersReadByName(handlers ast.Expression) bool {
	object, ok := handlers.(*ast.ObjectLiteral)
	return ok && every(object.Value, func(property ast.Property) bool {
		handler, ok := property.(*ast.PropertyKeyed)
		if !ok || handler.Kind != ast.PropertyKindValue && handler.Kind != ast.PropertyKindMethod {
			return false
		}
		var parameters *ast.ParameterList
		switch function := handler.Value.(type) {
		case *ast.ArrowFunctionLiteral:
			parameters = function.ParameterList
		case *ast.FunctionLiteral:
			parameters = function.ParameterList
		default:
			return false
		}
		return parameters.Rest == nil && (len(parameters.List) == 0 || f.boundByName(parameters.List[0].Target, aResult))
	})
}

// boundByName follows a value into a variable or a pattern.
func (f *flow) boundByName(target ast.Node, l level) bool {
	switch target := target.(type) {
	case *ast.Identifier:
		key := followed{target.Name.String(), l}
		if _, met := f.settled[key]; !met {
			f.settled[key] = false // should it lead back to itself
			f.settled[key] = every(f.uses[key.name], func(use *ast.Identifier) bool { return f.usedByName(use, l) })
		}
		return f.settled[key]
	case *ast.AssignExpression: // with a default
		return f.boundByName(target.Left, l)
	case *ast.ObjectPattern:
		return target.Rest == nil && every(target.Properties, func(property ast.Property) bool {
			switch p := property.(type) {
			case *ast.PropertyShort:
				return f.noteMember(p.Name.Name.String(), l, func() bool { return f.boundByName(&p.Name, anOutput) })
			case *ast.PropertyKeyed:
				name, isLiteral := jsast.StringValue(p.Key)
				return isLiteral && f.noteMember(name, l, func() bool { return f.boundByName(p.Value, anOutput) })
			}
			return false
		})
	}
	return false
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
