package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/dop251/goja"

	"example.com/callscript/trace"
)

// ErrHungUp is what a Call returns to stop the script because its caller has gone.
// Run's error then has the kind trace.KindHangUp.
var ErrHungUp = Abort(errors.New("the caller hung up"))

// callContext returns the context for calls that are about to start. A hang-up
// ends it only if they all just read, and only if it comes while they are under
// way: one that came earlier has let a write finish, and the script must be able
// to follow that up.
func (r *Runtime) callContext(all []*invocation) (context.Context, func()) {
	hangUp := r.recorder.contact.HangUp
	if hangUp == nil || r.releasing || hangUp.Err() != nil || slices.ContainsFunc(all, func(v *invocation) bool { return !v.readsOnly }) {
		return r.ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(r.ctx)
	stop := context.AfterFunc(hangUp, func() { cancel(ErrHungUp) })
	return ctx, func() {
		stop()
		for _, v := range all {
			if v.abort != nil && errors.Is(context.Cause(ctx), ErrHungUp) {
				v.abort = ErrHungUp
			}
		}
		cancel(nil)
	}
}

// OnRelease has handler called once the script has ended, however it does.
func (r *Runtime) OnRelease(handler goja.Value) {
	if !r.releasing {
		r.releaseHandlers = append(r.releaseHandlers, handler)
	}
}

// LastRelease is the time that onRelease handlers get in a run whose context has ended.
const LastRelease = time.Second

// release tells the host that the script has ended, then runs the handlers with
// limits of their own. It returns the run's failure: the script's, else a handler's.
func (r *Runtime) release(output JSON, failure *Error) *Error {
	contact, cause := r.recorder.contact, trace.CauseReturn
	if failure != nil {
		if cause = trace.CauseError; failure.Kind == trace.KindHangUp {
			cause = trace.CauseCallerHangUp
		}
	}
	if contact.Ended != nil {
		r.meter.leave()
		cause = contact.Ended(output, cause)
		r.meter.enter()
	}
	if len(r.releaseHandlers) == 0 {
		return failure
	}
	if r.ctx.Err() != nil {
		var cancel context.CancelFunc
		r.ctx, cancel = context.WithTimeout(context.WithoutCancel(r.ctx), LastRelease)
		defer cancel()
	}
	release := r.recorder.readings.release(cause, Now(r.ctx).Sub(r.recorder.started))
	argument := ObjectJSON(Field{"cause", TextJSON(release.Cause)}, Field{"durationSeconds", JSON{strconv.Itoa(release.Seconds)}})
	r.releasing = true
	for _, handler := range r.releaseHandlers {
		r.failure, r.actionsBefore, r.rejections = nil, r.actionCount, nil
		r.meter.restart(r.ctx)
		handlerFailure := r.guard(func() {
			if r.call(handler, r.FromJSON(argument)); len(r.rejections) > 0 {
				r.failOnRejection(r.rejections[0])
			}
		})
		switch {
		case !handlerFailure.IsFailure():
		case !failure.IsFailure():
			failure = handlerFailure
		default:
			r.recorder.log("console.error", nil, []JSON{TextJSON("onRelease failed too: " + handlerFailure.Error())})
		}
	}
	return failure
}
