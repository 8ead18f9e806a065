// Package convert turns JSON text into a script's values, and those back into
// JSON text. An integer beyond 2^53 is a BigInt in the script, and keeps its digits.
// Each run has one Converter, whose methods throw as goja does, by panicking.
package convert

import (
	"slices"
	"weak"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/budget"
	"example.com/callscript/internal/text/jsontext"
)

// Converter converts the values of one runtime.
type Converter struct {
	vm              *goja.Runtime
	meter           *budget.Meter
	objectPrototype *goja.Object
	names           []string

	isEager      bool // nothing is built lazily any more
	latest       *group
	earlier      []weak.Pointer[group]
	passedOn     map[*goja.Object]*waiting          // by their stand-ins; see PassOn
	lookupGetter func(goja.FunctionCall) goja.Value // see TakeBuiltins
	marks        map[*goja.Object]*mark
	scratch      []byte
}

// mark makes an object stand for text, or for the problem that there is none.
type mark struct {
	text    string
	problem error
}

// New returns the Converter of a runtime in which no script has run. The names, which
// are sorted, are those that the script will probably read. They affect only the cost.
func New(vm *goja.Runtime, meter *budget.Meter, names []string) *Converter {
	return &Converter{vm: vm, meter: meter, names: names, objectPrototype: vm.NewObject().Prototype()}
}

// Mark has object encoded as text or, if problem is not nil, refused with that.
func (c *Converter) Mark(object *goja.Object, text string, problem error) *goja.Object {
	if c.marks == nil {
		c.marks = map[*goja.Object]*mark{}
	}
	c.marks[object] = &mark{text, problem}
	return object
}

// IsMarked reports whether value has been passed to Mark.
func (c *Converter) IsMarked(value goja.Value) bool {
	object, _ := value.(*goja.Object)
	return c.marks[object] != nil
}

// Lookup returns the value that names lead to from root, or nil.
func Lookup(root goja.Value, names []string) goja.Value {
	value, followed := jsontext.Walk(root, names, func(parent goja.Value, name string) (goja.Value, bool) {
		child := Child(parent, name)
		return child, child != nil
	})
	if followed < len(names) {
		return nil
	}
	return value
}

// Child returns the data under name in an object or array, or nil. What JSON
// would not hold, such as a method or an array's length, is not data.
func Child(parent goja.Value, name string) goja.Value {
	object, ok := parent.(*goja.Object)
	if !ok || object.ClassName() != "Object" && !jsontext.IsIndex(name) {
		return nil
	}
	if name == "__proto__" && !slices.Contains(object.Keys(), name) {
		return nil
	}
	child := object.Get(name)
	if _, isFunction := goja.AssertFunction(child); isFunction || goja.IsUndefined(child) {
		return nil
	}
	return child
}

// Define sets a plain property, and runs no setter.
func Define(object *goja.Object, name string, value goja.Value) {
	must(object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
}

// must throws on what goja has caught.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
