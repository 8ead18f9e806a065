package compile

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"

	"example.com/callscript/engine/internal/jsast"
	"example.com/callscript/engine/internal/ondemand"
	"example.com/callscript/internal/bundle"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/trace"
)

// The source becomes a function's body, which allows return at its top. The
// opening shares line 1, so that line numbers stay as they are.
const (
	scriptOpening = "(function(require){"
	moduleOpening = "(function(require,module,exports){"
	closing       = "\n})"
)

// Module is one compiled file: the script with all that it imports, or code or JSON that it requires.
type Module struct {
	Name   string // as messages show it
	Path   string // in the project
	Source string

	// Code evaluates to a function of require, module and exports. It is nil for JSON.
	Code *goja.Program
	Tree *jsast.Tree // of that function, as the author wrote it
	// Written holds the nodes of Tree that are the author's, and not a package's.
	Written []ast.Node
	Names   []string // that must be installed before it runs; see package ondemand

	// Placeholders lists the file's templates, and each placeholder in them.
	Placeholders []string
	// PackageTexts lists the literals of packages that look like templates.
	PackageTexts []string
	// SharedStrings holds the templates of a JSON file, which runs use as they are.
	SharedStrings map[string]goja.Value

	opening          string
	compiled         *source            // Source, or the code of bundle
	bundle           *bundle.Bundle     // or nil
	written          map[string]*source // the author's files in bundle, by path
	templates        map[stringID]reflect.Value
	requires         []requirement
	computesRequires bool
}

// requirement is a require of a literal path.
type requirement struct {
	path string
	call *ast.CallExpression
}

func (m *Module) compileData() *trace.Error {
	err := jsontext.Check(m.Source)
	if err == nil {
		m.makeSharedStrings()
		return nil
	}
	failure := &trace.Error{Kind: trace.KindSyntax, Message: err.Error(), Position: trace.Position{File: m.Name}}
	if syntax, ok := errors.AsType[*jsontext.SyntaxError](err); ok {
		failure.Message = "invalid JSON: " + syntax.Reason
		failure.Line, failure.Column = syntax.Line, syntax.Column
	}
	return failure
}

func (m *Module) compileCode() *trace.Error {
	m.compiled = newSource(m.Name, m.Source)
	return m.compileText()
}

func (m *Module) compileText() *trace.Error {
	written, failure := m.parse()
	if failure != nil {
		return failure
	}
	// A second tree is rewritten, so that checks read the source as it was written.
	rewritten, _ := m.parse()
	wrapper := wrapperIn(rewritten)
	if m.bundle != nil {
		m.findPackageTexts(wrapper)
		m.restoreLiterals(wrapper)
		m.restoreClassNames(wrapper)
		m.restoreFunctionNames(wrapper)
		m.restoreLiterals(wrapperIn(written))
		restoreConstants(wrapperIn(written))
	}
	m.Tree = jsast.NewTree(wrapperIn(written))
	m.Written = m.Tree.Nodes
	if m.bundle != nil {
		m.Written = slices.DeleteFunc(slices.Clone(m.Written), func(node ast.Node) bool { return !m.IsWritten(node) })
	}
	m.findRequires()
	rewrite(wrapper)
	m.findTemplates(wrapper)
	m.Names = ondemand.NamesIn(jsast.NewTree(wrapper))

	var err error
	m.Code, err = goja.CompileAST(rewritten, true)
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
		return m.syntaxError(syntax.Offset, syntax.Message)
	}
	if err != nil {
		return m.syntaxError(0, err.Error())
	}
	return nil
}

func (m *Module) parse() (*ast.Program, *trace.Error) {
	body := m.compiled.text
	if strings.HasPrefix(body, "#!") {
		body = "//" + body[2:]
	}
	// Source maps are off because a comment could name any local file as one.
	tree, err := parser.ParseFile(nil, m.Name, m.opening+body+closing, 0, parser.WithDisableSourceMaps)
	var first parser.Error
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		first = *list[0]
	} else if err != nil {
		first.Message = err.Error()
	}
	if wrapper := wrapperIn(tree); wrapper != nil {
		end := int(wrapper.Body.RightBrace) - 1
		endsEarly := end >= len(m.opening) && end < len(m.opening)+len(body)
		if endsEarly && (err == nil || end <= first.Offset) {
			return nil, m.syntaxError(end, `this "}" closes nothing`)
		}
	}
	if err != nil {
		return nil, m.syntaxError(first.Offset, first.Message)
	}
	return tree, nil
}

// wrapperIn finds the function around the source, also in a tree that has errors.
func wrapperIn(tree *ast.Program) (wrapper *ast.FunctionLiteral) {
	if tree == nil || len(tree.Body) == 0 {
		return nil
	}
	jsast.Walk(tree.Body[0], func(node ast.Node, _ []ast.Node) {
		if function, ok := node.(*ast.FunctionLiteral); ok && wrapper == nil && function.Body != nil {
			wrapper = function
		}
	})
	return wrapper
}

func (m *Module) findRequires() {
	wrapper, _ := m.Tree.Nodes[0].(*ast.FunctionLiteral)
	require := m.Tree.Variable(wrapper.ParameterList.List[0].Target)
	for _, use := range require.Uses {
		call, isCall := m.Tree.Parent(use).(*ast.CallExpression)
		if isCall && call.Callee == use && len(call.ArgumentList) == 1 && !require.Changes {
			if path, isLiteral := jsast.StringValue(call.ArgumentList[0]); isLiteral {
				m.requires = append(m.requires, requirement{path, call})
				continue
			}
		}
		m.computesRequires = true
	}
}

// AwaitAdvice is the message for a script that uses await.
const AwaitAdvice = "await is not needed: an action blocks and returns its result, " +
	"so write const result = RestApi({ … })"

const needsBundler = "modules and TypeScript need a Bundler in the engine's Config"

// syntaxError words the parser's complaint about an offset in the compiled text.
func (m *Module) syntaxError(compiledOffset int, message string) *trace.Error {
	text, offset := m.compiled.text, m.bodyOffset(compiledOffset)
	if offset == len(text) {
		offset = len(strings.TrimRightFunc(text, unicode.IsSpace))
		if strings.HasPrefix(message, "Unexpected") {
			message = "the file ends too soon: a bracket, quote or comment is still open"
		}
	}
	before := strings.TrimRightFunc(text[:offset], unicode.IsSpace)
	wordBefore := before[len(strings.TrimRightFunc(before, isNameRune)):]
	after := text[offset:]
	word := strings.TrimSuffix(after, strings.TrimLeftFunc(after, isNameRune))
	switch {
	case word == "await":
		message = AwaitAdvice
	case wordBefore == "await":
		message = AwaitAdvice
		offset = len(before) - len(wordBefore)
	case (word == "import" || word == "export") && m.opening == moduleOpening:
		message = "require cannot load a module: import this file, in a script that has export default"
	case (word == "import" || word == "export") && m.bundle == nil:
		message = needsBundler
	default:
		message = "SyntaxError: " + message
	}
	return m.errorAt(offset, message)
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '$'
}
