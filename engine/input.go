package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/callscript/engine/internal/check"
	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/text/placeholder"
)

// Input is an action's properties, validated against its declaration. Prepare
// reads them with Text, Number, Bool and Value, and reports further problems with
// Reject. If there are any, the script takes the action's InvalidBranch.
//
// An Input is valid only during Prepare. Its methods take declared names, and
// panic on others.
type Input struct {
	withMasker
	script *Script
	action *action
	run    *Runtime // nil under Check

	values       []propertyValue // by the property's index
	unknown      []Field         // the properties that the action does not have
	problems     []problem
	presets      []Field
	readsOnly    bool
	isRepeatable bool

	// These are for Check, to which some values are unknown.
	hasReadUnknown bool
	warnings       []check.Problem
}

type withMasker = hidden.Value[mask.Lender]

func newInput(script *Script, a *action) *Input {
	return &Input{script: script, action: a, values: make([]propertyValue, len(a.Properties))}
}

// Value is one property as the script set it. The zero Value means that it is not set.
type Value struct {
	JSON
	Origin Origin
}

// Origin tells where a property's text came from.
type Origin uint8

// The origins of text. Values of other kinds are Computed.
const (
	Computed Origin = iota // made at run time: data, never filled
	Authored               // a string literal with placeholders: a template
	Verbatim               // from raw(), or a variable that was filled in already
)

type propertyValue struct {
	Value
	shown      JSON // in the trace
	isSet      bool // even if empty or rejected
	isRejected bool
	// Under Check: some of it is computed, or its placeholders will get stand-ins.
	isComputed, hasStandIns bool
}

type problem struct{ property, code, message string }

func (in *Input) find(name string) *propertyValue {
	for i := range in.values {
		if in.action.Properties[i].Name == name {
			return &in.values[i]
		}
	}
	panic(fmt.Sprintf("the property %q is not declared", name))
}

func (in *Input) read(name string) *propertyValue {
	v := in.find(name)
	in.hasReadUnknown = in.hasReadUnknown || v.isComputed || v.hasStandIns
	return v
}

// Value returns a property with its placeholders unfilled, for an action that
// must encode them itself. Only one that was nothing but a placeholder has been
// replaced, by the variable.
func (in *Input) Value(name string) Value { return in.read(name).Value }

// Text returns a property as text, with placeholders filled as they are. It
// rejects computed text in which the author has left a placeholder.
func (in *Input) Text(name string) string {
	v := in.read(name)
	if in.run != nil && v.Origin == Computed && v.Kind() == Text && strings.Contains(v.text, "{") {
		in.Reject(name, in.run.checkComputedText(v.Text()))
	}
	in.fill(name, v)
	return v.Text()
}

// Number returns a property as a number, or 0.
func (in *Input) Number(name string) float64 {
	number, _ := strconv.ParseFloat(in.read(name).text, 64)
	return number
}

// Bool reports whether a property is true.
func (in *Input) Bool(name string) bool { return in.read(name).text == "true" }

// Var returns the contact's variable at a dotted path, or undefined.
func (in *Input) Var(path string) JSON { return JSON{in.variable(path)} }

func (in *Input) variable(path string) string {
	if in.run == nil {
		return check.StandIn
	}
	return in.run.variable(path)
}

// Script is the name of the script in its project: its path there, without .js or .ts.
func (in *Input) Script() string { return sourceinfo.ScriptName(in.script.Path()) }

// TimeZone is the business unit's.
func (in *Input) TimeZone() *time.Location { return cmp.Or(in.script.engine.config.TimeZone, time.UTC) }

// RunID identifies the run, as its trace does.
func (in *Input) RunID() string {
	if in.run == nil {
		return "check"
	}
	return in.run.recorder.runID()
}

// Label is the action's caption as in Taken: safe to store and show unmasked.
func (in *Input) Label() string {
	if caption := in.values[captionIndex].Text(); caption != "" && in.script.program.Info.Strings[caption] {
		return caption
	}
	return in.action.Name
}

// ReadsOnly says that the Call changes nothing, so a hang-up may cut it short.
func (in *Input) ReadsOnly() { in.readsOnly = true }

// Repeatable says that the Call does no harm if it is made twice. A run that is
// resumed after a crash then makes it again, where it would else take the FaultBranch.
func (in *Input) Repeatable() { in.isRepeatable = true }

// Preset sets a variable whichever branch is taken, on bad input too, unless
// the Result sets it.
func (in *Input) Preset(name string, value JSON) { in.presets = append(in.presets, Field{name, value}) }

// Reject records a problem with a property, which then counts as not set. The
// message is the property's name, a colon and err. A nil err is ignored.
//
// Check reports the problem too, if all that Prepare has read so far is literal.
func (in *Input) Reject(name string, err error) {
	if err != nil {
		in.reject(name, err, !in.hasReadUnknown)
	}
}

// RejectGiven is Reject for a problem that depends on no other property than
// those listed, so that Check reports it whatever else the script computes. List
// the property itself if the problem depends on what its placeholders hold.
func (in *Input) RejectGiven(name string, err error, dependsOn ...string) {
	if err != nil {
		isUnknown := func(other string) bool { return in.find(other).isComputed || in.find(other).hasStandIns }
		in.reject(name, err, !slices.ContainsFunc(dependsOn, isUnknown))
	}
}

// IsCheck reports whether the Input is Check's, so that a run need not work out what to Warn of.
func (in *Input) IsCheck() bool { return in.run == nil }

// Warn has Check warn of a property that is allowed, but probably not meant. In a run it does nothing.
func (in *Input) Warn(name, message string, dependsOn ...string) {
	isComputed := func(other string) bool { return in.find(other).isComputed }
	if in.run == nil && !in.find(name).isRejected && !slices.ContainsFunc(dependsOn, isComputed) {
		in.warnings = append(in.warnings, check.Problem{
			Property: name, Message: name + ": " + message, IsWarning: true,
		})
	}
}

// Rejected reports whether a property has a problem, so that Prepare can skip
// the checks that depend on it.
func (in *Input) Rejected(name string) bool { return in.read(name).isRejected }

func (in *Input) reject(name string, err error, isCertain bool) {
	v := in.find(name)
	if v.isRejected {
		return // later problems follow from the first
	}
	v.Value, v.isRejected = Value{}, true
	if !isCertain {
		v.isComputed = true
		return
	}
	code := CodeInvalidInput
	if missing, ok := errors.AsType[*placeholder.MissingError](err); ok && in.run != nil {
		code = CodeMissingVariable
		missing.Similar = in.run.similarVariable(missing.Placeholder.Path)
	}
	in.problems = append(in.problems, problem{name, code, name + ": " + err.Error()})
}

func (in *Input) fill(name string, v *propertyValue) {
	if v.Origin != Authored {
		return
	}
	text, err := placeholder.Text(v.Text(), in.variable)
	if err != nil {
		in.Reject(name, err)
		return
	}
	v.Value = Value{TextJSON(text), Verbatim}
	v.shown = v.JSON
}

// caption is the step's label. A placeholder without a value is no reason to
// refuse the action, so it stays as written.
func (in *Input) caption() string {
	caption := in.values[captionIndex]
	if caption.text == "" {
		return in.action.Name
	}
	if caption.Origin == Authored {
		if filled, err := placeholder.Text(caption.Text(), in.variable); err == nil {
			return filled
		}
	}
	return caption.Text()
}

// shown returns the properties for the trace.
func (in *Input) shown() []Field {
	fields := make([]Field, 0, len(in.values)/2)
	for i, v := range in.values {
		if v.isSet && i != captionIndex {
			fields = append(fields, Field{in.action.Properties[i].Name, v.shown})
		}
	}
	return append(fields, in.unknown...)
}

// invalid is the Result of input that has problems.
func (in *Input) invalid() Result {
	const maxListed = 10
	var messages []string
	for _, p := range in.problems[:min(len(in.problems), maxListed)] {
		messages = append(messages, p.message)
	}
	failure := &Failure{Code: in.problems[0].code, Message: strings.Join(messages, " | ")}
	return Result{Branch: in.action.InvalidBranch, Failure: failure}
}
