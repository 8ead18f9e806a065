package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/check"
	"example.com/callscript/engine/internal/compile"
	"example.com/callscript/engine/internal/convert"
	"example.com/callscript/internal/clock"
	"example.com/callscript/internal/journal"
	"example.com/callscript/internal/yield"
	"example.com/callscript/trace"
)

// invocation is one use of an action, from its properties to its result. It is
// prepared, performed and concluded.
type invocation struct {
	action    *action
	caption   string
	label     string // for Taken
	stack     compile.Stack
	number    int // in the run, from 0
	slot      int // under parallel, from 1
	readsOnly bool
	inputs    []Field
	presets   []Field
	call      Call // nil if the result was settled without one

	isRepeatable bool
	step         journal.Step

	result   Result
	abort    error
	started  time.Time
	duration time.Duration
}

type boundAction struct {
	function *goja.Object
	action   *action
}

func (a *action) install(r *Runtime) goja.Value {
	function := r.Function(a.Name, func(call goja.FunctionCall) goja.Value {
		defer r.meter.Exempt()()
		v := r.prepare(a, call.Argument(0))
		r.perform(v)
		return r.conclude(v)
	})
	if a.facade != nil {
		r.installFor(a.facade)
		facade := r.call(r.evaluate(a.facade))
		return r.call(facade, function)
	}
	r.actions = append(r.actions, boundAction{function, a})
	return function
}

// IsAction reports whether value is the function of an action that Parallel can run.
func (r *Runtime) IsAction(value goja.Value) bool {
	a := r.actionOf(value)
	return a != nil && !a.Alone
}

func (r *Runtime) actionOf(value goja.Value) *action {
	for _, bound := range r.actions {
		if bound.function.SameAs(value) {
			return bound.action
		}
	}
	return nil
}

// Parallel prepares actions[i] with properties[i], runs their calls at the same
// time and returns their results in order. Each must pass IsAction.
func (r *Runtime) Parallel(actions, properties []goja.Value) goja.Value {
	defer r.meter.Exempt()()
	all := make([]*invocation, len(actions))
	for i, function := range actions {
		all[i] = r.prepare(r.actionOf(function), properties[i])
		all[i].slot = i + 1
	}
	r.perform(all...)
	results := make([]any, len(all))
	for i, v := range all {
		results[i] = r.conclude(v)
	}
	return r.vm.NewArray(results...)
}

func (r *Runtime) prepare(a *action, properties goja.Value) *invocation {
	v := &invocation{action: a, stack: r.stack(), number: r.actionCount}
	r.checkStopped(v.stack)
	r.actionCount++
	if limit := r.script.engine.config.Limits.Actions; r.actionCount-r.uncountedActions > limit {
		const format = "the script ran more than %d actions (limits.actions); is a loop missing its end?"
		r.fail(trace.KindLimit, v.stack, format, limit)
	}
	in := r.readInput(a, properties)
	v.caption = in.caption()
	v.label = in.Label()
	call, err := a.prepare(in)
	switch {
	case len(in.problems) > 0:
		v.result = in.invalid()
	case err != nil:
		v.result = a.fault(err, false)
	default:
		v.call = call
	}
	v.inputs = in.shown()
	v.presets = in.presets
	v.readsOnly, v.isRepeatable = in.readsOnly, in.isRepeatable
	if r.contact.Substitute != nil {
		v.substitute(r.contact.Substitute)
	}
	return v
}

// perform runs the calls, with the script's time stopped. It ends the run if one aborts.
func (r *Runtime) perform(all ...*invocation) {
	r.hold.Release()
	r.meter.Pause()
	yield.Now()
	if r.recovery != nil {
		r.performJournaled(all)
	} else {
		r.performLive(all)
	}
	yield.Now()
	r.meter.Resume()

	aborted := slices.IndexFunc(all, func(v *invocation) bool { return v.abort != nil })
	if aborted < 0 && r.ctx.Err() == nil {
		return
	}
	for _, v := range all {
		r.recorder.action(v, v.action.outputs(&v.result))
	}
	if r.ctx.Err() == nil {
		r.abort(all[aborted].abort, all[aborted].stack)
	}
	r.checkStopped(r.stack())
}

// performLive makes the calls. A server that stops cuts them short, unless one is a write.
func (r *Runtime) performLive(all []*invocation) {
	j := r.recovery
	mayStop := j != nil && j.Stopping != nil && !slices.ContainsFunc(all, (*invocation).isWrite)
	ctx, mayHangUp := r.ctx, r.mayHangUp(all)
	if mayStop || mayHangUp {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
		if mayHangUp {
			defer context.AfterFunc(r.contact.HangUp, func() { cancel(ErrHungUp) })()
		}
		if mayStop {
			defer context.AfterFunc(j.Stopping, func() { cancel(errStopping) })()
		}
	}
	clock.Together(ctx, all, func(v *invocation) { v.perform(ctx) })
	for _, v := range all {
		if mayStop && j.Stopping.Err() != nil && v.call != nil && (v.abort != nil || v.result.Failure != nil) {
			v.abort = errStopping
		}
	}
}

// mayHangUp reports whether a hang-up ends calls that are about to start. It does
// only if they all just read, and only if it comes while they are under way: one that
// came earlier has let a write finish, and the script must be able to follow that up.
func (r *Runtime) mayHangUp(all []*invocation) bool {
	hangUp := r.contact.HangUp
	mayWrite := slices.ContainsFunc(all, func(v *invocation) bool { return !v.readsOnly })
	return hangUp != nil && hangUp.Err() == nil && !r.isReleasing && !mayWrite
}

func (v *invocation) perform(ctx context.Context) {
	v.started = clock.Now(ctx)
	if v.call == nil {
		return
	}
	if v.step.Action != "" && (v.isWrite() || v.action.Alone) {
		ctx = journal.WithStep(ctx, v.step)
	}
	v.result, v.abort = v.action.perform(ctx, v.call)
	v.duration = clock.Now(ctx).Sub(v.started)
	if v.abort != nil && errors.Is(context.Cause(ctx), ErrHungUp) {
		v.abort = ErrHungUp
	}
}

// mayHaveWritten reports whether the call has changed something outside, or may have.
func (v *invocation) mayHaveWritten(ctx context.Context) bool {
	switch failure := v.result.Failure; {
	case v.call == nil:
		return false
	case failure != nil && failure.Deferred:
		return true
	case v.readsOnly || v.action.NoWrites:
		return false
	case failure != nil:
		return failure.MayHaveSucceeded
	}
	return v.abort == nil || ctx.Err() != nil
}

// conclude sets the action's variables, records its step and builds its result.
func (r *Runtime) conclude(v *invocation) goja.Value {
	outputs := v.action.outputs(&v.result)
	step := r.recorder.action(v, outputs)
	for _, field := range slices.Concat(v.presets, v.result.SetVars) {
		r.setVar(field)
	}
	if r.contact.wantsTrace() {
		step.changes = r.takeChanges()
	}

	result := r.vm.NewObject()
	convert.Define(result, "branch", r.vm.ToValue(v.result.Branch))
	for _, output := range outputs {
		r.values.DefineMember(result, output.Name, output.Value.text)
	}
	a, branch, stack := v.action, v.result.Branch, v.stack // so that .on keeps no reply in memory
	on := r.Function("on", func(call goja.FunctionCall) goja.Value {
		return r.call(r.pickHandler(a, branch, stack, call.Argument(0)), result)
	})
	must(result.DefineDataProperty("on", on, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return result
}

// pickHandler returns the function in the argument of .on that handles branch.
func (r *Runtime) pickHandler(a *action, branch string, stack compile.Stack, argument goja.Value) goja.Value {
	handlers, ok := argument.(*goja.Object)
	if !ok || handlers.ClassName() != "Object" {
		const format = ".on takes an object of handlers, as in .on({ %s: (result) => …, Default: … })"
		r.fail(trace.KindBranch, r.stack(), format, a.Branches[0])
	}
	var picked goja.Value
	for _, name := range handlers.Keys() {
		handler := handlers.Get(name)
		if name != check.DefaultHandler && !slices.Contains(a.Branches, name) {
			r.fail(trace.KindBranch, r.stack(), "%s", check.NoSuchBranch(a.Name, name, a.Branches))
		}
		if _, ok := goja.AssertFunction(handler); !ok {
			const format = "the handler of %s's branch %s must be a function, as in %[2]s: () => …"
			r.fail(trace.KindBranch, r.stack(), format, a.Name, name)
		}
		if name == branch || name == check.DefaultHandler && picked == nil {
			picked = handler
		}
	}
	if picked == nil {
		const format = "%s took the branch %s, and .on has neither a %[2]s nor a Default handler"
		r.fail(trace.KindBranch, stack, format, a.Name, branch)
	}
	return picked
}
