package convert

import (
	"math/big"
	"strings"

	"github.com/dop251/goja"
	"github.com/tidwall/gjson"
)

// lazyBytes is the size from which an object or array is worth an accessor of its own,
// to put off building it. The items of an array share theirs, so there any size is.
const lazyBytes = 160

// Decode builds the value that JSON.parse would. No text gives undefined.
func (c *Converter) Decode(text string) goja.Value {
	return builder{Converter: c}.build(gjson.Parse(text))
}

// DecodeLazily is Decode for data of which a script often reads little. Nested
// values wait behind accessors that replace themselves. A string that is in
// shared is not made anew, but is that very value.
func (c *Converter) DecodeLazily(text string, shared map[string]goja.Value) goja.Value {
	return builder{Converter: c, isLazy: !c.isEager, shared: shared}.build(gjson.Parse(text))
}

type builder struct {
	*Converter
	isLazy, isInArray bool
	shared            map[string]goja.Value
}

func (b builder) build(value gjson.Result) goja.Value {
	switch {
	case value.Type == gjson.String && b.shared[value.Str] != nil:
		return b.shared[value.Str]
	case value.Type == gjson.String:
		return b.vm.ToValue(value.Str)
	case value.Type == gjson.Number:
		return b.buildNumber(value)
	case value.IsBool():
		return b.vm.ToValue(value.Bool())
	case value.IsObject():
		return b.buildObject(value)
	case value.IsArray():
		b.isInArray = true
		var items []any
		for _, item := range value.ForEach {
			items = append(items, b.build(item))
		}
		return b.vm.NewArray(items...)
	case value.Exists():
		return goja.Null()
	}
	return goja.Undefined()
}

func (b builder) buildNumber(value gjson.Result) goja.Value {
	const twoToThe53 = "9007199254740992"
	digits := strings.TrimPrefix(value.Raw, "-")
	if len(digits) > len(twoToThe53) || len(digits) == len(twoToThe53) && digits > twoToThe53 {
		if integer, ok := new(big.Int).SetString(value.Raw, 10); ok {
			return b.vm.ToValue(integer)
		}
	}
	return b.vm.ToValue(value.Num)
}

func (b builder) buildObject(value gjson.Result) goja.Value {
	// With no prototype yet, __proto__ is a plain key and no inherited setter runs.
	object := b.vm.CreateObject(nil)
	for key, member := range value.ForEach {
		if b.isLazy && member.Type == gjson.JSON && (b.isInArray || len(member.Raw) >= lazyBytes) {
			b.defineLazily(property{object, key.Str}, &waiting{text: member.Raw, shared: b.shared})
		} else {
			must(object.Set(key.Str, b.build(member)))
		}
	}
	must(object.SetPrototype(b.objectPrototype))
	return object
}
