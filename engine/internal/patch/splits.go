package patch

// This file tells the run which texts its script takes apart, since masking must know if one is a secret.

import (
	"strings"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/ondemand"
)

func splitPatches() []Patch {
	iterate := []string{ondemand.Iteration, ondemand.YieldDelegation, "from", "Set", "groupBy", "iterator"}
	patches := []Patch{{Names: iterate, Apply: func(r *Realm) {
		prototype := r.stringPrototype()
		must(prototype.SetSymbol(goja.SymIterator, r.wrapped(prototype.GetSymbol(goja.SymIterator), noteSplit)))
	}}}
	for name := range strings.FieldsSeq(`at charAt charCodeAt codePointAt match matchAll replace replaceAll
		slice split substr substring`) {
		apply := func(r *Realm) { r.wrap(r.stringPrototype(), name, noteSplit) }
		patches = append(patches, Patch{Names: []string{name}, Apply: apply})
	}
	return patches
}

// stringPrototype does without the String constructor, which is dear to make.
func (r *Realm) stringPrototype() *goja.Object { return r.vm.ToValue("").ToObject(r.vm).Prototype() }

// noteSplit passes over a call that finds nothing or gives the whole text, as one that checks or cleans a PIN does.
func noteSplit(r *Realm, call goja.FunctionCall, original native) goja.Value {
	call = r.onText(call)
	if _, hasCallback := goja.AssertFunction(call.Argument(1)); hasCallback {
		r.noteSplit(call.This) // before the callback can pass a piece on
	}
	result := original(call)
	whole := result
	if list, ok := result.(*goja.Object); ok && list.ClassName() == "Array" && lengthOf(list) == 1 {
		whole = list.GetIdx(0)
	}
	if !isNullish(whole) && !whole.SameAs(call.This) {
		r.noteSplit(call.This)
	}
	return result
}
