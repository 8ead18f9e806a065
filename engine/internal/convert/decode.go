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
	return c.decodeIn(c.groupFor(text), text, shared)
}

func (c *Converter) decodeIn(g *group, text string, shared map[string]goja.Value) goja.Value {
	return builder{Converter: c, isLazy: !c.isEager, group: g, shared: shared}.build(jsontext.Trim(text))
}

// DefineMember sets a property to DecodeLazily of text. That waits too, if the script will probably not read it.
func (c *Converter) DefineMember(object *goja.Object, name, text string) {
	if len(text) >= worthAnAccessor && !c.isNamed(name) {
		c.DefineLazily(object, name, text)
	} else {
		Define(object, name, c.DecodeLazily(text, nil))
	}
}

type builder struct {
	*Converter
	isLazy, isInArray bool
	group             *group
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
			b.defineLazily(&waiting{property: property{object, name}, group: b.group, text: member, shared: b.shared})
		} else {
			must(object.Set(name, b.build(member)))
		}
	}
	must(object.SetPrototype(b.objectPrototype))
	return object
}

// worthAnAccessor is the bytes of JSON from which a value costs more to build than to put off.
const worthAnAccessor = 160

// shouldWait reports whether a member is put off. Small ones are if an array's items can share the accessor.
func (b builder) shouldWait(name, member string) bool {
	isNested := member[0] == '{' || member[0] == '['
	return b.isLazy && isNested && (len(member) >= worthAnAccessor || b.isInArray && !b.isNamed(name))
}

func (c *Converter) isNamed(name string) bool {
	_, found := slices.BinarySearch(c.names, name)
	return found
}
