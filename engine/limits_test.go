package engine_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dop251/goja"

	"example.com/callscript/engine"
	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/trace"
)

// actionThat declares an action that only calls work.
func actionThat(name string, work func(context.Context)) engine.Action {
	return engine.Action{
		Name: name, Branches: []string{"Done"}, InvalidBranch: "Done", FaultBranch: "Done",
		Prepare: func(*engine.Input) engine.Call {
			return func(ctx context.Context) (engine.Result, error) {
				work(ctx)
				return engine.Result{Branch: "Done"}, nil
			}
		},
	}
}

var sleep = actionThat("Sleep", func(ctx context.Context) {
	select {
	case <-time.After(time.Minute):
	case <-ctx.Done():
	}
})

func TestEndlessScriptsAreStopped(t *testing.T) {
	e := newEngine(t, engine.Limits{ScriptTime: 30 * time.Millisecond, Actions: 1 << 30})
	for _, source := range []string{
		"for (;;) {}",
		"for (;;) try { for (;;) {} } catch {} finally { continue; }",
		"for (;;) { for (let i = 0; i < 2000; i++); Echo(); }",
		"for (;;) console.log(1)",
		"'16'.padStart(23456789, '0').match(/.{1,4}/g)",
		"'16'.padStart(23456789, '0').split(/(?:)/)",
		"'16'.padStart(23456789, '0').replace(/0/g, '')",
		"[...('é' + '0'.repeat(900000)).matchAll(/0/g)]",
		"('a'.repeat(11) + '!').repeat(80000).match(/(a+)+b|!/g)",
		"('a'.repeat(11) + '!').repeat(80000).split(new RegExp('(a+)+b|!'))",
		"('a'.repeat(11) + '!').repeat(80000).split(/(a+)+b|!/y)",
		"(' '.repeat(500) + 'x,').repeat(2000).replace(/ *;|,/g, '')",
		"(' '.repeat(60) + 'x,').repeat(500).repeat(30).replaceAll(/ * *;|,/g, '')",
		"'a'.repeat(64).replace(/(a|aa?){1,9}[;,]|./g, '')",
		"('1'.repeat(12) + ',').repeat(40000).replace(new RegExp('(1)?'.repeat(12) + '[;x]|,', 'g'), '')",
		"Promise.resolve().then(function again() { Promise.resolve().then(again); })",
		"Promise.resolve().then([].flat.bind({ length: 2 ** 53 }))",
		"return { toJSON() { for (;;) {} } }",
		"throw { toJSON() { for (;;) {} } }",
		"Echo({ get text() { for (;;) {} } })",
		"vars.a = { get b() { for (;;) {} } }; Echo({ text: '{a.b}!' })",
	} {
		for _, traced := range []bool{false, true} {
			_, err := compile(t, e, source).Run(t.Context(), engine.Contact{Trace: traced})
			FailsWith(t, err, "s.js:1:", "limits.scriptTime")
		}
	}
}

func TestSettingUpIsNotScriptTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := engine.Builtin{Name: "slow", Install: func(r *engine.Runtime) goja.Value {
			time.Sleep(2 * time.Second)
			value, err := r.VM().RunString("1")
			Must(t, err)
			return value
		}}
		e, err := engine.New(engine.Config{Builtins: []engine.Builtin{slow}})
		Must(t, err)
		outcome, err := compile(t, e, "return slow").Run(t.Context(), engine.Contact{})
		Must(t, err)
		Equal(t, outcome.Output.String(), "1")
	})
}

func TestTimeInActionsIsNotScriptTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcome, err := compile(t, newEngine(t, engine.Limits{}, sleep), "Sleep(); parallel([Sleep, {}], [Sleep, {}]); return 1").Run(t.Context(), engine.Contact{Trace: true})
		Must(t, err)
		Equal(t, outcome.Trace.Duration, trace.Duration(2*time.Minute))
		Equal(t, outcome.Trace.Steps[1].Start, outcome.Trace.Steps[2].Start)
	})
}

// On the test's clock, hold is three seconds for which a script wants a processor.
func TestWaitingForAProcessorIsNotScriptTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hold := engine.Builtin{Name: "hold", Install: func(r *engine.Runtime) goja.Value {
			return r.Function("hold", func(goja.FunctionCall) goja.Value {
				time.Sleep(3 * time.Second)
				return goja.Undefined()
			})
		}}
		e, err := engine.New(engine.Config{Builtins: []engine.Builtin{hold}})
		Must(t, err)
		script := compile(t, e, "hold()")
		for perProcessor, wantStopped := range map[int]bool{1: true, 2: true, 4: false, 20: false} {
			var all sync.WaitGroup
			for range perProcessor * runtime.GOMAXPROCS(0) {
				all.Go(func() {
					if _, err := script.Run(t.Context(), engine.Contact{}); wantStopped {
						FailsWith(t, err, "limits.scriptTime")
					} else if err != nil {
						t.Errorf("%d scripts a processor: %v", perProcessor, err)
					}
				})
			}
			all.Wait()
		}
	})
}

func TestLoopingScriptsDoNotKeepOthersOut(t *testing.T) {
	var looping sync.WaitGroup
	e := newEngine(t, engine.Limits{ScriptTime: time.Hour}, actionThat("Started", func(context.Context) { looping.Done() }))
	looper := compile(t, e, "Started(); for (;;) {}")
	ctx, cancel := context.WithCancel(t.Context())
	var all sync.WaitGroup
	var cancelled atomic.Int64
	loopers := 5 * runtime.GOMAXPROCS(0)
	looping.Add(loopers)
	for range loopers {
		all.Go(func() {
			if _, err := looper.Run(ctx, engine.Contact{}); errors.Is(err, context.Canceled) {
				cancelled.Add(1)
			}
		})
	}
	looping.Wait()
	_, err := compile(t, e, "Echo(); Echo();").Run(t.Context(), engine.Contact{})
	cancel()
	all.Wait()
	Must(t, err)
	Equal(t, int(cancelled.Load()), loopers)
}

func TestCancellingEndsTheActionAndKeepsTheTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		outcome, err := compile(t, newEngine(t, engine.Limits{}, sleep), "Echo();\ntry { Sleep(); } finally { Echo(); }").Run(ctx, engine.Contact{Trace: true})
		FailsWith(t, err, "s.js:2:7: the run was cancelled")
		Equal(t, errors.Is(err, context.DeadlineExceeded), true)
		Equal(t, len(outcome.Trace.Steps), 2)
		Equal(t, outcome.Trace.Duration, trace.Duration(time.Second))
	})
}

func TestGrowingMemoryCostsOneRun(t *testing.T) {
	release := make(chan struct{})
	e := newEngine(t, engine.Limits{ScriptTime: time.Hour, Memory: 64 << 20}, actionThat("Park", func(context.Context) { <-release }))
	innocent, parked := compile(t, e, "Park()"), make(chan error)
	go func() {
		_, err := innocent.Run(t.Context(), engine.Contact{})
		parked <- err
	}()
	_, err := compile(t, e, "const all = []; for (let i = 0; i < 2e4; i++) all.push('x'.repeat(5e4));").Run(t.Context(), engine.Contact{})
	close(release)
	Must(t, <-parked)
	FailsWith(t, err, "memory passed 64 MB (limits.memory)")
}

// On the test's clock, converting the value takes a minute.
func TestConvertingAValueIsNotScriptTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := engine.Builtin{Name: "slow", Install: func(r *engine.Runtime) goja.Value {
			value := r.VM().NewObject()
			Must(t, value.Set("toJSON", func(goja.FunctionCall) goja.Value {
				time.Sleep(time.Minute)
				return r.VM().ToValue(7)
			}))
			return value
		}}
		e, err := engine.New(engine.Config{Actions: []engine.Action{echo}, Builtins: []engine.Builtin{slow}})
		Must(t, err)
		outcome, err := compile(t, e, "return [Echo({ data: slow }).data, slow]").Run(t.Context(), engine.Contact{})
		Must(t, err)
		Equal(t, outcome.Output.String(), "[7,7]")
	})
}

func TestALongStringCannotBeListed(t *testing.T) {
	e := newEngine(t, engine.Limits{ScriptTime: time.Hour})
	for _, use := range []string{`s.replaceAll("0", "1")`, `s.split("")`, `[...s]`, `Object.keys(s)`} {
		_, err := compile(t, e, `const s = "16".padStart(23456789, "0"); `+use).Run(t.Context(), engine.Contact{})
		FailsWith(t, err, "RangeError", "16777216 items")
	}
}

func TestManyLargeStringsDoNotPassTheMemoryLimitTogether(t *testing.T) {
	e := newEngine(t, engine.Limits{Memory: 64 << 20, ScriptTime: time.Hour})
	_, err := compile(t, e, `"16".padStart(123456789, "0")`).Run(t.Context(), engine.Contact{})
	FailsWith(t, err, "RangeError", "limits.memory")
}

// On goja's slow path each of these would take minutes.
func TestSearchingALongTextTakesLinearTime(t *testing.T) {
	e := newEngine(t, engine.Limits{ScriptTime: 30 * time.Second})
	const before = `[..."a".matchAll(/(a)+/g)]; new RegExp("a"); "a".repeat(100).replace(/(a)+a/g, "");
		const text = "é" + "word, ".repeat(150000); return `
	for search, want := range map[string]string{
		`text.replace(/,/g, "").length`:                                                 "750001",
		`text.replaceAll(/(,)+ /g, "").length`:                                          "600001",
		`text.split(/,/).length`:                                                        "150001",
		`text.split(/(?:;)+!/).length`:                                                  "1",
		`text.match(/(?:word)+,/g).length`:                                              "150000",
		`[...text.matchAll(/w/g)].at(-1).index`:                                         "899995",
		`text.replaceAll(/(?:é|wor)+d/gy, "").length`:                                   "899996",
		`("😀" + text).split(/x*x*/u).length`:                                            "900002",
		`(text + text).replace(/\s/g, "").length`:                                       "1500002",
		`[..."é\ud800,".repeat(9).matchAll(/é(.)/g)].map((m) => m[1].charCodeAt(0))[8]`: "55296",
	} {
		outcome, err := compile(t, e, before+search).Run(t.Context(), engine.Contact{})
		Must(t, err)
		Equal(t, search+" "+outcome.Output.String(), search+" "+want)
	}
}
