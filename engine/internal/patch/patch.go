// Package patch mends JavaScript's own built-ins where goja's would let data
// exhaust the process, or would depart from ECMAScript.
//
// All lists the patches, each with the names that lead to it, for package ondemand.
package patch

import (
	"fmt"
	"slices"
	"sync"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/budget"
)

// Patch is one change to a runtime.
type Patch struct {
	Names []string
	Apply func(*Realm)
}

// All returns every patch.
var All = sync.OnceValue(func() []Patch {
	return slices.Concat(arrayPatches(), stringPatches(), splitPatches(),
		bufferPatches(), jsonPatches(), datePatches(), interruptPatches())
})

// NewRealm prepares for patching a runtime. Before a built-in allocates much at
// once, the pool is asked whether the process can spare that.
func NewRealm(vm *goja.Runtime, pool *budget.Pool, noteSplit SplitNoter) *Realm {
	return &Realm{vm: vm, pool: pool, noteSplit: noteSplit}
}

// Realm is the state of one runtime's patches.
type Realm struct {
	vm        *goja.Runtime
	pool      *budget.Pool
	noteSplit SplitNoter
	joining   []*goja.Object // the arrays that join is inside

	matchCounter          native // once it is needed
	longStringsAreLimited bool
}

// SplitNoter is told of a text or number that the script takes apart, and of any first results.
type SplitNoter func(value goja.Value, results ...goja.Value)

// native is the form in which goja exports a function.
type native = func(goja.FunctionCall) goja.Value

// wrapper stands in for a built-in function, which it is given.
type wrapper func(r *Realm, call goja.FunctionCall, original native) goja.Value

// method returns the patch that wraps a method of the object at path, such as Array, prototype.
func method(name string, w wrapper, path ...string) Patch {
	return Patch{Names: []string{name}, Apply: func(r *Realm) { r.wrap(r.object(path...), name, w) }}
}

// script returns the patch that runs JavaScript.
func script(source string, names ...string) Patch {
	program := goja.MustCompile("", source, true)
	return Patch{Names: names, Apply: func(r *Realm) {
		_, err := r.vm.RunProgram(program)
		must(err)
	}}
}

func (r *Realm) object(path ...string) *goja.Object {
	object := r.vm.GlobalObject()
	for _, name := range path {
		object = object.Get(name).ToObject(r.vm)
	}
	return object
}

func (r *Realm) wrap(owner *goja.Object, name string, w wrapper) {
	must(owner.Set(name, r.wrapped(owner.Get(name), w)))
}

// wrapped returns a function that has the name and length of the one that it wraps.
func (r *Realm) wrapped(function goja.Value, w wrapper) *goja.Object {
	old := function.ToObject(r.vm)
	original := exportFunction(old)
	replacement := r.vm.ToValue(func(call goja.FunctionCall) goja.Value { return w(r, call, original) }).ToObject(r.vm)
	for _, property := range [...]string{"length", "name"} {
		must(replacement.DefineDataProperty(property, old.Get(property),
			goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	return replacement
}

// wrapConstructor has each new of a global constructor pass its arguments through prepare.
func (r *Realm) wrapConstructor(name string, prepare func(arguments []goja.Value) []goja.Value) {
	original := r.object(name)
	construct, _ := goja.AssertConstructor(original)
	proxy := r.vm.ToValue(r.vm.NewProxy(original, &goja.ProxyTrapConfig{
		Construct: func(_ *goja.Object, arguments []goja.Value, newTarget *goja.Object) *goja.Object {
			made, err := construct(newTarget, prepare(arguments)...)
			must(err)
			return made
		},
	}))
	// goja's instanceof does not look through a proxy.
	hasInstance := r.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		prototype := call.This.ToObject(r.vm).Get("prototype")
		instance, _ := call.Argument(0).(*goja.Object)
		for instance != nil {
			instance = instance.Prototype()
			if instance != nil && instance.SameAs(prototype) {
				return r.vm.ToValue(true)
			}
		}
		return r.vm.ToValue(false)
	})
	must(original.DefineDataPropertySymbol(goja.SymHasInstance,
		hasInstance, goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	must(r.object(name, "prototype").Set("constructor", proxy))
	must(r.vm.GlobalObject().DefineDataProperty(name, proxy, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// exportFunction returns nil for what is not a function.
func exportFunction(value goja.Value) native {
	callable, ok := goja.AssertFunction(value)
	if !ok {
		return nil
	}
	if direct, ok := value.Export().(native); ok {
		return direct
	}
	return func(call goja.FunctionCall) goja.Value {
		result, err := callable(call.This, call.Arguments...)
		must(err)
		return result
	}
}

// withArgument returns call with argument i replaced.
func withArgument(call goja.FunctionCall, i int, value goja.Value) goja.FunctionCall {
	arguments := make([]goja.Value, max(i+1, len(call.Arguments)))
	for j := range arguments {
		arguments[j] = call.Argument(j)
	}
	arguments[i] = value
	return goja.FunctionCall{This: call.This, Arguments: arguments}
}

func isNullish(value goja.Value) bool {
	return value == nil || goja.IsUndefined(value) || goja.IsNull(value)
}

func throwRangeError(vm *goja.Runtime, format string, args ...any) {
	thrown, err := vm.New(vm.Get("RangeError"), vm.ToValue(fmt.Sprintf(format, args...)))
	must(err)
	panic(thrown)
}

// must throws on what goja has caught.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
