// Package builtins holds the functions that scripts call besides actions.
package builtins

import (
	"github.com/dop251/goja"

	"example.com/callscript/engine"
)

// Standard returns all the built-ins, for engine.Config.
func Standard() []engine.Builtin {
	return []engine.Builtin{
		{Name: "asjson", Install: installAsJSON},
		function("fromjson", fromJSON),
		function("jsonpath", jsonPath),
		function("url", urlTag),
		function("raw", func(args arguments) goja.Value { return args.runtime.Raw(args.text(0, "text")) }),
		function("secret", func(args arguments) goja.Value { return args.result(args.runtime.Secret(args.text(0, "name"))) }),
		{Name: "console", Install: installConsole},
		function("parallel", parallel),
		function("btoa", btoa),
		function("atob", atob),
		function("uuid", func(args arguments) goja.Value { return args.result(args.runtime.UUID()) }),
		function("sha256", sha256Digest),
		function("hmacSha256", hmacSHA256),
	}
}

func function(name string, body func(arguments) goja.Value) engine.Builtin {
	return engine.Builtin{Name: name, Install: func(r *engine.Runtime) goja.Value { return bind(r, name, body) }}
}

func bind(r *engine.Runtime, name string, body func(arguments) goja.Value) *goja.Object {
	return r.Function(name, func(call goja.FunctionCall) goja.Value { return body(arguments{call, r, name}) })
}

func parallel(args arguments) goja.Value {
	actions, properties := make([]goja.Value, len(args.Arguments)), make([]goja.Value, len(args.Arguments))
	for i, argument := range args.Arguments {
		pair, ok := argument.(*goja.Object)
		if !ok || pair.ClassName() != "Array" || pair.Get("length").ToInteger() != 2 || !args.runtime.IsAction(pair.Get("0")) {
			args.throw("argument %d must be an action and its properties, as in parallel([RestApi, { … }], [RestApi, { … }])", i+1)
		}
		actions[i], properties[i] = pair.Get("0"), pair.Get("1")
	}
	return args.runtime.Parallel(actions, properties)
}
