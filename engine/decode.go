package engine

import (
	"math/big"
	"strings"

	"github.com/dop251/goja"
	"github.com/tidwall/gjson"
)

const (
	// lazyBytes is the size from which a member is built only when first read.
	// Below it, building costs less than the accessor that would put it off.
	lazyBytes = 160
	// bulkBytes is the size from which building is too slow to count as script time.
	bulkBytes = 64 << 10
)

// FromJSON builds the value that JSON.parse would, but an integer beyond 2^53
// is a BigInt.
func (r *Runtime) FromJSON(value JSON) goja.Value {
	if value.text == "" {
		return goja.Undefined()
	}
	return r.build(gjson.Parse(value.text), false)
}

// decode is FromJSON for variables and results, of which a script often reads
// little: large members wait behind accessors that replace themselves. Scripts
// that could tell the difference get no accessors.
func (r *Runtime) decode(value JSON) goja.Value {
	if value.text == "" {
		return goja.Undefined()
	}
	return r.build(gjson.Parse(value.text), !r.script.survey.reflective)
}

func (r *Runtime) build(value gjson.Result, lazily bool) goja.Value {
	switch value.Type {
	case gjson.String:
		return r.vm.ToValue(value.Str)
	case gjson.Number:
		return r.buildNumber(value)
	case gjson.True, gjson.False:
		return r.vm.ToValue(value.Type == gjson.True)
	case gjson.JSON:
		if value.Raw[0] == '{' {
			return r.buildObject(value, lazily, nil)
		}
		var items []any
		for _, item := range value.ForEach {
			items = append(items, r.build(item, lazily))
		}
		return r.vm.NewArray(items...)
	default:
		return goja.Null()
	}
}

func (r *Runtime) buildNumber(value gjson.Result) goja.Value {
	const twoToThe53 = "9007199254740992"
	digits := strings.TrimPrefix(value.Raw, "-")
	if len(digits) > len(twoToThe53) || len(digits) == len(twoToThe53) && digits > twoToThe53 {
		if integer, ok := new(big.Int).SetString(value.Raw, 10); ok {
			r.supportBigInt()
			return r.vm.ToValue(integer)
		}
	}
	return r.vm.ToValue(value.Num)
}

// buildNamedMembers is decode for an object that the script reads only by name.
func (r *Runtime) buildNamedMembers(object JSON) goja.Value {
	return r.buildObject(gjson.Parse(object.text), true, r.script.survey.names)
}

// buildObject builds the members in only, or all if that is nil.
func (r *Runtime) buildObject(value gjson.Result, lazily bool, only map[string]bool) goja.Value {
	// With no prototype yet, __proto__ is a plain key and no inherited setter runs.
	object := r.vm.CreateObject(nil)
	for key, member := range value.ForEach {
		switch {
		case only != nil && !only[key.Str]:
		case lazily && member.Type == gjson.JSON && len(member.Raw) >= lazyBytes:
			r.buildOnFirstRead(object, key.Str, member.Raw)
		default:
			r.check(object.Set(key.Str, r.build(member, lazily)))
		}
	}
	r.check(object.SetPrototype(r.objectPrototype))
	return object
}

// buildOnFirstRead defines an accessor whose one function is getter and setter.
func (r *Runtime) buildOnFirstRead(object *goja.Object, name, text string) {
	var built goja.Value
	accessor := r.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		if len(call.Arguments) > 0 {
			r.check(call.This.ToObject(r.vm).DefineDataProperty(name, call.Arguments[0], goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
			return goja.Undefined()
		}
		if built == nil {
			if len(text) >= bulkBytes {
				defer r.meter.refund(r.meter.beginOwnWork())
			}
			built = r.build(gjson.Parse(text), true)
			// On an object that has been frozen this fails, and the accessor serves on.
			_ = object.DefineDataProperty(name, built, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
		}
		return built
	})
	r.check(object.DefineAccessorProperty(name, accessor, accessor, goja.FLAG_TRUE, goja.FLAG_TRUE))
}
