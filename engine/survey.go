package engine

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"example.com/callscript/internal/jsast"
	"example.com/callscript/internal/jsontext"
	"example.com/callscript/internal/template"
)

// survey is what a reading of the source tells about how to run it.
type survey struct {
	names       map[string]bool // every identifier and string literal
	identifiers map[string]bool
	literals    map[string]bool    // the string literals that have placeholders
	given       map[[2]string]bool // lower-case property names, each with a literal value
	computed    map[string]bool    // lower-case property names that are given anything else
	replaced    map[string]bool    // names that are assigned to as members, as in globalThis.name = …
	compared    map[string]bool    // literals in a comparison or case
	requires    []requirement
	// reflective says that the script may reach a global without naming it, or
	// tell an accessor from a plain property.
	reflective bool
	// mayBacktrack says that a regular expression repeats a group.
	mayBacktrack     bool
	delegates        bool // with yield*
	computesRequires bool
}

// requirement is a require of a literal path.
type requirement struct {
	path     string
	offset   int
	optional bool // it stands in a try block
}

var reflectiveNames = []string{
	"globalThis", "eval", "Function", "Reflect", "Proxy", "freeze", "seal", "preventExtensions",
	"defineProperty", "defineProperties", "getOwnPropertyDescriptor", "getOwnPropertyDescriptors",
	"__lookupGetter__", "__lookupSetter__",
}

var repeatedGroup = regexp.MustCompile(`\)[*+{]`)

func newSurvey() *survey {
	return &survey{names: map[string]bool{}, identifiers: map[string]bool{}, literals: map[string]bool{}, given: map[[2]string]bool{}, computed: map[string]bool{}, replaced: map[string]bool{}, compared: map[string]bool{}}
}

// read surveys a function's body.
func (s *survey) read(body *ast.BlockStatement) {
	shadowsRequire := false
	jsast.Walk(body, func(node ast.Node, parents []ast.Node) {
		switch node := node.(type) {
		case *ast.Identifier:
			s.names[node.Name.String()], s.identifiers[node.Name.String()] = true, true
			if node.Name == "require" && !s.readRequire(node, parents) {
				shadowsRequire = shadowsRequire || declares(parents[len(parents)-1], node)
				s.computesRequires, s.reflective = true, true // it may load code that has not been surveyed
			}
		case *ast.PropertyShort:
			s.readProperty(node.Name.Name.String(), nil)
		case *ast.PropertyKeyed:
			name, _ := jsast.StringValue(node.Key)
			s.readProperty(name, node.Value)
		case *ast.AssignExpression:
			if member, ok := node.Left.(*ast.DotExpression); ok {
				if owner, ok := member.Left.(*ast.Identifier); !ok || owner.Name != "vars" {
					s.replaced[member.Identifier.Name.String()] = true
				}
				s.readProperty(member.Identifier.Name.String(), node.Right)
			}
		case *ast.YieldExpression:
			s.delegates = s.delegates || node.Delegate
		case *ast.RegExpLiteral:
			s.mayBacktrack = s.mayBacktrack || repeatedGroup.MatchString(node.Pattern)
		case *ast.NumberLiteral:
			if strings.HasSuffix(node.Literal, "n") {
				s.names["BigInt"] = true
			}
		default:
			if text, ok := jsast.StringValue(node); ok {
				s.names[text] = true
				comparison, isBinary := parents[len(parents)-1].(*ast.BinaryExpression)
				if _, isCase := parents[len(parents)-1].(*ast.CaseStatement); isCase || isBinary && comparison.Comparison {
					s.compared[text] = true
				}
				noteLiteral(text, s.literals)
			}
		}
	})
	if shadowsRequire {
		s.requires = nil
	}
	s.reflective = s.reflective || slices.ContainsFunc(reflectiveNames, func(name string) bool { return s.names[name] })
}

func (s *survey) readProperty(name string, value ast.Node) {
	if text, ok := jsast.StringValue(value); ok {
		s.given[[2]string{strings.ToLower(name), text}] = true
	} else {
		s.computed[strings.ToLower(name)] = true
	}
}

// readRequire notes name if it is the callee of require("literal").
func (s *survey) readRequire(name *ast.Identifier, parents []ast.Node) bool {
	call, ok := parents[len(parents)-1].(*ast.CallExpression)
	if !ok || call.Callee != name || len(call.ArgumentList) != 1 {
		return false
	}
	path, ok := jsast.StringValue(call.ArgumentList[0])
	if ok {
		optional := slices.ContainsFunc(parents, func(parent ast.Node) bool { _, ok := parent.(*ast.TryStatement); return ok })
		s.requires = append(s.requires, requirement{path, int(name.Idx) - 1, optional})
	}
	return ok
}

func declares(parent ast.Node, name *ast.Identifier) bool {
	switch parent := parent.(type) {
	case *ast.Binding:
		return parent.Target == name
	case *ast.FunctionLiteral:
		return parent.Name == name
	}
	return false
}

func (s *survey) add(other *survey) {
	maps.Copy(s.names, other.names)
	maps.Copy(s.identifiers, other.identifiers)
	maps.Copy(s.literals, other.literals)
	maps.Copy(s.replaced, other.replaced)
	maps.Copy(s.compared, other.compared)
	maps.Copy(s.given, other.given)
	maps.Copy(s.computed, other.computed)
	s.reflective = s.reflective || other.reflective
	s.delegates = s.delegates || other.delegates
	s.computesRequires = s.computesRequires || other.computesRequires
	s.mayBacktrack = s.mayBacktrack || other.mayBacktrack
}

func noteLiteral(text string, literals map[string]bool) {
	if _, ok := template.First(text); ok {
		literals[text] = true
	}
}

func noteLiterals(value JSON, literals map[string]bool) {
	eachString(value, func(text string) { noteLiteral(text, literals) })
}

func eachString(value JSON, visit func(string)) {
	for i := 0; i < len(value.text); i++ {
		if value.text[i] == '"' {
			end := jsontext.StringEnd(value.text, i)
			visit(jsontext.Plain(value.text[i:end]))
			i = end - 1
		}
	}
}
