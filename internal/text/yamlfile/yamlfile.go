// Package yamlfile reads YAML strictly. A scalar keeps the text that was
// written, so 0042 stays 0042, and every fault is reported with its line. No
// message quotes the file's lines, which may hold secrets.
package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/textfile"
	"example.com/callscript/trace"
)

const (
	maxBytes = 1 << 20
	// maxNodes bounds what aliases can expand to.
	maxNodes = 2_000_000
)

// File is a parsed file that collects the faults found while its nodes are read.
type File struct {
	Root    *Node
	name    string
	faults  []error
	anchors map[string]ast.Node
	nodes   int
	over    *File // or nil
}

// Read parses the file at path.
func Read(path string) (*File, error) {
	text, err := textfile.ReadFile(path, maxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse parses text, which messages call name. An empty one has a null Root.
func Parse(name, text string) (*File, error) {
	f := &File{name: name, anchors: map[string]ast.Node{}}
	f.Root = &Node{file: f, line: 1, column: 1}
	tree, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, f.nodeAt(syntax.GetToken()).Error("invalid YAML: %s%s",
			syntax.GetMessage(), syntaxAdvice(text, syntax.GetToken()))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: invalid YAML", name)
	}
	for _, document := range tree.Docs {
		if _, isDirective := document.Body.(*ast.DirectiveNode); isDirective || document.Body == nil {
			continue
		}
		if root := f.convert(document.Body, "", 0); f.Root.kind == null {
			f.Root = root
		} else if root.kind != null {
			root.Fault("the file holds a second document; remove the --- before it")
		}
	}
	return f, f.Err()
}

func syntaxAdvice(text string, at *token.Token) string {
	lines := strings.Split(text, "\n")
	if at == nil || at.Position.Line < 1 || at.Position.Line > len(lines) {
		return ""
	}
	switch line := lines[at.Position.Line-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(line, "${"):
		return `; inside { } or [ ], put "${NAME}" in quotes`
	}
	return ""
}

// Err joins the faults so far, each a *trace.Error.
func (f *File) Err() error {
	if f.over != nil {
		return errors.Join(slices.Concat(f.faults, f.over.faults)...)
	}
	return errors.Join(f.faults...)
}

// Overlay lays another file over this one. Each node's faults still name its own file.
func (f *File) Overlay(over *File) {
	f.over = over
	if over.Root.kind != null {
		f.Root = f.Root.overlay(over.Root)
	}
}

func (f *File) nodeAt(at *token.Token) *Node {
	if at == nil {
		return &Node{file: f}
	}
	return &Node{file: f, line: at.Position.Line, column: at.Position.Column}
}

func (f *File) convert(source ast.Node, path string, depth int) *Node {
	n := f.nodeAt(source.GetToken())
	n.path = path
	f.nodes++
	if f.nodes > maxNodes || depth > 2*jsontext.MaxDepth {
		if len(f.faults) == 0 {
			f.faults = append(f.faults, n.Error("the file nests too deep, or its aliases repeat too much"))
		}
		f.nodes = maxNodes
		return n
	}
	switch source := source.(type) {
	case *ast.AnchorNode:
		f.anchors[source.Name.GetToken().Value] = source.Value
		return f.convert(source.Value, path, depth+1)
	case *ast.AliasNode:
		if anchored := f.anchors[source.Value.GetToken().Value]; anchored != nil {
			return f.convert(anchored, path, depth+1)
		}
		n.Fault("the alias has no anchor; text that starts with * needs quotes")
	case *ast.TagNode:
		if source.Start.Value != "!!str" {
			n.Fault("tags are not supported; text that starts with ! needs quotes")
		}
		n = f.convert(source.Value, path, depth+1)
		n.quoted = true
	case *ast.MappingNode:
		f.convertMapping(n, source.Values, depth)
	case *ast.MappingValueNode:
		f.convertMapping(n, []*ast.MappingValueNode{source}, depth)
	case *ast.SequenceNode:
		n.kind = list
		for _, item := range source.Values {
			child := f.convert(item, path, depth+1)
			if text, ok := rejoin(item); ok && source.IsFlowStyle {
				child.kind = scalar
				child.text = text
				child.keys = nil
				child.children = nil
			}
			n.children = append(n.children, child)
		}
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.LiteralNode:
		n.kind, n.text, n.quoted = scalar, source.Value.Value, true
	default:
		written := source.GetToken()
		n.kind, n.text = scalar, written.Value
		n.quoted = written.Type == token.SingleQuoteType || written.Type == token.DoubleQuoteType
	}
	return n
}

// rejoin mends an item such as 09:30 in { a: [09:30] }, which the parser takes
// for a mapping although no space follows its colon.
func rejoin(item ast.Node) (string, bool) {
	pair, ok := item.(*ast.MappingNode)
	if !ok || len(pair.Values) != 1 || pair.Start.Type == token.MappingStartType {
		return "", false
	}
	key, value := pair.Values[0].Key.GetToken(), pair.Values[0].Value.GetToken()
	_, isScalar := pair.Values[0].Value.(ast.ScalarNode)
	return key.Value + ":" + value.Value, isScalar && value.Origin != "" &&
		!strings.ContainsAny(value.Origin[:1], " \t\n")
}

func (f *File) convertMapping(n *Node, entries []*ast.MappingValueNode, depth int) {
	n.kind = mapping
	var merged []*Node
	for i, entry := range entries {
		key := f.nodeAt(entry.Key.GetToken())
		key.path, key.text = n.path, entry.Key.GetToken().Value
		if i == 0 {
			n.line, n.column = key.line, key.column
		}
		if !entry.Key.IsMergeKey() {
			n.keys = append(n.keys, key)
			n.children = append(n.children,
				f.convert(entry.Value, strings.TrimPrefix(n.path+"."+key.text, "."), depth+1))
		} else if value := f.convert(entry.Value, n.path, depth+1); value.kind == list {
			merged = append(merged, value.children...)
		} else {
			merged = append(merged, value)
		}
	}
	for _, other := range merged {
		for i, key := range other.keys {
			if !slices.ContainsFunc(n.keys, func(own *Node) bool { return own.text == key.text }) {
				n.keys = append(n.keys, key)
				n.children = append(n.children, other.children[i])
			}
		}
	}
}

// Error returns an error at the node, which names its keys.
func (n *Node) Error(format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if n.path != "" {
		message = fmt.Sprintf("%.200s: %s", n.path, message)
	}
	return &trace.Error{
		Kind: trace.KindSyntax, Message: message,
		Position: trace.Position{File: n.file.name, Line: n.line, Column: n.column},
	}
}

// Require adds a fault unless the node is right, or has no value to judge yet.
func (n *Node) Require(isRight bool, format string, args ...any) {
	if !isRight && n.Unset() == nil {
		n.Fault(format, args...)
	}
}

// Check is Require that err is nil.
func (n *Node) Check(err error) { n.Require(err == nil, "%v", err) }

// Fault adds an error at the node to its file.
func (n *Node) Fault(format string, args ...any) {
	n.file.faults = append(n.file.faults, n.Error(format, args...))
}
