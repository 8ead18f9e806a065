package builtins

import (
	"strings"

	"github.com/dop251/goja"

	"example.com/callscript/engine"
	"example.com/callscript/internal/text/jsontext"
)

// installAsJSON makes the function, and the method that objects and arrays inherit.
func installAsJSON(r *engine.Runtime) goja.Value {
	method := bind(r, "asjson", func(args arguments) goja.Value { return asJSON(args, args.This, 0) })
	must(r.VM().NewObject().Prototype().DefineDataProperty("asjson",
		method, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return bind(r, "asjson", func(args arguments) goja.Value { return asJSON(args, args.Argument(0), 1) })
}

func asJSON(args arguments, value goja.Value, optionsAt int) goja.Value {
	typed := args.options(optionsAt, "typed").Get("typed")
	if typed.Kind()&^engine.Boolean != 0 {
		args.throw("typed must be true or false, not %s", typed.Kind())
	}
	encoded := args.json(value, "the value")
	if encoded.Kind() == engine.Undefined {
		args.throw("the value is undefined or a function, which has no JSON")
	}
	if typed.String() == "true" {
		return args.result(encoded.String())
	}
	var out strings.Builder
	for token := range jsontext.Tokens(encoded.String()) {
		if strings.ContainsAny(token[:1], "-0123456789tf") { // a number, true or false
			token = `"` + token + `"`
		}
		out.WriteString(token)
	}
	return args.result(out.String())
}

// fromJSON reads text as a reply's body is read: a byte-order mark is skipped,
// and no text is null.
func fromJSON(args arguments) goja.Value {
	value, err := parse(args.text(0, "text"))
	if err != nil {
		args.throw("the text is not JSON: %v", err)
	}
	return args.runtime.FromJSON(value)
}

func parse(text string) (engine.JSON, error) {
	text = jsontext.Trim(strings.TrimPrefix(text, "\ufeff"))
	if text == "" {
		text = "null"
	}
	return engine.ParseJSON(text)
}

func jsonPath(args arguments) goja.Value {
	root, path := args.Argument(0), ""
	if args.given(1) {
		path = args.text(1, "path")
	}
	if goja.IsString(root) {
		if parsed, err := parse(root.String()); err == nil {
			return args.runtime.FromJSON(parsed.Get(path))
		}
	}
	if value := args.runtime.Lookup(root, jsontext.SplitPath(path)); value != nil {
		return value
	}
	return goja.Undefined()
}
