package patch

// This file tells the run which texts its script takes apart, since masking must know if one is a secret.

import (
	"strings"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/ondemand"
)

// The longest texts that are noted. One that is read a part at a time would cost its length for each part.
const maxSplitWhole, maxSplitInParts = 2000, 64

// maxParts is how many items of a result are passed on.
const maxParts = 5

func splitPatches() []Patch {
	iterate := []string{ondemand.Iteration, ondemand.YieldDelegation, "from", "Set", "groupBy", "iterator"}
	patches := []Patch{{Names: iterate, Apply: func(r *Realm) { r.wrapStringIterator(noting(maxSplitWhole)) }}}
	add := func(names string, maxLength float64) {
		for name := range strings.FieldsSeq(names) {
			apply := func(r *Realm) { r.wrap(r.stringPrototype(), name, noting(maxLength)) }
			patches = append(patches, Patch{Names: []string{name}, Apply: apply})
		}
	}
	add("match matchAll replace replaceAll split", maxSplitWhole)
	add("at charAt charCodeAt codePointAt slice substr substring", maxSplitInParts)
	return patches
}

// noting passes over a call that finds nothing or gives the whole text, as one that checks or cleans a PIN does.
func noting(maxLength float64) wrapper {
	return func(r *Realm, call goja.FunctionCall, original native) goja.Value {
		call = r.onText(call)
		if isNullish(call.This) || lengthOf(call.This) > maxLength {
			return original(call)
		}
		if _, hasCallback := goja.AssertFunction(call.Argument(1)); hasCallback {
			r.noteSplit(call.This) // before the callback can pass a piece on
		}
		result := original(call)
		parts := []goja.Value{result}
		if list, ok := result.(*goja.Object); ok && list.ClassName() == "Array" {
			parts = parts[:0]
			for i := range int64(min(lengthOf(list), maxParts)) {
				parts = append(parts, list.GetIdx(i))
			}
		}
		if len(parts) > 1 || len(parts) == 1 && !isNullish(parts[0]) && !parts[0].SameAs(call.This) {
			r.noteSplit(call.This, parts...)
		}
		return result
	}
}

// SplitCheck is the function that compiled scripts pass a value which they may take apart. It returns that.
func (r *Realm) SplitCheck(call goja.FunctionCall) goja.Value {
	const minNumber = 100
	value := call.Argument(0)
	text, isText := value.(goja.String)
	if isText && text.Length() <= maxSplitInParts || goja.IsNumber(value) && value.ToInteger() >= minNumber {
		r.noteSplit(value)
	}
	return value
}
