package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/callscript/internal/suggest"
	"example.com/callscript/internal/template"
)

// Origin tells where a property's text came from.
type Origin uint8

// The origins of text. Values of other kinds are Computed.
const (
	Computed Origin = iota // made at run time: data, never filled
	Authored               // equal to a string literal with placeholders: a template
	Verbatim               // from raw(), or a variable that was filled in already
)

// Value is one property as it was given. The zero Value means not given.
type Value struct {
	JSON
	Origin Origin
}

// Problem is one fault in an action's input.
type Problem struct {
	Property string // empty if it concerns none
	Code     string // CodeInvalidInput or CodeMissingVariable
	Message  string
}

// Input is an action's properties, checked against its declaration. It is
// valid only during Prepare. Its methods take declared names, and panic on others.
type Input struct {
	action   *action
	scope    scope
	slots    []slot // by the property's index
	unknown  []Field
	problems []Problem
	presets  []Field
}

type slot struct {
	Value
	given    bool // even if empty or refused
	rejected bool
	shown    JSON // in the trace
}

// scope is what an Input needs from its surroundings.
type scope interface {
	variable(path string) string
	isLiteral(text string) bool
	theScript() *Script
	runID() string
}

func (in *Input) slot(name string) *slot {
	for i := range in.slots {
		if in.action.Properties[i].Name == name {
			return &in.slots[i]
		}
	}
	panic(fmt.Sprintf("the property %q is not declared", name))
}

// Value returns a property with its placeholders unfilled, for an action that
// must encode them itself. Only one that was nothing but a placeholder has been
// replaced, by the variable.
func (in *Input) Value(name string) Value { return in.slot(name).Value }

// Text returns a property as text, with placeholders filled as they are.
func (in *Input) Text(name string) string {
	s := in.slot(name)
	in.fill(name, s)
	return s.Text()
}

func (in *Input) fill(name string, s *slot) {
	if s.Origin != Authored {
		return
	}
	text, err := template.Text(s.Text(), in.scope.variable)
	if err != nil {
		in.Reject(name, err)
		return
	}
	s.Value = Value{TextJSON(text), Verbatim}
	s.shown = s.JSON
}

// Number returns a property as a number, or 0.
func (in *Input) Number(name string) float64 {
	number, _ := strconv.ParseFloat(in.slot(name).text, 64)
	return number
}

// Bool reports whether a property is true.
func (in *Input) Bool(name string) bool { return in.slot(name).text == "true" }

// Var returns the contact's variable at a dotted path, or undefined.
func (in *Input) Var(path string) JSON { return JSON{in.scope.variable(path)} }

// Script is the name of the script in its project: its path there, without .js.
func (in *Input) Script() string {
	script := in.scope.theScript()
	return strings.TrimSuffix(cmp.Or(script.main.path, script.main.name), ".js")
}

// RunID identifies the run, as its trace does.
func (in *Input) RunID() string { return in.scope.runID() }

// Label is the action's caption as in Taken: safe to store and show unmasked.
func (in *Input) Label() string {
	script := in.scope.theScript()
	if written := in.slots[captionIndex].Text(); written != "" && script.survey.names[written] {
		return written
	}
	return in.action.Name
}

// Preset sets a variable whichever branch is taken, on bad input too, unless
// the Result sets it.
func (in *Input) Preset(name string, value JSON) { in.presets = append(in.presets, Field{name, value}) }

// Reject records a problem with a property, which then counts as not given. The
// message is the property's name, a colon and err. A nil err is ignored.
func (in *Input) Reject(name string, err error) {
	if err == nil {
		return
	}
	s := in.slot(name)
	if s.rejected {
		return // later problems follow from the first
	}
	s.Value, s.rejected = Value{}, true
	code := CodeInvalidInput
	if errors.As(err, new(*template.MissingError)) {
		code = CodeMissingVariable
	}
	in.problems = append(in.problems, Problem{Property: name, Code: code, Message: name + ": " + err.Error()})
}

// Rejected reports whether a property has a problem, so that Prepare can skip
// the checks that depend on it.
func (in *Input) Rejected(name string) bool { return in.slot(name).rejected }

// give takes one property as the script or a template wrote it.
func (in *Input) give(name string, value Value, problem error) {
	i := in.action.propertyIndex(name)
	if i < 0 {
		in.unknown = append(in.unknown, Field{name, value.JSON})
		in.refuse(name, fmt.Sprintf("%s has no property %q%s", in.action.Name, name, suggest.Hint(name, in.action.propertyNames())))
		return
	}
	property, s := &in.action.Properties[i], &in.slots[i]
	if s.given {
		problem = errors.New("it is given twice, in different letter case")
	}
	s.Value, s.shown, s.given = value, value.JSON, true
	if problem == nil && !property.Verbatim && s.Origin == Computed {
		problem = in.findPlaceholders(property, s)
	}
	if problem == nil && !s.rejected {
		problem = in.conform(property, s)
	}
	in.Reject(property.Name, problem)
}

func (in *Input) findPlaceholders(property *Property, s *slot) error {
	if s.Kind() != Text || !strings.Contains(s.text, "{") {
		return nil
	}
	text := s.Text()
	if !in.scope.isLiteral(text) {
		return nil
	}
	s.Origin = Authored
	p, _ := template.Leading(text)
	switch {
	case p.Source == text && property.Kinds != Text:
		value, err := p.JSON(in.scope.variable)
		if err != nil {
			return err
		}
		s.Value, s.shown = Value{JSON{value}, Verbatim}, JSON{value}
	case p.Source == text || property.Kinds&Text == 0 || property.Choices != nil:
		in.fill(property.Name, s)
	}
	return nil
}

// conform holds a value to its declaration.
func (in *Input) conform(property *Property, s *slot) error {
	if s.Kind() == Null || s.text == `""` {
		s.Value = Value{}
		return nil
	}
	if s.Kind() == Text && property.Kinds&Text == 0 {
		// Variables from a command line or a CSV file are always text.
		if meant, err := ParseJSON(withoutLeadingZeros(s.Text())); err == nil && meant.Kind()&property.Kinds&(Number|Boolean) != 0 {
			s.JSON = meant
		}
	}
	if s.Kind()&property.Kinds == 0 {
		return fmt.Errorf("it must be %s, not %s", property.Kinds&^Null, s.Kind())
	}
	if s.Kind() == Number && property.Max > property.Min {
		if n := in.Number(property.Name); n < property.Min || n > property.Max {
			return fmt.Errorf("%.40s is not between %v and %v", s.text, property.Min, property.Max)
		}
	}
	if property.Choices != nil {
		text := s.Text()
		i := slices.IndexFunc(property.Choices, func(choice string) bool { return strings.EqualFold(choice, text) })
		if i < 0 {
			if text = strconv.Quote(text); len(text) > 40 {
				text = "it" // cut short, a secret could no longer be masked
			}
			return fmt.Errorf("%s is not one of %s", text, strings.Join(property.Choices, ", "))
		}
		s.JSON = TextJSON(property.Choices[i])
	}
	return nil
}

func withoutLeadingZeros(text string) string {
	for len(text) > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9' {
		text = text[1:]
	}
	return text
}

// applyDefaults ends the giving of properties.
func (in *Input) applyDefaults() {
	for i := range in.slots {
		property, s := &in.action.Properties[i], &in.slots[i]
		if s.text != "" || s.rejected {
			continue
		}
		s.JSON = property.Default
		if property.Required {
			in.Reject(property.Name, errors.New("it is required"))
		}
	}
}

// refuse records a problem that concerns no declared property.
func (in *Input) refuse(name, message string) {
	in.problems = append(in.problems, Problem{Property: name, Code: CodeInvalidInput, Message: message})
}

// caption is the step's label. A placeholder without a value is no reason to
// refuse the action, so it stays as written.
func (in *Input) caption() string {
	caption := in.slots[captionIndex].Text()
	if caption == "" {
		return in.action.Name
	}
	if strings.Contains(caption, "{") && in.scope.isLiteral(caption) {
		if filled, err := template.Text(caption, in.scope.variable); err == nil {
			return filled
		}
	}
	return caption
}

// shown returns the properties for the trace.
func (in *Input) shown() []Field {
	fields := make([]Field, 0, len(in.slots)/2)
	for i, s := range in.slots {
		if s.given && i != captionIndex {
			fields = append(fields, Field{in.action.Properties[i].Name, s.shown})
		}
	}
	return append(fields, in.unknown...)
}

// invalid is the Result of input that has problems.
func (in *Input) invalid() Result {
	const mostListed = 10
	var messages []string
	for _, problem := range in.problems[:min(len(in.problems), mostListed)] {
		messages = append(messages, problem.Message)
	}
	return Result{Branch: in.action.InvalidBranch, Failure: &Failure{Code: in.problems[0].Code, Message: strings.Join(messages, " | ")}}
}
