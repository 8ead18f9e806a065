package convert

// This file has the properties whose values are built only when they are first read.

import (
	"cmp"
	"slices"

	"github.com/dop251/goja"
	"github.com/tidwall/gjson"
)

type property struct {
	owner *goja.Object
	name  string
}

// waiting is JSON, with its value once that has been built.
type waiting struct {
	property
	group   *group
	text    string
	shared  map[string]goja.Value
	value   goja.Value
	encoded string // once a trace has needed it
	length  int    // of an array, once it has been counted
}

// DefineLazily sets a property that is built from text when first read.
func (c *Converter) DefineLazily(object *goja.Object, name, text string) {
	c.defineLazily(&waiting{property: property{object, name}, group: c.groupFor(text), text: text})
}

func (c *Converter) defineLazily(data *waiting) {
	if c.isEager {
		Define(data.owner, data.name, c.valueOf(data))
		return
	}
	g := data.group
	if g.accessors == nil {
		g.accessors = map[string]*goja.Object{}
	}
	accessor := g.accessors[data.name]
	if accessor == nil {
		accessor = c.newAccessor(g, data.name)
		g.accessors[data.name] = accessor
	}
	g.unindexed = append(g.unindexed, data)
	must(data.owner.DefineAccessorProperty(data.name, accessor, accessor, goja.FLAG_TRUE, goja.FLAG_TRUE))
}

// newAccessor returns the getter and setter of a group's waiting properties of one
// name. They share it because a function costs as much as a small object.
func (c *Converter) newAccessor(g *group, name string) *goja.Object {
	return c.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		object := call.This.ToObject(c.vm)
		if len(call.Arguments) > 0 {
			if object != call.This {
				panic(c.vm.NewTypeError("Cannot assign to the property %s of a primitive", name))
			}
			delete(g.index(), property{object, name})
			Define(object, name, call.Arguments[0])
			return goja.Undefined()
		}
		defer c.meter.Exempt()()
		data := c.findWaiting(g, object, name)
		Define(data.owner, name, c.valueOf(data))
		delete(g.indexed, data.property)
		return data.value
	}).ToObject(c.vm)
}

// findWaiting returns the property that a getter has been called for, given its this.
func (c *Converter) findWaiting(g *group, object *goja.Object, name string) *waiting {
	for object != nil {
		// One that inherits from other data may have deleted its own property.
		if data := g.index()[property{object, name}]; data != nil &&
			(object.Prototype() == c.objectPrototype || slices.Contains(object.Keys(), name)) {
			return data
		}
		if object.ExportType() == proxyType { // of a host's built-in
			proxy, _ := object.Export().(goja.Proxy)
			object = proxy.Target()
		} else {
			object = object.Prototype()
		}
	}
	panic(c.vm.NewTypeError("%s was read through an object that does not have it", name))
}

func (c *Converter) valueOf(data *waiting) goja.Value {
	if data.value == nil {
		data.value = c.decodeIn(data.group, data.text, data.shared)
	}
	return data.value
}

// waitingAt returns nil for a property that has been built, replaced or deleted.
func (c *Converter) waitingAt(p property) *waiting {
	for g := range c.groups() {
		if data := g.index()[p]; data != nil && c.getterOf(p.owner, p.name) == g.accessors[p.name] {
			return data
		}
	}
	return nil
}

// BuildAll builds all that waits, and has later values built at once. Call it
// before a script can use reflection, which tells an accessor from a plain property.
func (c *Converter) BuildAll() {
	c.isEager = true
	for _, g := range slices.Collect(c.groups()) {
		for p, data := range g.index() {
			if c.waitingAt(p) == data {
				p.owner.Get(p.name)
			}
		}
	}
}

// TakeBuiltins keeps what the Converter needs of Object.prototype. Call it before a script can reach that.
func (c *Converter) TakeBuiltins() {
	if c.lookupGetter == nil {
		c.lookupGetter, _ = c.objectPrototype.Get("__lookupGetter__").Export().(func(goja.FunctionCall) goja.Value)
	}
}

// getterOf returns nil for a plain property.
func (c *Converter) getterOf(object *goja.Object, name string) *goja.Object {
	c.TakeBuiltins()
	getter, _ := c.lookupGetter(goja.FunctionCall{
		This: object, Arguments: []goja.Value{c.vm.ToValue(name)},
	}).(*goja.Object)
	return getter
}

// largeArray returns a property that is one and has not been built, or nil. Built, it takes eight times the memory.
func (c *Converter) largeArray(object *goja.Object, name string) *waiting {
	const minBytes = 64 << 10
	data := c.waitingAt(property{object, name})
	if data != nil && data.value == nil && len(data.text) >= minBytes && data.text[0] == '[' {
		return data
	}
	return nil
}

// ForLength returns a property of which only the length will be read. A large array is not built for that.
func (c *Converter) ForLength(object *goja.Object, name string) goja.Value {
	data := c.largeArray(object, name)
	if data == nil {
		return cmp.Or(object.Get(name), goja.Undefined())
	}
	if data.length == 0 {
		defer c.meter.Exempt()()
		data.length = int(gjson.Get(data.text, "#").Int())
	}
	standIn := c.vm.CreateObject(nil)
	Define(standIn, "length", c.vm.ToValue(data.length))
	return standIn
}

// PassOn returns a property for Encode and nothing else. A large array is not built for
// that, but encoded an item at a time, to the same text.
func (c *Converter) PassOn(object *goja.Object, name string) goja.Value {
	data := c.largeArray(object, name)
	if data == nil {
		return cmp.Or(object.Get(name), goja.Undefined())
	}
	standIn := c.vm.NewArray()
	if c.passedOn == nil {
		c.passedOn = map[*goja.Object]*waiting{}
	}
	c.passedOn[standIn] = data
	return standIn
}
