package compile

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"

	"example.com/callscript/engine/internal/jsast"
)

// Rewritten code calls these globals, whose names no script can write.
const (
	// OperatorHook is passed what an operator has made; see patch.OperatorCheck.
	OperatorHook = "operator hook"
	// KeyHook is passed the computed key of x[key] before it is used, and returns it.
	KeyHook = "key hook"
	// PassHook is passed f and "name" in place of the vars.name in f({ key: vars.name }), and
	// returns that. Since nothing but f sees the object, an action may get a table that was never built.
	PassHook = "pass hook"
	// LengthHook is passed "name" in place of the vars.name in vars.name.length, for the same reason.
	LengthHook = "length hook"
)

// rewrite changes a file's function before it is compiled.
func rewrite(function *ast.FunctionLiteral) {
	tree := jsast.NewTree(function)
	for _, node := range tree.Nodes {
		watchSplit(tree, node)
		if key := tree.KeyRead(node); key != nil && !isLiteral(*key) {
			*key = callOf(KeyHook, *key)
		}
		if call, ok := node.(*ast.CallExpression); ok && tree.Global(call.Callee) != "" && len(call.ArgumentList) == 1 {
			passVariables(tree, call)
		}
		if member, ok := node.(*ast.DotExpression); ok && member.Identifier.Name == "length" && isOnlyRead(tree, member) {
			if name := variableName(tree, member.Left); name != nil {
				member.Left = callOf(LengthHook, name)
			}
		}
	}
	jsast.Rewrite(function.Body, checkOperator)
	jsast.Walk(function.Body, func(node ast.Node, _ []ast.Node) {
		switch node := node.(type) {
		case *ast.BlockStatement:
			node.List = withLoopPositions(node.List)
		case *ast.CaseStatement:
			node.Consequent = withLoopPositions(node.Consequent)
		}
	})
}

func passVariables(tree *jsast.Tree, call *ast.CallExpression) {
	object, ok := call.ArgumentList[0].(*ast.ObjectLiteral)
	if !ok {
		return
	}
	members, isOpen := jsast.Members(object)
	if isOpen || slices.ContainsFunc(members, func(m jsast.Member) bool { return m.Value == nil }) {
		return // a getter could see the other members
	}
	for _, property := range object.Value {
		if keyed, ok := property.(*ast.PropertyKeyed); ok && variableName(tree, keyed.Value) != nil {
			callee := &ast.Identifier{Name: unistring.NewFromString(tree.Global(call.Callee)), Idx: keyed.Value.Idx0()}
			keyed.Value = callOf(PassHook, callee, variableName(tree, keyed.Value))
		}
	}
}

// variableName returns the "name" of vars.name, or nil.
func variableName(tree *jsast.Tree, node ast.Expression) ast.Expression {
	if member, ok := node.(*ast.DotExpression); ok && tree.Global(member.Left) == "vars" {
		return &ast.StringLiteral{Value: member.Identifier.Name, Idx: member.Idx0()}
	}
	return nil
}

// isOnlyRead errs toward false.
func isOnlyRead(tree *jsast.Tree, node ast.Expression) bool {
	switch parent := tree.Parent(node).(type) {
	case *ast.BinaryExpression, *ast.ArrayLiteral, *ast.IfStatement, *ast.ConditionalExpression, *ast.ReturnStatement:
		return true
	case *ast.Binding:
		return parent.Initializer == node
	case *ast.TemplateLiteral:
		return parent.Tag != node
	case *ast.CallExpression:
		return parent.Callee != node
	case *ast.UnaryExpression:
		return parent.Operator == token.NOT
	case *ast.PropertyKeyed:
		_, isLiteral := tree.Parent(parent).(*ast.ObjectLiteral)
		return isLiteral
	}
	return false
}

func isLiteral(key ast.Expression) bool {
	_, isNumber := key.(*ast.NumberLiteral)
	_, isText := jsast.StringValue(key)
	return isNumber || isText
}

// withLoopPositions puts an empty array, which has a position, before each loop.
// goja keeps none for a loop itself, so one that is stopped at while (true) would
// be blamed on the statement before it.
func withLoopPositions(statements []ast.Statement) (marked []ast.Statement) {
	for _, statement := range statements {
		switch statement.(type) {
		case *ast.WhileStatement, *ast.DoWhileStatement, *ast.ForStatement, *ast.LabelledStatement:
			marker := &ast.ArrayLiteral{LeftBracket: statement.Idx0()}
			marked = append(marked, &ast.ExpressionStatement{Expression: marker})
		}
		marked = append(marked, statement)
	}
	return marked
}

// checkOperator holds to the size limits the operators that can double a value.
func checkOperator(expression ast.Expression) ast.Expression {
	var operator token.Token
	var right *ast.Expression
	switch node := expression.(type) {
	case *ast.TemplateLiteral:
		if node.Tag == nil && len(node.Expressions) > 0 {
			return callOf(OperatorHook, node)
		}
		return expression
	case *ast.AssignExpression:
		operator, right = node.Operator, &node.Right
	case *ast.BinaryExpression:
		operator, right = node.Operator, &node.Right
		if operator == token.PLUS {
			node.Left = keptApart(node.Left)
			node.Right = keptApart(node.Right)
		}
	default:
		return expression
	}
	if number, ok := (*right).(*ast.NumberLiteral); ok && !strings.HasSuffix(number.Literal, "n") {
		return expression
	}
	switch operator {
	case token.PLUS:
		return callOf(OperatorHook, expression)
	case token.EXPONENT, token.SHIFT_LEFT:
		*right = callOf(OperatorHook, *right, &ast.NullLiteral{Idx: (*right).Idx0()})
	default:
	}
	return expression
}

// keptApart stops goja from joining a literal with a brace to another as it
// compiles. The result would stand in for an equal literal, which is a template.
func keptApart(operand ast.Expression) ast.Expression {
	if text, ok := jsast.StringValue(operand); ok && strings.Contains(text, "{") {
		return callOf(OperatorHook, operand)
	}
	return operand
}

func callOf(hook unistring.String, arguments ...ast.Expression) ast.Expression {
	at := arguments[0].Idx0()
	return &ast.CallExpression{
		Callee:           &ast.Identifier{Name: hook, Idx: at},
		LeftParenthesis:  at,
		ArgumentList:     arguments,
		RightParenthesis: at,
	}
}
