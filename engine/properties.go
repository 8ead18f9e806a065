package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/check"
	"example.com/callscript/engine/internal/convert"
	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/text/placeholder"
	"example.com/callscript/internal/text/printable"
	"example.com/callscript/internal/text/suggest"
)

// readInput turns the argument of an action's call into an Input: the script's
// properties first, then those of a template, then the defaults.
func (r *Runtime) readInput(a *action, argument goja.Value) *Input {
	in := newInput(r.script, a)
	in.run = r
	in.withMasker = hidden.New[mask.Lender]((*maskLender)(r))
	if object, ok := argument.(*goja.Object); ok && object.ClassName() == "Object" {
		for _, name := range object.Keys() {
			if value := object.Get(name); value != nil && !goja.IsUndefined(value) {
				r.readProperty(in, name, value)
			}
		}
	} else if !goja.IsUndefined(argument) {
		in.problems = append(in.problems, problem{code: CodeInvalidInput, message: check.NotAnObject(a.Name)})
	}
	if err := in.applyTemplate(); err != nil {
		r.abort(err, r.stack())
	}
	in.applyDefaults()
	return in
}

func (r *Runtime) readProperty(in *Input, name string, value goja.Value) {
	origin := Computed
	if r.values.IsMarked(value) {
		origin = Verbatim
	} else if r.isTemplate(value) {
		origin = Authored
	}
	options := convert.Options{Strict: true}
	if i := in.action.propertyIndex(name); i >= 0 && !in.action.Properties[i].Verbatim {
		options.CheckNested = r.checkNestedText
	}
	text, err := r.values.Encode(value, options)
	if text == "" && err == nil {
		err = errors.New("it must be data, not a function or symbol")
	}
	in.set(name, Value{JSON{text}, origin}, err)
}

// written returns a value that stands in the source or the configuration.
func written(value JSON) Value {
	if value.Kind() == Text && placeholder.In(value.Text()) {
		return Value{value, Authored}
	}
	return Value{JSON: value}
}

// set takes one property as the script or a template wrote it, or the error that kept it from being read.
func (in *Input) set(name string, value Value, err error) {
	i := in.action.propertyIndex(name)
	if i < 0 {
		hint := suggest.Hint(name, in.action.propertyNames())
		message := fmt.Sprintf("%s has no property %q%s", in.action.Name, name, hint)
		in.unknown = append(in.unknown, Field{name, value.JSON})
		in.problems = append(in.problems, problem{name, CodeInvalidInput, message})
		return
	}
	property, v := &in.action.Properties[i], &in.values[i]
	if v.isSet {
		err = errors.New("it is given twice, in different letter case")
	}
	if property.Verbatim && value.Origin == Authored && i != captionIndex {
		value.Origin = Verbatim
	}
	v.Value, v.shown, v.isSet = value, value.JSON, true
	if err == nil && !property.Verbatim && value.Origin == Authored {
		err = in.fillEarly(property, v)
	}
	if err == nil && !v.isRejected {
		err = v.conform(property)
	}
	if err != nil {
		in.reject(property.Name, err, true)
	}
}

// fillEarly fills the placeholders of a property whose kind or choice depends on them.
func (in *Input) fillEarly(property *Property, v *propertyValue) error {
	p, _ := placeholder.Leading(v.Text())
	isWhole := p.Source == v.Text()
	needsFilling := isWhole || property.Kinds&Text == 0 || property.Choices != nil
	switch {
	case in.run == nil && needsFilling:
		v.Value = Value{}
		v.isComputed, v.isRejected = true, true
	case in.run == nil:
		v.hasStandIns = true
	case isWhole && property.Kinds != Text:
		value, err := p.JSON(in.variable)
		if err != nil {
			return err
		}
		v.Value = Value{JSON{value}, Verbatim}
		v.shown = v.JSON
	case needsFilling:
		in.fill(property.Name, v)
	}
	return nil
}

// conform holds a value to its declaration.
func (v *propertyValue) conform(property *Property) error {
	if (v.Kind() == Null || v.text == `""`) && !property.KeepsEmpty {
		v.Value = Value{}
		return nil
	}
	if v.Kind() == Text && property.Kinds&Text == 0 {
		// Variables from a command line or a CSV file are always text.
		meant, err := ParseJSON(withoutLeadingZeros(v.Text()))
		if err == nil && meant.Kind()&property.Kinds&(Number|Boolean) != 0 {
			v.JSON = meant
		}
	}
	if v.Kind()&property.Kinds == 0 {
		return fmt.Errorf("it must be %s, not %s", property.Kinds&^Null, v.Kind())
	}
	if v.Kind() == Number && property.Max > property.Min {
		if number, _ := strconv.ParseFloat(v.text, 64); number < property.Min || number > property.Max {
			return fmt.Errorf("%.40s is not between %.15g and %.15g", v.text, property.Min, property.Max)
		}
	}
	if property.Choices != nil {
		text := v.Text()
		i := slices.IndexFunc(property.Choices, func(choice string) bool { return strings.EqualFold(choice, text) })
		if i < 0 {
			return fmt.Errorf("%s is not one of %s", printable.Quote(text), strings.Join(property.Choices, ", "))
		}
		v.JSON = TextJSON(property.Choices[i])
	}
	return nil
}

func withoutLeadingZeros(text string) string {
	for len(text) > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9' {
		text = text[1:]
	}
	return text
}

// applyTemplate sets the saved properties that the call itself did not. Its
// error is that of a template that lacks a value.
func (in *Input) applyTemplate() error {
	name := in.Text("template")
	if name == "" {
		return nil
	}
	templates := in.script.engine.config.Templates
	saved, found := templates[name]
	if !found {
		hint := suggest.HintKey(name, templates)
		in.Reject("template", fmt.Errorf("the configuration has no template %q%s", name, hint))
	}
	if saved.Err != nil {
		return saved.Err
	}
	for property, value := range saved.Value.Members() {
		var err error
		if i := in.action.propertyIndex(property); i >= 0 {
			if in.values[i].text != "" || in.values[i].isRejected {
				continue
			}
			if in.run == nil && check.IsShapedByVariables(in.action.Properties[i].described(), value.text) {
				in.values[i].isRejected, in.values[i].isComputed = true, true // so that nothing is said of it
				continue
			}
			in.values[i].isSet = false
			if in.run != nil && value.Kind()&(Array|Object) != 0 && !in.action.Properties[i].Verbatim {
				err = in.run.checkSavedData(name, value)
			}
		}
		in.set(property, written(value), err)
	}
	return nil
}

func (in *Input) applyDefaults() {
	for i := range in.values {
		property, v := &in.action.Properties[i], &in.values[i]
		if v.text != "" || v.isRejected {
			continue
		}
		v.JSON = property.Default
		if property.Required {
			in.reject(property.Name, errors.New("it is required"), true)
		}
	}
}
