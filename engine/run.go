package engine

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"example.com/callscript/engine/internal/compile"
	"example.com/callscript/engine/internal/convert"
	"example.com/callscript/engine/internal/ondemand"
	"example.com/callscript/engine/internal/patch"
	"example.com/callscript/internal/clock"
	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/journal"
	"example.com/callscript/internal/limiter"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/text/textfile"
	"example.com/callscript/internal/yield"
	"example.com/callscript/trace"
)

// Contact is what one run starts with. The zero value is a run with no variables and no trace.
type Contact struct {
	// ID identifies the run in its trace and to actions. By default it is a new UUID.
	ID string
	// Vars is an object of at most MaxInputBytes, or undefined for none.
	Vars JSON
	// Tables are more variables, whose size the host has limited itself. Vars win.
	Tables []Field
	// Trace asks for Outcome.Trace. Without it a run costs less.
	Trace bool
	// TraceProblems asks for it only if the Outcome has Problem.
	TraceProblems bool
	// HangUp, if set, ends when the caller has gone. An action that only reads and
	// is under way is then cancelled, and the script stops; any other finishes.
	HangUp context.Context
	// Ended, if set, is called when the script has ended, before its onRelease
	// handlers, with a cause from package trace. It returns the cause to tell them.
	Ended func(output JSON, cause string) string

	// Substitute, if set, is asked for the result of each action, as a test or a
	// replay needs. For an action that it leaves alone it returns pending.Real(ctx).
	// Under parallel it may be called on several goroutines.
	Substitute func(ctx context.Context, pending *Pending) (Result, error)
	// Replay, if set, seeds Math.random, and supplies the times and UUIDs that the
	// script reads. When they run out, the run gets new ones.
	Replay *trace.Replay
}

func (c *Contact) wantsTrace() bool { return c.Trace || c.TraceProblems }

// Outcome is what came of a run, whether or not it failed.
type Outcome struct {
	withSecrets // if it has a Trace
	// Output is what the script returned, not masked. It is null if the run failed.
	Output JSON
	// Problem says that the script failed, or an action had a Failure.
	Problem bool
	// Taken lists the actions that ended, in order.
	Taken []Taken
	// Transient names the first action that failed for a cause that may pass, and
	// that cause, as in "Look up: timeout"; or is "".
	Transient string
	// Writes lists the captions, as in Taken, of the actions that changed something outside or may have.
	Writes []string
	// Logs holds the console steps, masked.
	Logs []trace.Step
	// Trace is the masked record of the run, if the Contact asked for it.
	Trace *trace.Trace
	// Vars is the variables at the end, not masked. It is set only with a Substitute.
	Vars JSON
}

type withSecrets = hidden.Value[*mask.Masker]

// Taken is the branch that one action took. So that it can be counted and shown
// unmasked, Caption is as the author wrote it; for a computed one it is the action's name.
type Taken struct {
	Action, Caption, Branch string
	Duration                time.Duration
	// These identify its Site. They are set only with a trace or a Substitute.
	Position trace.Position
	Slot     int
}

const (
	// maxCallDepth is low because unwinding through built-ins, such as map, takes
	// time that grows with its square and cannot be interrupted.
	maxCallDepth = 2000
	// lastRelease is the time that onRelease handlers get in a run whose context has ended.
	lastRelease = time.Second
)

// Run runs the script for one contact, on the calling goroutine, and returns when
// the script and its onRelease handlers have ended. Ending ctx ends the run and
// its action; the handlers then get one more second.
//
// The Outcome is never nil. The error is an *Error, and says that the script itself
// failed. An action that fails is no error: the script takes its branch and goes on.
func (s *Script) Run(ctx context.Context, contact Contact) (*Outcome, error) {
	yield.Now()
	r := s.newRuntime(ctx, &contact)
	defer r.hold.Release()
	output := JSON{"null"}
	failure := checkVars(contact.Vars)
	if j := r.recovery; j != nil && j.Broken != nil {
		failure = &Error{Kind: trace.KindAborted, Message: j.withWrites(j.Broken.Error())}
	}
	if failure == nil {
		output, failure = r.run()
	}
	if r.isSuspended() {
		cause := journal.ErrSuspended
		return &Outcome{}, &Error{Kind: trace.KindAborted, Message: cause.Error(), Cause: cause}
	}
	r.endJournal()
	yield.Now()
	outcome := r.recorder.finish(output, failure)
	if failure != nil {
		return outcome, failure
	}
	return outcome, nil
}

func checkVars(vars JSON) *Error {
	refusal := &Error{Kind: trace.KindInput}
	switch {
	case vars.Kind()&^Object != 0:
		refusal.Message = fmt.Sprintf("the variables must be an object, not %s", vars.Kind())
	case len(vars.text) > MaxInputBytes:
		refusal.Message = "the variables are over the limit of " + textfile.Size(MaxInputBytes)
	default:
		return nil
	}
	return refusal
}

func (s *Script) newRuntime(ctx context.Context, contact *Contact) *Runtime {
	r := &Runtime{script: s, contact: contact, vm: goja.New(), recovery: newRecovery(ctx)}
	r.ctx, r.hold = limiter.WithHold(ctx)
	r.meter = s.engine.pool.NewMeter(ctx, r.vm)
	r.values = convert.New(r.vm, r.meter, s.program.Main.Names)
	r.realm = patch.NewRealm(r.vm, s.engine.pool, r.recorder.noteSplit)
	r.install = s.engine.catalog.Installer(r)
	r.recorder.start(ctx, s, contact)
	return r
}

func (r *Runtime) run() (JSON, *Error) {
	output := JSON{"null"}
	failure := r.guard(r.setUp)
	r.meter.Resume()
	defer r.meter.Finish()
	if failure == nil {
		failure = r.execute(&output)
	}
	if r.isSuspended() {
		return output, failure
	}
	failure = r.release(output, r.checkReplayed(failure))
	r.recordFinalVars(failure != nil)
	if failure != nil {
		return JSON{"null"}, failure
	}
	return output, nil
}

func (r *Runtime) setUp() {
	r.checkStopped(nil)
	r.vm.SetMaxCallStackSize(maxCallDepth)
	r.vm.SetParserOptions(parser.WithDisableSourceMaps)
	r.vm.SetPromiseRejectionTracker(r.trackRejection)
	r.vm.SetAsyncContextTracker((*jobTracker)(r))
	if r.contact.wantsTrace() || r.contact.Replay != nil || r.recovery != nil {
		r.vm.SetRandSource(r.recorder.inputs.random)
		r.vm.SetTimeSource(r.recorder.inputs.now)
	} else {
		r.vm.SetTimeSource(func() time.Time { return clock.Today(r.ctx) })
	}
	// Adding to goja's own global object would make it build all its built-ins first.
	r.vm.SetGlobalObject(r.vm.CreateObject(r.vm.GlobalObject()))
	r.setUpVars()
	r.install(ondemand.Always)
	r.installFor(r.script.program.Main)
	r.loaded = append(r.loaded, r.script.program.Main)
}

// execute runs the script's body, then the promise jobs that it left.
func (r *Runtime) execute(output *JSON) *Error {
	var returned goja.Value
	main := r.script.program.Main
	if failure := r.guard(func() { returned = r.call(r.evaluate(main), r.requireIn(main)) }); failure != nil {
		return failure
	}
	return r.guard(func() {
		r.checkRejections()
		defer r.meter.Exempt()()
		value, err := r.ToJSON(r.settled(returned))
		if err != nil {
			r.fail(trace.KindException, nil, "the script's output cannot be JSON: %v", err)
		}
		*output = JSON{value.orNull()}
	})
}

// requireIn returns the require function of one file.
func (r *Runtime) requireIn(from *compile.Module) goja.Value {
	return r.Function("require", func(call goja.FunctionCall) goja.Value {
		m, err := r.script.program.Require(from, call.Argument(0).String())
		if err != nil {
			r.Throw("%v", err)
		}
		if r.modules[m] == nil {
			r.runModule(m)
		}
		return r.modules[m].Get("exports")
	})
}

// runModule runs a file once for this run. As in CommonJS, a file that is
// required again while it runs returns the exports that it has so far.
func (r *Runtime) runModule(m *compile.Module) {
	if r.modules == nil {
		r.modules = map[*compile.Module]*goja.Object{}
	}
	module := r.vm.NewObject()
	r.modules[m] = module
	r.loaded = append(r.loaded, m)
	if m.Code == nil {
		convert.Define(module, "exports", r.values.DecodeLazily(m.Source, m.SharedStrings))
		return
	}
	exports := r.vm.NewObject()
	convert.Define(module, "exports", exports)
	r.installFor(m)
	body, _ := goja.AssertFunction(r.evaluate(m))
	if _, err := body(exports, r.requireIn(m), module, exports); err != nil {
		delete(r.modules, m)
		panic(err)
	}
}

// release tells the host that the script has ended, then runs the handlers with
// limits of their own. It returns the run's failure: the script's, else a handler's.
func (r *Runtime) release(output JSON, failure *Error) *Error {
	cause := trace.CauseReturn
	if failure.IsFailure() {
		cause = trace.CauseError
	} else if failure != nil {
		cause = trace.CauseCallerHangUp
	}
	if r.contact.Ended != nil {
		r.meter.Pause()
		cause = r.contact.Ended(output, cause)
		r.meter.Resume()
	}
	if len(r.releaseHandlers) == 0 {
		return failure
	}
	if r.ctx.Err() != nil {
		var cancel context.CancelFunc
		r.ctx, cancel = context.WithTimeout(context.WithoutCancel(r.ctx), lastRelease)
		defer cancel()
	}
	release := r.recorder.inputs.release(cause, r.recorder.elapsed())
	seconds := JSON{strconv.Itoa(release.Seconds)}
	argument := ObjectJSON(Field{"cause", TextJSON(release.Cause)}, Field{"durationSeconds", seconds})
	r.isReleasing = true
	for _, handler := range r.releaseHandlers {
		switch handlerFailure := r.runReleaseHandler(handler, argument); {
		case !handlerFailure.IsFailure():
		case !failure.IsFailure():
			failure = handlerFailure
		default:
			r.recorder.log("console.error", nil, []JSON{TextJSON("onRelease failed too: " + handlerFailure.Error())})
		}
	}
	return failure
}

func (r *Runtime) runReleaseHandler(handler goja.Value, argument JSON) *Error {
	r.failure, r.rejections = nil, nil
	r.uncountedActions = r.actionCount
	r.meter.Restart(r.ctx)
	return r.guard(func() {
		r.call(handler, r.FromJSON(argument))
		r.checkRejections()
	})
}
