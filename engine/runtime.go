package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/budget"
	"example.com/callscript/engine/internal/check"
	"example.com/callscript/engine/internal/compile"
	"example.com/callscript/engine/internal/convert"
	"example.com/callscript/engine/internal/ondemand"
	"example.com/callscript/engine/internal/patch"
	"example.com/callscript/internal/limiter"
)

// Runtime is one run as a Builtin sees it. Its methods are for the run's own
// goroutine, while the script is running. They throw as goja does, by panicking.
type Runtime struct {
	script   *Script
	contact  *Contact
	ctx      context.Context
	vm       *goja.Runtime
	meter    *budget.Meter
	values   *convert.Converter
	realm    *patch.Realm
	install  func(name string) // see package ondemand
	hold     limiter.Hold
	recorder recorder
	recovery *recovery // or nil

	vars          *goja.Object
	callerAlias   goja.Value // or nil; see setUpVars
	varsMayChange bool

	shared  map[string]*goja.Object          // see Once
	loaded  []*compile.Module                // the script, and the files that it has required
	modules map[*compile.Module]*goja.Object // the module object of each of those files

	actions          []boundAction
	actionCount      int
	uncountedActions int // those before the present onRelease handler

	rejections []rejection
	jobStack   compile.Stack // of the then or await whose job ran last
	failure    *Error        // set by end

	releaseHandlers []goja.Value
	isReleasing     bool
}

// VM is the run's JavaScript runtime.
func (r *Runtime) VM() *goja.Runtime { return r.vm }

// Function makes a JavaScript function.
func (r *Runtime) Function(name string, body func(goja.FunctionCall) goja.Value) *goja.Object {
	function := r.vm.ToValue(body).ToObject(r.vm)
	must(function.DefineDataProperty("name", r.vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return function
}

// Throw throws a TypeError, which the script may catch.
func (r *Runtime) Throw(format string, args ...any) {
	panic(r.vm.NewTypeError("%s", fmt.Sprintf(format, args...)))
}

// FromJSON builds the value that JSON.parse would, but an integer beyond 2^53 is a BigInt.
func (r *Runtime) FromJSON(value JSON) goja.Value { return r.values.Decode(value.text) }

// ToJSON encodes a value as JSON.stringify does, with a BigInt as its digits.
// For what has no JSON, such as a function, it returns undefined.
func (r *Runtime) ToJSON(value goja.Value) (JSON, error) {
	text, err := r.values.Encode(value, convert.Options{})
	return JSON{text}, err
}

// Lookup returns the data that names lead to from root, or nil.
func (r *Runtime) Lookup(root goja.Value, names []string) goja.Value {
	return convert.Lookup(root, names)
}

// Secret returns a configured secret.
func (r *Runtime) Secret(name string) string {
	return configured(r, "secrets", r.script.engine.config.Secrets, name)
}

// Setting returns one of the configuration's settings.
func (r *Runtime) Setting(name string) JSON {
	return configured(r, "settings", r.script.engine.config.Settings, name)
}

func configured[T any](r *Runtime, section string, all map[string]Setting[T], name string) T {
	setting, found := all[name]
	if !found {
		r.Throw("%s", check.NotConfigured(section, name, slices.Sorted(maps.Keys(all))))
	}
	if setting.Err != nil {
		r.abort(setting.Err, r.stack())
	}
	return setting.Value
}

// Once returns what build has returned the first time in this run, for built-ins that share something.
func (r *Runtime) Once(name string, build func() *goja.Object) *goja.Object {
	if r.shared[name] == nil {
		if r.shared == nil {
			r.shared = map[string]*goja.Object{}
		}
		r.shared[name] = build()
	}
	return r.shared[name]
}

// Conceal has a value masked that no name gives away.
func (r *Runtime) Conceal(secret string) { r.recorder.masker().LearnSecret(secret) }

// Log records a console step: level is "log", "warn" or "error".
func (r *Runtime) Log(level string, arguments []JSON) {
	if r.recorder.logRoom.left >= 0 {
		r.learnSecretVars()
	}
	r.recorder.log("console."+level, r.stack(), arguments)
}

// UUID returns a random UUID, which the trace keeps for a replay.
func (r *Runtime) UUID() string { return r.recorder.inputs.uuid() }

// TimeZone is the business unit's.
func (r *Runtime) TimeZone() *time.Location { return cmp.Or(r.script.engine.config.TimeZone, time.UTC) }

// OnRelease has handler called once the script has ended, however it does.
func (r *Runtime) OnRelease(handler goja.Value) {
	if !r.isReleasing {
		r.releaseHandlers = append(r.releaseHandlers, handler)
	}
}

// Raw returns a String object that is never taken for a template.
func (r *Runtime) Raw(text string) goja.Value {
	return r.values.Mark(r.vm.ToValue(text).ToObject(r.vm), text, nil)
}

// Refused returns a stand-in for text that could not be made. As a property it
// is invalid input, with problem as the cause; any use of it as text throws.
func (r *Runtime) Refused(problem error) goja.Value {
	object := r.vm.NewObject()
	throw := r.Function("toString", func(goja.FunctionCall) goja.Value {
		r.Throw("%v", problem)
		return nil
	})
	must(object.Set("toString", throw))
	must(object.Set("toJSON", throw))
	return r.values.Mark(object, "", problem)
}

func (r *Runtime) installFor(m *compile.Module) {
	for _, name := range m.Names {
		r.install(name)
	}
}

func (r *Runtime) installForKey(call goja.FunctionCall) goja.Value {
	r.install(ondemand.NameOfKey(call.Argument(0)))
	return call.Argument(0)
}

func (r *Runtime) passVariable(call goja.FunctionCall) goja.Value {
	name := call.Argument(1).String()
	if r.actionOf(call.Argument(0)) != nil {
		return r.values.PassOn(r.vars, name)
	}
	return cmp.Or(r.vars.Get(name), goja.Undefined())
}

func (r *Runtime) variableForLength(call goja.FunctionCall) goja.Value {
	return r.values.ForLength(r.vars, call.Argument(0).String())
}

func nameFunction(call goja.FunctionCall) goja.Value {
	function, _ := call.Argument(0).(*goja.Object)
	must(function.DefineDataProperty("name", call.Argument(1), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return function
}

func (r *Runtime) setGlobal(global Builtin) {
	if value := global.Install(r); value != nil {
		convert.Define(r.vm.GlobalObject(), global.Name, value)
	}
}

func (r *Runtime) setHook(name string, function goja.Value) {
	must(r.vm.GlobalObject().DefineDataProperty(name, function, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
}

// evaluate returns the function of a file.
func (r *Runtime) evaluate(m *compile.Module) goja.Value {
	function, err := r.vm.RunProgram(m.Code)
	must(err)
	return function
}

func (r *Runtime) call(function goja.Value, arguments ...goja.Value) goja.Value {
	callable, _ := goja.AssertFunction(function)
	value, err := callable(goja.Undefined(), arguments...)
	must(err)
	return value
}

// must throws on what goja has caught.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
