package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/compile"
	"example.com/callscript/engine/internal/convert"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/placeholder"
	"example.com/callscript/internal/text/suggest"
)

// variable returns the JSON that fills a placeholder, or "".
func (r *Runtime) variable(path string) string {
	value := convert.Lookup(r.vars, strings.Split(path, "."))
	if _, isObject := value.(*goja.Object); isObject {
		r.install(varsName) // a toJSON of the script's may change it
	}
	text, err := r.values.Encode(value, convert.Options{})
	if err != nil {
		r.Throw("vars.%s cannot fill a placeholder: %v", path, err)
	}
	return text
}

// similarVariable returns path with its first missing name replaced by one that is there and like it, or "".
func (r *Runtime) similarVariable(path string) string {
	names, parent := strings.Split(path, "."), r.vars
	for i, name := range names {
		child := convert.Child(parent, name)
		if object, isObject := child.(*goja.Object); isObject {
			parent = object
			continue
		}
		names[i] = suggest.Nearest(name, parent.Keys())
		if child != nil || names[i] == "" || names[i] == name {
			break
		}
		return strings.Join(names, ".")
	}
	return ""
}

// isTemplate reports whether value is a literal with placeholders, in a file that the run has loaded.
func (r *Runtime) isTemplate(value goja.Value) bool {
	return slices.ContainsFunc(r.loaded, func(m *compile.Module) bool { return m.HasTemplate(value) })
}

// The checks below refuse a placeholder that its author meant to be filled, where it would not be.

const notFilledInside = "placeholders are not filled inside an object, so %s would go out as it is; "

// checkNestedText judges a string inside an object or array of the script's.
func (r *Runtime) checkNestedText(value goja.String) error {
	text := value.String()
	p, found := r.placeholderWithVariable(text)
	if !found || !r.isTemplate(value) {
		return nil
	}
	filled := strings.Replace(text, p.Source, "${vars."+p.Path+"}", 1)
	const advice = "write `%s`, or raw(%s) if the braces are meant"
	return fmt.Errorf(notFilledInside+advice, p.Source, filled, jsontext.Quote(text))
}

// checkSavedData judges an object or array in a template of the configuration.
func (r *Runtime) checkSavedData(template string, data JSON) error {
	for _, text := range jsontext.Strings(data.text) {
		if p, found := r.placeholderWithVariable(text); found {
			const advice = `in the template %q write the property as JSON text in quotes, as in '{"to":"%[1]s"}'`
			return fmt.Errorf(notFilledInside+advice, p.Source, template)
		}
	}
	return nil
}

// placeholderWithVariable returns the first placeholder of a literal that names a variable.
func (r *Runtime) placeholderWithVariable(literal string) (placeholder.Placeholder, bool) {
	for _, p := range placeholder.Parts(literal) {
		if root, _, _ := strings.Cut(p.Path, "."); root != "" && convert.Child(r.vars, root) != nil {
			return p, true
		}
	}
	return placeholder.Placeholder{}, false
}

// checkComputedText judges text that the script has put together. A placeholder
// that came in with the run's data, or with a package's text, is data.
func (r *Runtime) checkComputedText(text string) error {
	for _, m := range r.loaded {
		for _, written := range m.Placeholders {
			isFromPackage := func(data string) bool { return strings.Contains(data, written) && strings.Contains(text, data) }
			if strings.Contains(text, written) && !r.recorder.hasReceived(written) &&
				!slices.ContainsFunc(m.PackageTexts, isFromPackage) {
				p, _ := placeholder.First(written)
				return fmt.Errorf("the text was computed, so its %s would not be filled; write it as one literal, "+
					"with ${vars.%s} in a template literal, or as raw(…) if the braces are meant", p.Source, p.Path)
			}
		}
	}
	return nil
}
