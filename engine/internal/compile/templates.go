package compile

import (
	"reflect"
	"slices"
	"unicode/utf16"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/unistring"

	"example.com/callscript/engine/internal/jsast"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/placeholder"
)

// Only what an author wrote is a template. Data may be equal to a literal, so
// equality cannot tell them apart; where a string lies in memory can. A literal's
// characters belong to the compiled file, goja passes them on without copying, and
// no data can come to lie there.

// stringID is where the characters of a string lie.
type stringID struct {
	address uintptr
	bytes   int
}

// idOf takes a string of the syntax tree, or a goja.String. The latter is a Go
// string or a slice of UTF-16, unless it was computed.
func idOf(text reflect.Value) stringID {
	switch text.Kind() {
	case reflect.String:
		return stringID{text.Pointer(), text.Len()}
	case reflect.Slice:
		return stringID{text.Pointer(), 2 * text.Len()}
	default:
		return stringID{}
	}
}

// findTemplates notes the literals with placeholders in the tree that is compiled.
func (m *Module) findTemplates(compiled ast.Node) {
	var inPackages []unistring.String
	jsast.Walk(compiled, func(node ast.Node, _ []ast.Node) {
		var text unistring.String
		switch node := node.(type) {
		case *ast.StringLiteral:
			text = node.Value
		case *ast.TemplateElement:
			text = node.Parsed
		}
		switch {
		case !placeholder.In(text.String()):
		case m.IsWritten(node):
			m.noteTemplate(text.String(), reflect.ValueOf(text))
		default:
			inPackages = append(inPackages, text)
		}
	})
	// goja keeps one of equal literals, so a piece of a package's text may stand in for a template.
	for _, text := range inPackages {
		if slices.Contains(m.Placeholders, text.String()) {
			m.noteCharacters(reflect.ValueOf(text))
		}
	}
}

// makeSharedStrings makes once, for all runs, the strings with placeholders in a JSON file.
func (m *Module) makeSharedStrings() {
	m.SharedStrings = map[string]goja.Value{}
	for _, text := range jsontext.Strings(m.Source) {
		if placeholder.In(text) && m.SharedStrings[text] == nil {
			m.SharedStrings[text] = goja.StringFromUTF16(utf16.Encode([]rune(text)))
			m.noteTemplate(text, reflect.ValueOf(m.SharedStrings[text]))
		}
	}
}

func (m *Module) noteTemplate(text string, characters reflect.Value) {
	m.noteCharacters(characters)
	m.Placeholders = append(m.Placeholders, text)
	for _, p := range placeholder.Parts(text) {
		if p.Source != "" {
			m.Placeholders = append(m.Placeholders, p.Source)
		}
	}
}

func (m *Module) noteCharacters(characters reflect.Value) {
	if m.templates == nil {
		m.templates = map[stringID]reflect.Value{}
	}
	m.templates[idOf(characters)] = characters // kept, so that the memory is never used again
}

// HasTemplate reports whether value is one of the module's literals with placeholders.
func (m *Module) HasTemplate(value goja.Value) bool {
	return goja.IsString(value) && m.templates[idOf(reflect.ValueOf(value))].IsValid()
}
