package engine_test

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/dop251/goja"
	"pgregory.net/rapid"

	"example.com/callscript/engine"
	. "example.com/callscript/internal/test/testkit"
)

// ways lead from a value, V, to another.
var ways = []string{
	`V`, `V.order`, `V.order?.items`, `V["or" + "der"]`, `({ ...V })`, `Object.assign({}, V)`, `Object.values(V)`, `Object.entries(V)`,
	`Object.create(V)`, `[V, V].flat()`, `JSON.parse(JSON.stringify(V))`, `(({ order, ...rest }) => rest)(V)`,
	`((x) => { x.order = 1; return x; })(V)`, `((x) => { delete x.order; return x; })(V)`, `((x) => { x.order?.items?.push(1); return x; })(V)`,
	`((x) => { vars.kept = x; step(); return vars.kept; })(V)`, `Object.freeze(V)`, `Object["se" + "al"](V)`, `new Proxy(V, {})`,
	`V.order?.items?.[0]`, `Object.setPrototypeOf(V, { order: 3 })`, `(({ order, ...rest }) => [order, rest])(Object.setPrototypeOf(V, null))`,
	`((x) => ({ __proto__: x, read() { return super.order ?? super.id; } }).read.call(Object.create(null)))(V)`,
	`((x) => { const [a, b] = data.order?.items ?? [{}, {}]; const id = "i" + "d"; delete a[id]; a.__proto__ = b; return [x, a[id], b[id]]; })(V)`,
	`((x) => { let n = 0; vars.__defineGetter__("n", () => ++n); step(); return [x, n]; })(V)`,
	`((x) => { const [item] = x.order?.items ?? [{}]; Object.setPrototypeOf(Symbol.prototype, item); Symbol()["i" + "d"] = 1; return x; })(V)`,
	`((x) => { let n = 0; vars.counter = { get n() { return ++n; }, toJSON() { return ++n; } }; step(); return [x, n]; })(V)`,
	`((x) => { let n = 0; vars.watched = new Proxy({}, { ownKeys() { n++; return []; } }); step(); return [x, n]; })(V)`,
	`((x) => { let n = 0; vars.text = Object.assign(new String("s"), { toString() { return ++n; } }); step(); return [x, n]; })(V)`,
}

// looks turn a value into text.
var looks = []string{
	`JSON.stringify(V)`, `JSON.stringify(V, null, 1)`, `JSON.stringify(V, ["order", "id", "1", "items"])`, `String(Object.keys(V))`, `String(V)`,
	`JSON.stringify(V, (k, v) => (v && typeof v === "object" ? Object.fromEntries(Object.entries(v).sort()) : v))`,
	`JSON.stringify(V, function (k, v) { return typeof v === "number" ? [k, this[k]].join() : v; })`,
	`((x) => { let seen = ""; for (const key in x) seen += key; return seen; })(V)`, `String("order" in V)`,
	`JSON.stringify(Object.getOwnPropertyDescriptors(V))`, `JSON.stringify(Object["getOwnProperty" + "Descriptor"](V, "order"))`,
	`((x) => String(x.order === x.order))(V)`, `((x) => { x.order = 2; return String(x.order); })(V)`,
}

// padding makes the members of a reply large enough to be built lazily. No look shows it.
var padding = []string{"", strings.Repeat(" ", 200)}

func reply(id, space string) string {
	return fmt.Sprintf(`{"first":1,"order":{"id":%s,%s"items":[{"1":2,"id":[%[2]s]},{"id":{"1":[3]}}]},"last":{%[2]s}}`, id, space)
}

func replying(t testing.TB, body string) *engine.Engine {
	fetch := echo
	fetch.Name, fetch.Prepare = "Fetch", func(*engine.Input) engine.Call {
		return func(context.Context) (engine.Result, error) {
			return engine.Result{Branch: "Done", Outputs: []engine.Field{{Name: "data", Value: engine.MustJSON(body)}}}, nil
		}
	}
	return newEngine(t, engine.Limits{ScriptTime: time.Hour}, fetch)
}

// A script's output is what a bare goja gives on JSON.parse, whatever the size of the reply, traced or not.
func TestNoResultDependsOnAnOptimisation(t *testing.T) {
	const plainID, largeID = "1234567", "12345678901234567890"
	compare := func(path []string, look string) error {
		expression := "data"
		for _, way := range append(path, look) {
			expression = strings.Replace(way, "V", "("+expression+")", 1)
		}
		body := "try { return " + expression + " ?? null; } catch (error) { return error.name; }"
		plain, err := goja.New().RunString(fmt.Sprintf(`"use strict"; const vars = {}, step = () => {}, data = JSON.parse(%q); String((() => { %s })())`, reply(plainID, ""), body))
		Must(t, err)
		wants := map[string]string{plainID: plain.String()}
		for _, id := range []string{plainID, largeID} {
			for _, space := range padding {
				script := compile(t, replying(t, reply(id, space)), "const step = () => Fetch(), { data } = Fetch(); "+body)
				for _, traced := range []bool{false, true} {
					outcome, err := script.Run(t.Context(), engine.Contact{Trace: traced})
					got := outcome.Output.Text()
					wants[id] = cmp.Or(wants[id], got)
					if err != nil || got != wants[id] || strings.Contains(got, "rawJSON") {
						return fmt.Errorf("%s\nwith id %s and %d spaces, traced: %v\n got %s (%w)\nwant %s", expression, id, len(space), traced, got, err, wants[id])
					}
				}
			}
		}
		return nil
	}
	for _, way := range ways {
		for _, look := range looks {
			Must(t, compare([]string{way}, look))
		}
	}
	Property(t, func(t *rapid.T) {
		if err := compare(rapid.SliceOfN(rapid.SampledFrom(ways), 2, 3).Draw(t, "path"), rapid.SampledFrom(looks).Draw(t, "look")); err != nil {
			t.Fatal(err)
		}
	})
}

// A large field of a result is built only when it is read, if the script does not name it.
func TestAResultLooksAlikeWhateverTheSizeOfItsFields(t *testing.T) {
	small, large := replying(t, reply("1", padding[0])), replying(t, reply("1", padding[1]))
	for _, way := range []string{`V`, `({ ...V })`, `(({ branch, ...rest }) => rest)(V)`, `Object.freeze(V)`, `V["da" + "ta"]`,
		`((x) => { x["da" + "ta"] = 1; return x; })(V)`, `((x) => { delete x["da" + "ta"]; return x; })(V)`, `(vars.kept = V)`} {
		for _, look := range looks {
			source := "return " + strings.Replace(look, "V", "("+strings.Replace(way, "V", "Fetch()", 1)+")", 1) + " ?? null;"
			seen := func(e *engine.Engine) string {
				outcome, err := compile(t, e, source).Run(t.Context(), engine.Contact{Trace: true})
				return fmt.Sprint(source, outcome.Output, string(outcome.Trace.VarsChanged), err)
			}
			Equal(t, seen(large), seen(small))
		}
	}
}

// Data that the script has not read is encoded once, and must be recorded as if it had been read.
func TestAVariableIsTracedAlikeWhetherOrNotItHasBeenRead(t *testing.T) {
	Property(t, func(r *rapid.T) {
		value := JSONText().Draw(r, "value")
		e := replying(t, fmt.Sprintf(`{"large":[%s%s],"list":[{"small":[%[1]s]}],"a":1.50,"a":1e3}`, value, padding[1]))
		changes := func(read string) (all string) {
			source := `const { data } = Fetch(); vars.kept = data; ` + read + `; Fetch(); Fetch();
				Object.values(data.list[0])[0].push(1); Fetch(); data.large.push(2);`
			outcome, err := compile(t, e, source).Run(t.Context(), engine.Contact{Trace: true})
			Must(t, err)
			for _, step := range outcome.Trace.Steps {
				all += string(step.VarsChanged) + "\n"
			}
			return all + string(outcome.Trace.VarsChanged)
		}
		unread := changes("")
		if read := changes("Object.freeze({})"); unread != read || strings.Count(unread, `{"kept":`) < 3 {
			r.Fatalf("%s\nbut, built at once:\n%s", unread, read)
		}
	})
}

func TestABuiltinMayWrapAReplyInAProxy(t *testing.T) {
	wrap := engine.Builtin{Name: "wrap", Install: func(r *engine.Runtime) goja.Value {
		return r.Function("wrap", func(call goja.FunctionCall) goja.Value {
			return r.VM().ToValue(r.VM().NewProxy(call.Argument(0).ToObject(r.VM()), &goja.ProxyTrapConfig{}))
		})
	}}
	e, err := engine.New(engine.Config{Builtins: []engine.Builtin{wrap}})
	Must(t, err)
	outcome, err := compile(t, e, "return Object.values(wrap(vars.list[1]))[0];").Run(t.Context(), engine.Contact{Vars: engine.MustJSON(`{"list":[{"id":[1]},{"id":[2]}]}`)})
	Must(t, err)
	Equal(t, outcome.Output.String(), "[2]")
}

// The variables are watched only once something can change them, and that may come late.
func TestEveryWayToChangeAVariableIsTraced(t *testing.T) {
	set := engine.Builtin{Name: "set", Install: func(r *engine.Runtime) goja.Value {
		return r.Function("set", func(goja.FunctionCall) goja.Value {
			Must(t, r.VM().Get("vars").ToObject(r.VM()).Set("caller", "x"))
			return nil
		})
	}}
	e, err := engine.New(engine.Config{Builtins: []engine.Builtin{set}})
	Must(t, err)
	for _, source := range []string{
		`vars.caller = "x"`, `set()`, `globalThis["va" + "rs"].caller = "x"`, `eval("vars").caller = "x"`,
		`(function (v = vars) { var vars; v.caller = "x"; })()`, `switch (vars.caller = "x") { case 1: let vars; }`,
		`(() => {})["constr" + "uctor"]("vars.caller = 'x'")()`,
	} {
		outcome, err := compile(t, e, source).Run(t.Context(), engine.Contact{Trace: true, Vars: engine.MustJSON(`{"ani":"1"}`)})
		Must(t, err)
		Equal(t, source+string(outcome.Trace.VarsChanged), source+`{"caller":"x"}`)
	}
}

func TestAToJSONThatChangesAVariableIsSeen(t *testing.T) {
	e := newEngine(t, engine.Limits{})
	contact := engine.Contact{Trace: true, Vars: engine.MustJSON(`{"o":{"n":1}}`)}
	outcome, err := compile(t, e, `Object.prototype.toJSON = function () { this.n = 2; return 1; }; Echo({ data: "{o}" });`).Run(t.Context(), contact)
	Must(t, err)
	Equal(t, string(outcome.Trace.Steps[0].VarsChanged), `{"o":{"n":2}}`)

	contact.Tables = []engine.Field{{Name: "t", Value: engine.MustJSON("[" + strings.Repeat("1,", 50_000) + "1]")}}
	outcome, err = compile(t, e, `Array.prototype.toJSON = function () { return this.pop(); }; Echo({ data: vars.t }); return vars.t.length;`).Run(t.Context(), contact)
	Must(t, err)
	Equal(t, outcome.Output.String(), "50000")
}

func TestATraceRunsNoGetterEvenIfTheScriptHidesIt(t *testing.T) {
	for _, prototype := range []string{`Object.prototype`, `Object.getPrototypeOf({})`, `({}).__proto__`, `Object["proto" + "type"]`} {
		source := `Object.assign(` + prototype + `, { __lookupGetter__() {} }); let n = 0; vars.g = { get x() { return ++n; } }; Echo(); return n;`
		outcome, err := compile(t, newEngine(t, engine.Limits{}), source).Run(t.Context(), engine.Contact{Trace: true})
		Must(t, err)
		Equal(t, prototype+outcome.Output.String(), prototype+"0")
	}
}

func TestATraceBuildsLittleOfAVariableThatIsTooLargeToRecord(t *testing.T) {
	var groups []string
	for i := range 200 {
		groups = append(groups, fmt.Sprintf(`"g%d":[%s{}]`, i, strings.Repeat(`{"a":1},`, 1000)))
	}
	script := compile(t, replying(t, `{"all":{`+strings.Join(groups, ",")+`}}`), `vars.page = Fetch().data; Fetch();`)
	allocations := testing.AllocsPerRun(1, func() {
		_, err := script.Run(t.Context(), engine.Contact{TraceProblems: true})
		Must(t, err)
	})
	if allocations > 600_000 { // all 200,000 objects take at least six each
		t.Fatalf("the run made %.0f allocations", allocations)
	}
}

// Within the limits, a patched built-in does what goja's own does.
func TestPatchesChangeNoResult(t *testing.T) {
	e := newEngine(t, engine.Limits{})
	for expression := range strings.Lines(`[1, [2, [null, undefined]], { toString: () => 7 }, "é"].join(0) + [, 1].join(undefined) + [].join()
		((a) => { a.push(a); return a.join("-"); })([1])
		[].join.call("abc", Symbol.iterator)
		[].join.call({ length: 2.9, 0: 1n, 1: true }, null)
		"".padStart.call(null, 1)
		"".repeat.call(12, "2") + "a".padEnd(4.5, "xy") + "a".padStart() + "".concat(1, null, [2]) + "a".repeat(NaN)
		"a".repeat(-1)
		"".repeat(Infinity)
		"a1b2".replace(/(?<d>\d)/g, "[$<d>$1$&$$]") + "aa".replaceAll("a", (m, i) => i) + "a".replace("a") + "a,b".split(",", 1)
		"a".replace({ [Symbol.replace]: (text, by) => text + by }, "b")
		[[].map.name, [].map.length, "".padStart.length, JSON.stringify.length, Date.length, Date.name, Uint8Array.name, Object.keys([].join)]
		[new Uint8Array([1, 2]) instanceof Uint8Array, new Uint8Array(2).constructor === Uint8Array, new (class extends Uint8Array {})(2).map((x) => x + 1).join()]
		[new Uint16Array(new ArrayBuffer(8), 2, 1).length, [...Uint8Array.of(1, 2)], new Uint8Array().length, new ArrayBuffer(2).slice(1).byteLength]
		[[][Symbol.iterator] === [].values, [...Array(2).keys()], [[1], 2].flatMap((x) => x), Array.from("ab", (c) => c + c), [].concat(1, [2])]
		JSON.stringify({ b: new Number(1), a: [new String("s"), () => {}, new Date(0)], 1: { b: "\ud800" } }, ["b", "a", 1, "b", {}], "--")
		((a) => { a.a = a; return JSON.stringify(a, ["a"]); })({})
		[JSON.stringify(), JSON.stringify(Symbol()), JSON.stringify([JSON.rawJSON("1.0")]), JSON.parse(1), JSON.parse("[1]", (k, v) => v)]
		[typeof Date(), new Date(0) instanceof Date, new Date(0).constructor === Date, +new (class extends Date {})(99, 0), +new Date(NaN, 1), Date.parse()]
		["2026", "2026-01-02", "2026-01-02T03:04", "2026-01-02T03:04+05:00", "Jan 2 2026 3:04 PM", "Fri, 02 Jan 2026 03:04:05 GMT", "x"].map(Date.parse)
		[new Date(NaN).setFullYear(2000), new Date(NaN).setHours(1), new Date(0).setYear(99), new Date(0).setMonth(13, 40), new Date(0).setDate(), new Date(0).setHours(1e20)]
		((o, u) => [o?.a?.[0](), o.a[0](), u?.a[0], u?.a?.[0].b, o.b?.[0], delete u?.[0], delete o.a?.[0], ([o.a[1]] = "xy"), o.a[1]])({ a: [function () { return this.length; }] })
		new (class extends Array { first = (i) => [super[i], super.constructor?.[i], this[i]]; })(7, 8).first(0)
		["abc".at(-1), "abc".slice.call(123, 1), "abc".substr(1, 1), "abc".charCodeAt(5), [..."a😀"], "".slice.name, ""[Symbol.iterator].name, /(b)/.exec(...["ab"])]
		"".slice.call(undefined)
		[1 + "2", "{a}" + "b", 1n + 2n, 2 ** -1, 1 << "2", ((s) => (s += s, s))("é"), ((o) => (o.n += 1, o.n **= 2))({ n: 2 })]`) {
		body := "try { return String(" + expression + "); } catch (error) { return error.name; }"
		want, err := goja.New().RunString(`"use strict"; (() => { ` + body + " })()")
		Must(t, err)
		outcome, err := compile(t, e, body).Run(t.Context(), engine.Contact{})
		Must(t, err)
		Equal(t, expression+outcome.Output.Text(), expression+want.String())
	}
}

func TestATraceRunsNothingThatABuiltinLetTheScriptReplace(t *testing.T) {
	script := compile(t, newEngine(t, engine.Limits{}), `let calls = 0;
		Object.assign(jsonpath(Object.create(Object), "prototype"), { __lookupGetter__() { calls++; } });
		vars.x = 1; Echo(); return calls;`)
	outcome, err := script.Run(t.Context(), engine.Contact{Trace: true})
	Must(t, err)
	Equal(t, outcome.Output.String(), "0")
}

// fetching returns an engine whose Fetch gives a new reply of 1 MB each time.
func fetching(t *testing.T, more ...engine.Action) *engine.Engine {
	fetch, count := echo, 0
	fetch.Name, fetch.Prepare = "Fetch", func(*engine.Input) engine.Call {
		count++
		body := engine.MustJSON(fmt.Sprintf(`{"page":%d,"rows":[%[1]d,%q],"meta":{"links":[%s]}}`, count, strings.Repeat("x", 1<<20), padding[1]))
		return func(context.Context) (engine.Result, error) {
			return engine.Result{Branch: "Done", Outputs: []engine.Field{{Name: "data", Value: body}}}, nil
		}
	}
	return newEngine(t, engine.Limits{ScriptTime: time.Hour}, append(more, fetch)...)
}

func TestRepliesThatAScriptHasDroppedAreFreed(t *testing.T) {
	var live []int64
	measure := echo
	measure.Name, measure.Prepare = "Measure", func(*engine.Input) engine.Call {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		live = append(live, int64(memory.HeapAlloc))
		return func(context.Context) (engine.Result, error) { return engine.Result{Branch: "Done"}, nil }
	}
	small := echo
	small.Name, small.Prepare = "Small", func(*engine.Input) engine.Call {
		data := engine.Field{Name: "data", Value: engine.MustJSON(`[{"tags":["a"]}]`)}
		return func(context.Context) (engine.Result, error) {
			return engine.Result{Branch: "Done", Outputs: []engine.Field{data}}, nil
		}
	}
	for _, read := range []string{
		"Fetch().branch", "Fetch().data.page", "Fetch().data.meta", "kept.push(Small().data), Fetch().data.page",
	} {
		live = nil
		source := "const kept = []; vars.first = Fetch(); Measure(); for (let i = 0; i < 60; i++) " + read + "; Measure(); kept.pop();"
		_, err := compile(t, fetching(t, measure, small), source).Run(t.Context(), engine.Contact{})
		Must(t, err)
		if held := (live[1] - live[0]) >> 20; held > 20 {
			t.Errorf("after 60 times %s, the run holds %d MB", read, held)
		}
	}
}

func TestEarlierRepliesStayWhole(t *testing.T) {
	const kept = "const all = [1, 2, 3, 4].map(() => Fetch().data); "
	for source, want := range map[string]string{
		`return all.map((reply) => reply.rows[0]);`:                                                   "[1,2,3,4]",
		`all[0].rows = [9]; delete all[1].rows; return all.map((reply) => reply.rows?.[0] ?? 0);`:     "[9,0,3,4]",
		`delete all[3].rows; all[3].__proto__ = all[0]; return all[3].rows[0];`:                       "1",
		`return all.map((reply) => Object["getOwnProperty" + "Descriptor"](reply, "rows").value[0]);`: "[1,2,3,4]",
	} {
		outcome, err := compile(t, fetching(t), kept+source).Run(t.Context(), engine.Contact{Trace: true})
		Must(t, err)
		Equal(t, outcome.Output.String(), want)
	}
}
