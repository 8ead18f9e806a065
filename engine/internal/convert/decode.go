package convert

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/tidwall/gjson"

	"example.com/callscript/internal/text/jsontext"
)

// Decode builds the value that JSON.parse would. No text gives undefined.
func (c *Converter) Decode(text string) goja.Value {
	return builder{Converter: c}.build(jsontext.Trim(text))
}

// DecodeLazily is Decode for data of which a script often reads little. Nested
// values wait behind accessors that replace themselves. A string that is in
// shared is not made anew, but is that very value.
func (c *Converter) DecodeLazily(text string, shared map[string]goja.Value) goja.Value {
	return builder{Converter: c, isLazy: !c.isEager, shared: shared}.build(jsontext.Trim(text))
}

type builder struct {
	*Converter
	isLazy, isInArray bool
	shared            map[string]goja.Value
}

// build takes JSON with no white space around it.
func (b builder) build(text string) goja.Value {
	if text == "" {
		return goja.Undefined()
	}
	switch text[0] {
	case '"':
		plain := jsontext.Plain(text)
		if shared := b.shared[plain]; shared != nil {
			return shared
		}
		return b.vm.ToValue(plain)
	case '{':
		return b.buildObject(text)
	case '[':
		b.isInArray = true
		var items []any
		for item := range jsontext.Items(text) {
			items = append(items, b.build(item))
		}
		return b.vm.NewArray(items...)
	case 't', 'f':
		return b.vm.ToValue(text == "true")
	case 'n':
		return goja.Null()
	}
	return b.buildNumber(text)
}

func (b builder) buildNumber(text string) goja.Value {
	const twoToThe53 = "9007199254740992"
	digits := strings.TrimPrefix(text, "-")
	if len(digits) > len(twoToThe53) || len(digits) == len(twoToThe53) && digits > twoToThe53 {
		if integer, ok := new(big.Int).SetString(text, 10); ok {
			return b.vm.ToValue(integer)
		}
	}
	number, _ := strconv.ParseFloat(text, 64) // one that is out of range is Infinity
	return b.vm.ToValue(number)
}

func (b builder) buildObject(text string) goja.Value {
	// With no prototype yet, __proto__ is a plain key and no inherited setter runs.
	object := b.vm.CreateObject(nil)
	for name, member := range gjson.Parse(text).ForEachRaw {
		if b.shouldWait(name, member) {
			b.defineLazily(property{object, name}, &waiting{text: member, shared: b.shared})
		} else {
			must(object.Set(name, b.build(member)))
		}
	}
	must(object.SetPrototype(b.objectPrototype))
	return object
}

// shouldWait reports whether putting off a member is likely to cost less than building it.
func (b builder) shouldWait(name, member string) bool {
	const worthAnAccessor = 160 // bytes
	switch {
	case !b.isLazy || member[0] != '{' && member[0] != '[':
		return false
	case len(member) >= worthAnAccessor:
		return true
	}
	_, isNamed := slices.BinarySearch(b.names, name)
	return b.isInArray && !isNamed // the items share one accessor
}
