package patch

import (
	"strings"

	"github.com/dop251/goja"
)

func stringPatches() []Patch {
	prototype := []string{"String", "prototype"}
	return []Patch{
		method("repeat", repeat, prototype...),
		method("padStart", pad, prototype...),
		method("padEnd", pad, prototype...),
		method("concat", concatStrings, prototype...),
		method("split", split, prototype...),
		method("match", match, prototype...),
		method("matchAll", matchAll, prototype...),
		method("replace", replace, prototype...),
		method("replaceAll", replaceAll, prototype...),
		method("asIntN", checkBits, "BigInt"),
		method("asUintN", checkBits, "BigInt"),
	}
}

// stringPrototype does without the String constructor, which is dear to make.
func (r *Realm) stringPrototype() *goja.Object { return r.vm.ToValue("").ToObject(r.vm).Prototype() }

func (r *Realm) wrapStringIterator(w wrapper) {
	prototype := r.stringPrototype()
	must(prototype.SetSymbol(goja.SymIterator, r.wrapped(prototype.GetSymbol(goja.SymIterator), w)))
}

// reserveFiller is for repeat and the pad methods. Only they make, from little
// data, a string that has too many characters to be listed.
func (r *Realm) reserveFiller(count float64) {
	r.reserveCharacters(count)
	if count <= MaxItems || r.longStringsAreLimited {
		return
	}
	r.longStringsAreLimited = true
	r.wrapStringIterator(checkThis)
	for _, name := range []string{"keys", "values", "entries"} {
		r.wrap(r.object("Object"), name, func(r *Realm, call goja.FunctionCall, original native) goja.Value {
			if text, ok := call.Argument(0).(goja.String); ok {
				r.checkItems(lengthOf(text))
			}
			return original(call)
		})
	}
}

// text converts a value as String(value) does, but throws on a symbol.
func (r *Realm) text(value goja.Value) goja.String {
	primitive := value.ToString()
	if text, ok := primitive.(goja.String); ok {
		return text
	}
	if _, isSymbol := primitive.(*goja.Symbol); isSymbol {
		panic(r.vm.NewTypeError("Cannot convert a Symbol value to a string"))
	}
	text, _ := r.vm.ToValue(primitive.String()).(goja.String)
	return text
}

// onText converts this once, so that a check and the built-in see the same text.
func (r *Realm) onText(call goja.FunctionCall) goja.FunctionCall {
	if !isNullish(call.This) {
		call.This = r.text(call.This)
	}
	return call
}

func repeat(r *Realm, call goja.FunctionCall, original native) goja.Value {
	call = withArgument(r.onText(call), 0, call.Argument(0).ToNumber())
	count := call.Argument(0)
	if lengthOf(call.This) == 0 && count.ToFloat() > 1 && !goja.IsInfinity(count) {
		return original(withArgument(call, 0, r.vm.ToValue(1))) // goja would count to the end
	}
	r.reserveFiller(lengthOf(call.This) * count.ToFloat())
	return original(call)
}

func pad(r *Realm, call goja.FunctionCall, original native) goja.Value {
	call = withArgument(call, 0, call.Argument(0).ToNumber())
	if filler, ok := call.Argument(1).(goja.String); !ok || filler.Length() > 0 {
		r.reserveFiller(call.Argument(0).ToFloat())
	}
	return original(call)
}

func concatStrings(r *Realm, call goja.FunctionCall, original native) goja.Value {
	call = r.onText(call)
	size, texts := lengthOf(call.This), make([]goja.Value, len(call.Arguments))
	for i, argument := range call.Arguments {
		texts[i] = r.text(argument)
		size += lengthOf(texts[i])
	}
	r.reserveCharacters(size)
	return original(goja.FunctionCall{This: call.This, Arguments: texts})
}

func split(r *Realm, call goja.FunctionCall, original native) goja.Value {
	call = r.onText(call)
	r.limitMatches(call, true)
	return original(call)
}

func match(r *Realm, call goja.FunctionCall, original native) goja.Value {
	call = r.onText(call)
	r.limitMatches(call, false)
	return original(call)
}

func replace(r *Realm, call goja.FunctionCall, original native) goja.Value {
	call = r.onText(call)
	r.limitMatches(call, false)
	return limitReplacement(r, call, original)
}

func replaceAll(r *Realm, call goja.FunctionCall, original native) goja.Value {
	call = r.onText(call)
	_, hasFlags := call.Argument(0).(*goja.Object)
	r.limitMatches(call, !hasFlags)
	return limitReplacement(r, call, original)
}

func checkBits(r *Realm, call goja.FunctionCall, original native) goja.Value {
	if call.Argument(0).ToFloat() > maxBits {
		throwRangeError(r.vm, "the BigInt would be over the limit of %d bits", maxBits)
	}
	return original(call)
}

func limitReplacement(r *Realm, call goja.FunctionCall, original native) goja.Value {
	length := lengthOf(call.This)
	if replacer := exportFunction(call.Argument(1)); replacer != nil {
		size := length
		return original(withArgument(call, 1, r.vm.ToValue(func(found goja.FunctionCall) goja.Value {
			replacement := r.text(replacer(found))
			size += lengthOf(replacement) - lengthOf(found.Argument(0))
			checkCharacters(r.vm, size)
			return replacement
		})))
	}
	replacement := r.text(call.Argument(1))
	call = withArgument(call, 1, replacement)
	// At worst every position matches, and each $ stands for the whole text.
	patterns := float64(strings.Count(replacement.String(), "$"))
	if length+(length+1)*(lengthOf(replacement)+patterns*length) > MaxCharacters {
		r.measureReplacement(call, original)
	}
	return original(call)
}

// measureReplacement makes the matches of a replace, and only adds up the result's length.
func (r *Realm) measureReplacement(call goja.FunctionCall, original native) {
	if pattern, ok := call.Argument(0).(*goja.Object); ok && pattern.ClassName() == "RegExp" {
		lastIndex := pattern.Get("lastIndex")
		defer func() { _ = pattern.Set("lastIndex", lastIndex) }() // a frozen one has not moved
	}
	replacement := call.Argument(1).String()
	before := float64(strings.Count(replacement, "$`"))
	after := float64(strings.Count(replacement, "$'"))
	groups := float64(strings.Count(replacement, "$")) - before - after
	length := lengthOf(call.This)
	size := length
	original(withArgument(call, 1, r.vm.ToValue(func(found goja.FunctionCall) goja.Value {
		maxGroup, position := 0.0, 0.0
		for _, argument := range found.Arguments {
			if goja.IsNumber(argument) {
				position = argument.ToFloat()
				break
			}
			maxGroup = max(maxGroup, lengthOf(argument))
		}
		size += lengthOf(call.Argument(1)) - lengthOf(found.Argument(0))
		size += groups*maxGroup + before*position + after*(length-position)
		checkCharacters(r.vm, size)
		return r.vm.ToValue("")
	})))
	r.reserveCharacters(size)
}
