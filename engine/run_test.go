package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/callscript/engine"
	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/trace"
)

func TestOutput(t *testing.T) {
	e := newEngine(t, engine.Limits{})
	for source, want := range map[string]string{
		"":                                    "null",
		"#!/usr/bin/env callscript\nreturn 1": "1",
		"\ufeffreturn `a\r\nb` // end":        `"a\nb"`,
		"return { z: 1, a: [undefined, NaN], f() {}, d: new Date(0), n: 2n ** 64n }": `{"z":1,"a":[null,null],"d":"1970-01-01T00:00:00.000Z","n":18446744073709551616}`,
		"return (async () => (await Echo({ text: 'a' })).text)()":                    `"a"`,
	} {
		outcome, err := compile(t, e, source).Run(t.Context(), engine.Contact{})
		Must(t, err)
		Equal(t, outcome.Output.String(), want)
	}
	for source, want := range map[string]string{
		"const a = []; a.push(a); return a":         "the script's output cannot be JSON: it holds itself",
		"const a = []; a[2025550143] = 1; return a": "an array of 2025550144 items",
		"return new Promise(() => {})":              "never settles",
	} {
		_, err := compile(t, e, source).Run(t.Context(), engine.Contact{})
		FailsWith(t, err, want)
	}
}

func TestRunsShareNothing(t *testing.T) {
	e := newEngine(t, engine.Limits{})
	script, err := e.Compile(engine.Source{Name: "s.js", Project: os.DirFS("testdata/project"), Text: `
		const tiers = require("./tiers.json"), seen = [globalThis.x, [].y, vars.list.length, tiers.gold];
		globalThis.x = Array.prototype.y = tiers.gold = vars.list.push(1);
		return seen;`})
	Must(t, err)
	for range 3 {
		outcome, err := script.Run(t.Context(), engine.Contact{Vars: engine.MustJSON(`{"list":[]}`)})
		Must(t, err)
		Equal(t, outcome.Output.String(), `[null,null,0,"vip"]`)
	}
}

func TestErrorShowsSourceAndCaret(t *testing.T) {
	_, err := compile(t, newEngine(t, engine.Limits{}), "function check() {\n\tconst é = '日本'; missing(é);\n}\ncheck();").Run(t.Context(), engine.Contact{})
	failure, _ := errors.AsType[*engine.Error](err)
	Equal(t, failure.Kind, trace.KindException)
	Equal(t, failure.Detail(), strings.Join([]string{
		"s.js:2:18: ReferenceError: missing is not defined",
		"  2 |     const é = '日本'; missing(é);",
		"    |                       ^",
		"  called from s.js:4:1",
	}, "\n"))

	_, err = newEngine(t, engine.Limits{}).Compile(engine.Source{Name: "s.js", Text: "const = 2;"})
	FailsWith(t, err, "s.js:1:7: ")
}

func TestInputOverTheLimitIsRefused(t *testing.T) {
	e := newEngine(t, engine.Limits{})
	_, err := e.Compile(engine.Source{Name: "s.js", Text: strings.Repeat(" ", engine.MaxInputBytes+1)})
	FailsWith(t, err, "over the limit of 1 MB")
	for vars, want := range map[string]string{`{"a":"` + strings.Repeat("a", engine.MaxInputBytes) + `"}`: "over the limit of 1 MB", "[1]": "must be an object"} {
		_, err = compile(t, e, "").Run(t.Context(), engine.Contact{Vars: engine.MustJSON(vars), Trace: true})
		FailsWith(t, err, want)
	}
}

func TestRequireStaysInTheProject(t *testing.T) {
	dir := t.TempDir()
	outside := WriteFile(t, filepath.Join(dir, "outside.json"), "1")
	WriteFile(t, filepath.Join(dir, "project", "broken.js"), "\n\nconst = 1")
	Must(t, os.Symlink(outside, filepath.Join(dir, "project", "link.json")))
	e := newEngine(t, engine.Limits{})
	for request, want := range map[string]string{"../link.json": "escapes", "../../outside.json": "outside the project", "../broken.js": "broken.js:3:7"} {
		script, err := e.CompileFile(WriteFile(t, filepath.Join(dir, "project", "sub", "s.js"), `require("`+request+`")`), filepath.Join(dir, "project"))
		if err == nil {
			_, err = script.Run(t.Context(), engine.Contact{})
		}
		FailsWith(t, err, want)
	}
}

func TestInconsistentDeclarationsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*engine.Action){
		"needs a Name and a Prepare": func(a *engine.Action) { a.Prepare = nil },
		"among its Branches":         func(a *engine.Action) { a.FaultBranch = "Nope" },
		`"Caption" is taken`:         func(a *engine.Action) { a.Properties = []engine.Property{{Name: "Caption", Kinds: engine.Text}} },
		"needs Kinds":                func(a *engine.Action) { a.Properties = []engine.Property{{Name: "a"}} },
		`"on" is taken`:              func(a *engine.Action) { a.Outputs = []engine.Output{{Name: "on"}} },
		`"vars" is taken`:            func(a *engine.Action) { a.Name = "vars" },
	} {
		action := echo
		change(&action)
		_, err := engine.New(engine.Config{Actions: []engine.Action{action}})
		FailsWith(t, err, want)
	}
}

// Our decoder and encoder must agree with the runtime's JSON.parse and JSON.stringify.
func TestValuesBehaveAsJSONParse(t *testing.T) {
	script := compile(t, newEngine(t, engine.Limits{}), `
		const parsed = JSON.parse(vars.text), text = JSON.stringify(parsed);
		return [JSON.stringify(vars.value) === text, JSON.stringify(fromjson(vars.text)) === text, asjson(parsed, { typed: true }) === text];`)
	Property(t, func(t *rapid.T) {
		text := JSONText().Draw(t, "text")
		vars := engine.ObjectJSON(engine.Field{Name: "text", Value: engine.TextJSON(text)}, engine.Field{Name: "value", Value: engine.MustJSON(text)})
		if outcome, err := script.Run(t.Context(), engine.Contact{Vars: vars}); outcome.Output.String() != "[true,true,true]" {
			t.Fatal(outcome.Output, err)
		}
	})
}

func TestAGrowingVariableLeavesRoomForTheResults(t *testing.T) {
	script := compile(t, newEngine(t, engine.Limits{TraceBytes: 100 << 10}),
		`vars.all = []; for (let i = 0; i < 40; i++) vars.all.push(Echo({ text: "x".repeat(1000) }).text);`)
	outcome, err := script.Run(t.Context(), engine.Contact{Trace: true})
	Must(t, err)
	last := outcome.Trace.Steps[39]
	Equal(t, strings.Contains(string(last.VarsChanged), "bytes not recorded"), true)
	Equal(t, strings.Contains(string(last.Outputs), strings.Repeat("x", 1000)), true)
	Equal(t, outcome.Trace.Truncated, false) // or a replay could not judge it
}
