package calls

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/journal"
	"example.com/callscript/trace"
)

type sessionKey struct{}

// session is a Call under way. Whoever holds mu has the line.
type session struct {
	Call
	ctx          context.Context
	ignoreHangUp func() bool

	mu    sync.Mutex
	hold  *time.Timer
	uses  int // counts uses of the line, so that a late timer can tell
	state *journal.Line
}

// awaitHold starts hold audio if the script now stays silent for too long.
func (s *session) awaitHold() {
	uses := s.uses
	s.hold = time.AfterFunc(s.Settings.HoldAfter, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.uses == uses && !s.isGone() {
			s.Line.Hold(s.ctx)
		}
	})
}

func (s *session) isGone() bool {
	return s.state.Cause != "" || s.HangUp != nil && s.HangUp.Err() != nil
}

// use gives work the line, unless the call is over.
func (s *session) use(work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isGone() {
		return engine.ErrHungUp
	}
	s.uses++
	s.hold.Stop()
	defer s.awaitHold()
	return work()
}

// leave ends the line while the script goes on.
func (s *session) leave(ctx context.Context, cause string, ending Ending) {
	s.state.Cause = cause
	if s.ignoreHangUp != nil {
		s.ignoreHangUp()
	}
	s.Line.End(ctx, ending)
}

// scriptEnded frees the caller before onRelease runs, which may take long.
func (s *session) scriptEnded(output engine.JSON, cause string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uses++
	s.hold.Stop()
	if s.state.Cause != "" || journal.Of(s.ctx).IsSuspended() {
		return s.state.Cause
	}
	ending := Ending{Output: output}
	switch {
	case s.isGone() && errors.Is(context.Cause(s.HangUp), ErrExpired):
		cause = trace.CauseExpired
	case s.isGone():
		cause = trace.CauseCallerHangUp
	case cause == trace.CauseError:
		ending.Fallback = &s.Settings.Fallback
	}
	s.state.Cause = cause
	s.Line.End(s.ctx, ending)
	return cause
}
