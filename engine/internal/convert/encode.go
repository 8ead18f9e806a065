package convert

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/patch"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/textfile"
)

const (
	// maxEncodedBytes leaves room for the JSON of the largest table.
	maxEncodedBytes = 512 << 20
	// maxEncodedDepth lets a script wrap the deepest value that it can be given.
	maxEncodedDepth = 2 * jsontext.MaxDepth
)

// Unrecorded starts the text that stands for what a Passive encoding cannot read.
const Unrecorded = "[not recorded: "

// Options vary an encoding. The zero value encodes as JSON.stringify does.
type Options struct {
	// Strict refuses what JSON.stringify would lose in silence: NaN, a Map, a Promise.
	Strict bool
	// CheckNested, if set, judges each string inside an object or array that has a brace.
	CheckNested func(goja.String) error
	// Passive runs no code of the script's, so that looking at a value changes nothing.
	Passive  bool
	MaxBytes int // 0 for the default of 512 MB
}

// Encode returns the JSON of a value, or "" for one that has none, such as a function.
func (c *Converter) Encode(value goja.Value, options Options) (string, error) {
	return c.encode(options, func(e *encoder) error { return e.value("", value) })
}

// EncodeMember is Encode for a property.
func (c *Converter) EncodeMember(object *goja.Object, name string, options Options) (string, error) {
	return c.encode(options, func(e *encoder) error { return e.member(object, name) })
}

func (c *Converter) encode(options Options, write func(*encoder) error) (string, error) {
	options.MaxBytes = cmp.Or(options.MaxBytes, maxEncodedBytes)
	e := encoder{Converter: c, Options: options, out: c.scratch[:0]}
	c.scratch = nil // a getter of the script's may start another encoder
	err := write(&e)
	if cap(e.out) <= 1<<10 {
		c.scratch = e.out
	}
	if err != nil {
		return "", err
	}
	return string(e.out), nil
}

type encoder struct {
	*Converter
	Options
	out     []byte
	parents []*goja.Object
}

// value appends nothing for what has no JSON.
func (e *encoder) value(key string, value goja.Value) error {
	if object, ok := value.(*goja.Object); ok {
		if passed := e.passedOn[object]; passed != nil {
			return e.passed(key, object, passed)
		}
		if mark := e.marks[object]; mark != nil {
			e.out = jsontext.AppendQuote(e.out, mark.text)
			return mark.problem
		}
		if e.Passive {
			value = e.standInFor(object)
		} else if toJSON, ok := goja.AssertFunction(object.Get("toJSON")); ok {
			var err error
			value, err = toJSON(object, e.vm.ToValue(key))
			must(err)
		}
	}
	var err error
	switch value := value.(type) {
	case nil, *goja.Symbol:
	case *goja.Object:
		err = e.object(value)
	case goja.String:
		err = e.text(value)
	default:
		err = e.primitive(value)
	}
	if err == nil && len(e.out) > e.MaxBytes {
		return e.tooLarge()
	}
	return err
}

var proxyType = reflect.TypeFor[goja.Proxy]()

// standInFor returns what a passive encoder writes for an object.
func (e *encoder) standInFor(object *goja.Object) goja.Value {
	vm := e.vm
	if object.ExportType() == proxyType {
		return vm.ToValue(Unrecorded + "a Proxy]")
	}
	switch object.ClassName() {
	case "String":
		return vm.ToValue(object.Export())
	case "Date":
		if moment, isValid := object.Export().(time.Time); isValid {
			return vm.ToValue(moment.UTC().Format("2006-01-02T15:04:05.000Z"))
		}
		return goja.Null()
	}
	return object
}

// member appends a property. A passive encoder runs no getter of the script's.
func (e *encoder) member(object *goja.Object, name string) error {
	if e.Passive {
		getter := e.getterOf(object, name)
		switch g := e.groupOf(getter, name); {
		case getter == nil:
		case g == nil:
			return e.value(name, e.vm.ToValue(Unrecorded+"a getter]"))
		case len(e.parents) <= maxEncodedDepth-jsontext.MaxDepth:
			if data := e.findWaiting(g, object, name); data.value == nil && len(data.text) <= e.MaxBytes {
				return e.unread(data)
			}
		}
	}
	return e.value(name, object.Get(name))
}

// unread encodes a value only once for as long as the script has not had it, and so cannot have changed it.
func (e *encoder) unread(data *waiting) (err error) {
	if data.encoded == "" {
		data.encoded, err = e.Encode(e.Decode(data.text), Options{Passive: true})
	}
	if len(e.out)+len(data.encoded) > e.MaxBytes {
		return e.tooLarge()
	}
	e.out = append(e.out, data.encoded...)
	return err
}

func (e *encoder) passed(key string, standIn *goja.Object, array *waiting) error {
	if array.value != nil || standIn.Get("toJSON") != nil { // the script may have given all arrays one
		return e.value(key, e.valueOf(array))
	}
	e.parents = append(e.parents, nil)
	defer func() { e.parents = e.parents[:len(e.parents)-1] }()
	e.out = append(jsontext.Reserve(e.out, len(array.text)), '[')
	index := 0
	for item := range jsontext.Items(array.text) {
		if index > 0 {
			e.out = append(e.out, ',')
		}
		if err := e.value(strconv.Itoa(index), e.Decode(item)); err != nil {
			return err
		}
		index++
	}
	e.out = append(e.out, ']')
	return nil
}

func (e *encoder) tooLarge() error {
	return fmt.Errorf("it is over %s of JSON", textfile.Size(e.MaxBytes))
}

func (e *encoder) text(value goja.String) error {
	if value.Length() > e.MaxBytes {
		return e.tooLarge()
	}
	text := value.String()
	e.out = jsontext.AppendQuote(e.out, text)
	if e.CheckNested != nil && len(e.parents) > 0 && strings.Contains(text, "{") {
		return e.CheckNested(value)
	}
	return nil
}

func (e *encoder) primitive(value goja.Value) error {
	switch {
	case goja.IsUndefined(value):
	case goja.IsNumber(value) && (goja.IsNaN(value) || math.IsInf(value.ToFloat(), 0)):
		if e.Strict {
			return fmt.Errorf("it holds %s, which JSON cannot carry", value)
		}
		e.out = append(e.out, "null"...)
	default:
		e.out = append(e.out, value.String()...)
	}
	return nil
}

func (e *encoder) object(object *goja.Object) error {
	class := object.ClassName()
	switch class {
	case "String":
		e.out = jsontext.AppendQuote(e.out, object.String())
		return nil
	case "Number", "Boolean":
		return e.primitive(e.vm.ToValue(object.Export()))
	case "RawJSON":
		e.out = append(e.out, object.Get("rawJSON").String()...)
		return nil
	}
	if _, isFunction := goja.AssertFunction(object); isFunction {
		return nil
	}
	if slices.Contains(e.parents, object) {
		return errors.New("it holds itself, which JSON cannot carry")
	}
	if len(e.parents) >= maxEncodedDepth {
		return jsontext.ErrTooDeep
	}
	e.parents = append(e.parents, object)
	defer func() { e.parents = e.parents[:len(e.parents)-1] }()
	if class == "Array" {
		return e.array(object)
	}
	return e.members(object)
}

func (e *encoder) array(array *goja.Object) error {
	length := array.Get("length").ToInteger()
	if length > patch.MaxItems {
		return fmt.Errorf("it holds an array of %d items; to look values up by a number, use an object", length)
	}
	e.out = append(e.out, '[')
	for i := range length {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		start := len(e.out)
		e.out = jsontext.Reserve(e.out, start/16)
		index := strconv.FormatInt(i, 10)
		if err := e.member(array, index); err != nil {
			return err
		}
		if len(e.out) == start {
			e.out = append(e.out, "null"...)
		}
	}
	e.out = append(e.out, ']')
	return nil
}

func (e *encoder) members(object *goja.Object) error {
	names := object.Keys()
	if e.Strict && len(names) == 0 {
		if tag := object.GetSymbol(goja.SymToStringTag); tag != nil {
			return fmt.Errorf("it holds a %s, which JSON cannot carry; use a plain object or array", tag)
		}
	}
	e.out = append(e.out, '{')
	first := len(e.out)
	for _, name := range names {
		start := len(e.out)
		if start > first {
			e.out = append(e.out, ',')
		}
		e.out = append(jsontext.AppendQuote(e.out, name), ':')
		valueStart := len(e.out)
		if err := e.member(object, name); err != nil {
			return err
		}
		if len(e.out) == valueStart {
			e.out = e.out[:start]
		}
	}
	e.out = append(e.out, '}')
	return nil
}
