package engine

import (
	"context"
	"time"

	"example.com/callscript/trace"
)

// Substitutes stand in for the world, so that tools can test and replay a
// script. With them a run's time is virtual: it moves only when an action calls
// Sleep, and then at once. Actions under parallel run in turn, from the same moment.
type Substitutes struct {
	// Call is asked for the result of each action.
	Call func(ctx context.Context, pending *Pending) (Result, error)
	// Start is the time at which the run begins.
	Start time.Time
	// Replay supplies the script's readings of the clock and its UUIDs, while
	// they last, and seeds Math.random.
	Replay trace.Replay
}

// Pending is an action that is about to be called.
type Pending struct {
	Action  *Action
	Number  int // counting the run's actions from 0, invalid ones too
	Caption string
	Label   string // as in Taken
	Inputs  JSON   // not masked
	Invalid bool   // its input was refused, which is all that Real says
	Real    Call
}

type virtualKey struct{}

// virtual is a context's view of a run's virtual clock.
type virtual struct {
	now      *time.Time
	deadline time.Time // or zero
	expire   context.CancelCauseFunc
}

func virtualOf(ctx context.Context) *virtual {
	v, _ := ctx.Value(virtualKey{}).(*virtual)
	return v
}

// IsVirtual reports whether ctx belongs to a run under Substitutes.
func IsVirtual(ctx context.Context) bool { return virtualOf(ctx) != nil }

// Now is the time in a Call. With Sleep and WithDeadline, it lets tests of
// scripts wait out an action's timeouts at once.
func Now(ctx context.Context) time.Time {
	if v := virtualOf(ctx); v != nil {
		return *v.now
	}
	return time.Now()
}

// Sleep waits, and returns an error if ctx ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	v := virtualOf(ctx)
	if v == nil {
		select {
		case <-time.After(length):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if *v.now = v.now.Add(length); !v.deadline.IsZero() && !v.now.Before(v.deadline) {
		*v.now = v.deadline
		v.expire(context.DeadlineExceeded)
	}
	return ctx.Err()
}

// WithDeadline is context.WithDeadline by the clock of Now.
func WithDeadline(ctx context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	v := virtualOf(ctx)
	if v == nil {
		return context.WithDeadline(ctx, deadline)
	}
	if !v.deadline.IsZero() && v.deadline.Before(deadline) {
		return context.WithCancel(ctx)
	}
	ctx, expire := context.WithCancelCause(ctx)
	return context.WithValue(ctx, virtualKey{}, &virtual{v.now, deadline, expire}), func() { expire(nil) }
}

// substituteAll runs the calls in turn, and leaves the clock where the slowest ended.
func (r *Runtime) substituteAll(all []*invocation) {
	clock := virtualOf(r.ctx).now
	start, end := *clock, *clock
	for _, v := range all {
		pending := &Pending{Action: &v.action.Action, Number: v.number, Caption: v.caption, Label: v.label, Inputs: ObjectJSON(v.inputs...), Real: v.call}
		if settled := v.result; v.call == nil {
			pending.Invalid, pending.Real = true, func(context.Context) (Result, error) { return settled, nil }
		}
		v.call = func(ctx context.Context) (Result, error) { return r.recorder.contact.Substitutes.Call(ctx, pending) }
		*clock = start
		if v.perform(r.ctx); clock.After(end) {
			end = *clock
		}
	}
	*clock = end
}
