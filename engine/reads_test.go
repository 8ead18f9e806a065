package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"example.com/callscript/engine"
	. "example.com/callscript/internal/testkit"
)

// The record has members that no script below names.
const recordVars = `{"record":{"first":1,"tier":"gold","hidden":{"deep":[1,2]},"inner":{"tier":"x","other":2},"last":null}}`

// ways take the value V somewhere, and hand it on as the expression in place of USE(…).
var ways = []string{
	`USE(V)`, `USE((V))`, `USE(V.data)`, `USE(V?.data)`, `USE(V["data"])`, `USE(V[vars.nothing ?? "data"])`, `USE(V.inner)`,
	`{ const x = V; USE(x) }`, `{ let x; x = V; USE(x) }`, `{ const { data } = V; USE(data) }`, `{ const { data: x = 1 } = V; USE(x) }`,
	`{ const { tier, ...x } = V; USE(x) }`, `{ const { data: { ...x } } = V; USE(x) }`, `{ const { ["da" + "ta"]: x } = V; USE(x) }`,
	`{ const [x] = [V]; USE(x) }`, `{ const x = V; USE({ x }.x) }`, `{ const x = V; (function (y = x) { var x; USE(y) })() }`,
	`USE((V || 0))`, `USE((V ?? 0))`, `USE((1 && V))`, `USE((V && 1))`, `USE((1 ? V : 0))`, `USE((0, V))`, `for (const x of [V]) { USE(x) }`,
	`V.on({ Default: (x) => { USE(x) } })`, `V.on({ Done({ data }) { USE(data) } })`, `V.on({ Default: (...x) => { USE(x[0]) } })`,
	`V.on({ Default: function () { USE(arguments[0]) } })`, `V.on({ get Default() { return (x) => { USE(x) } } })`,
	`V.on({ ...{ Default: (x) => { USE(x) } } })`, `{ const Default = (x) => { USE(x) }; V.on({ Default }) }`,
	`{ const { on } = V; on({ Default: (x) => { USE(x) } }) }`, `V.on?.({ Default: (x) => { USE(x) } })`, `V.on.call(0, { Default: (x) => { USE(x) } })`,
	`USE(V.on({ Default: (x) => x }))`, `USE(V.valueOf())`, `USE(V?.valueOf())`, `USE(V.valueOf?.())`, "USE(V.valueOf``)", `USE(V["valueOf"]())`,
	`{ const x = V; x.__proto__ = { get self() { return this } }; USE(x.self) }`, `try { throw V } catch (x) { USE(x) }`,
	`USE(require("./same.js")(V))`,
}

// looks put what they see of V in seen.
var looks = []string{
	`seen = V`, `seen = V.tier`, `seen = V.branch`, `seen = V.inner`, `seen = Object.keys(V)`, `seen = { ...V }`, `seen = JSON.stringify(V)`,
	`for (const key in V) seen += key`, `seen = "hid" + "den" in V`, `seen = V.hasOwnProperty("la" + "st")`, `seen = V["fir" + "st"]`,
	`vars.kept = V; seen = vars`, `seen = !V`, `if (V) seen = 1`, `seen = V === null`,
}

var sources = []string{
	`Echo({ data: vars.record })`, `parallel([Echo, { data: vars.record }])[0]`, `[{ data: vars.record }].map(Echo)[0]`,
	`require("./fetch.js")()`, `Echo.call(0, { data: vars.record })`,
}

// follow takes value along the ways, and ends with look.
func follow(value string, path []string, look string) string {
	if len(path) == 0 {
		return strings.Replace(look, "V", value, 1) + ";"
	}
	// Each way has variables of its own, or all would count as one.
	way := strings.NewReplacer("(x", "(x"+fmt.Sprint(len(path)), " x", " x"+fmt.Sprint(len(path)), ".x", ".x"+fmt.Sprint(len(path)),
		"[x", "[x"+fmt.Sprint(len(path)), "V", value).Replace(path[0])
	before, rest, _ := strings.Cut(way, "USE(")
	end := 0
	for depth := 1; depth > 0; end++ {
		depth += map[byte]int{'(': 1, ')': -1}[rest[end]]
	}
	return before + follow(rest[:end-1], path[1:], look) + rest[end:]
}

func TestMembersThatAreLeftOutCannotBeMissed(t *testing.T) {
	e := newEngine(t, engine.Limits{})
	project := fstest.MapFS{
		"same.js":  {Data: []byte(`module.exports = (value) => value;`)},
		"fetch.js": {Data: []byte(`module.exports = () => Echo({ data: vars.record });`)},
	}
	run := func(source string) string {
		script, err := e.Compile(engine.Source{Name: "s.js", Text: source, Project: project})
		Must(t, err)
		outcome, err := script.Run(t.Context(), engine.Contact{Vars: engine.MustJSON(recordVars)})
		return fmt.Sprint(outcome.Output, err)
	}
	// A script that names Reflect gets everything built.
	both := func(source string, path []string, look string) (got, want, text string) {
		text = "let seen = '';\n" + follow(source, path, look) + "\nreturn seen;"
		return run(text), run(text + "Reflect;"), text
	}
	for _, way := range ways {
		for _, look := range looks {
			for _, path := range [][]string{{way}, {`USE(V.data)`, way}} {
				if got, want, text := both(sources[0], path, look); got != want {
					t.Errorf("got %s, want %s from\n%s", got, want, text)
				}
			}
		}
	}
	Property(t, func(t *rapid.T) {
		path := rapid.SliceOfN(rapid.SampledFrom(ways), 0, 3).Draw(t, "path")
		if got, want, text := both(rapid.SampledFrom(sources).Draw(t, "source"), path, rapid.SampledFrom(looks).Draw(t, "look")); got != want {
			t.Fatalf("got %s, want %s from\n%s", got, want, text)
		}
	})
}

func TestMembersThatAreNotNamedAreNotBuilt(t *testing.T) {
	var members []engine.Field
	for i := range 1000 {
		members = append(members, engine.Field{Name: fmt.Sprint("member", i), Value: engine.TextJSON("text")})
	}
	wide := engine.Result{Branch: "Done", Outputs: []engine.Field{{Name: "data", Value: engine.ObjectJSON(members...)}}}
	action := echo
	action.Name, action.Prepare = "Wide", func(*engine.Input) engine.Call {
		return func(context.Context) (engine.Result, error) { return wide, nil }
	}
	e := newEngine(t, engine.Limits{}, action)
	for _, source := range []string{
		`return Wide({}).on({ Done: ({ data }) => data.member7, Default: (result) => result.errorArgList });`,
		`const result = Wide({}); return result.data && result.data?.["member7"];`,
	} {
		script := compile(t, e, source)
		allocations := testing.AllocsPerRun(5, func() {
			outcome, err := script.Run(t.Context(), engine.Contact{})
			Must(t, err)
			Equal(t, outcome.Output.Text(), "text")
		})
		Equal(t, allocations < float64(len(members)), true)
	}
}
