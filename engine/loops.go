package engine

import (
	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"

	"example.com/callscript/internal/jsast"
)

// compileWithLoopsPlaced compiles tree, and leaves it as it was.
//
// goja keeps no position for a loop itself, so one that is stopped at while (true)
// would be blamed on the statement before it. An empty array has a position, and
// one is put before each loop.
func compileWithLoopsPlaced(tree *ast.Program) (*goja.Program, error) {
	original := map[*[]ast.Statement][]ast.Statement{}
	jsast.Walk(tree.Body[0], func(node ast.Node, _ []ast.Node) {
		switch node := node.(type) {
		case *ast.BlockStatement:
			original[&node.List] = node.List
		case *ast.CaseStatement:
			original[&node.Consequent] = node.Consequent
		}
	})
	for list, statements := range original {
		defer func() { *list = statements }()
		*list = nil
		for _, statement := range statements {
			switch statement.(type) {
			case *ast.WhileStatement, *ast.DoWhileStatement, *ast.ForStatement, *ast.LabelledStatement:
				*list = append(*list, &ast.ExpressionStatement{Expression: &ast.ArrayLiteral{LeftBracket: statement.Idx0()}})
			}
			*list = append(*list, statement)
		}
	}
	return goja.CompileAST(tree, true)
}
