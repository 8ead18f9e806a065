package journals

// This file parks a call between webhooks. Its runtime stays in memory for a while, as a cache.

import (
	"context"
	"time"

	"example.com/callscript/actions/calls"
)

const (
	// A parked run drops its runtime after maxWarm, or at once if maxParked have kept theirs.
	maxWarm   = 5 * time.Minute
	maxParked = 3500
)

// Park saves the run at a new step, for any process to take, and waits for the answer to
// that. It returns nil if the caller has gone or expired, ctx has ended, or the run is suspended.
func (r *Run) Park(ctx context.Context, step int, state []byte, expireAfter time.Duration) (answer []byte) {
	r.saving.Lock()
	r.cut()
	r.save(func(row *Row) {
		row.Status, row.Step, row.State, row.Answer = Parked, step, state, nil
	}, expireAfter)
	r.saving.Unlock()

	warm := maxWarm
	if r.store.parked.Add(1) > maxParked {
		warm = 0
	}
	defer r.store.parked.Add(-1)
	for coldAt := time.Now().Add(warm); !r.Journal.IsSuspended(); {
		wait, isTaken := r.look(coldAt)
		if isTaken {
			return r.Row().Answer
		}
		select {
		case <-r.wake:
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// look does what is due for a parked run, and returns when to look again.
func (r *Run) look(coldAt time.Time) (wait time.Duration, isTaken bool) {
	r.saving.Lock()
	defer r.saving.Unlock()
	row, isAhead := r.snapshot()
	switch {
	case row.Status != Parked:
		return 0, true
	case r.Gone.Err() != nil || !time.Now().Before(r.dueAt):
		return 0, r.unpark(nil)
	case isAhead: // memory is all that it has
		return min(time.Until(r.dueAt), time.Second), false
	case !time.Now().Before(coldAt):
		r.lose()
	}
	return min(time.Until(r.dueAt), time.Until(coldAt)), false
}

// unpark needs r.saving. It reports whether the run is this process's.
func (r *Run) unpark(answer []byte) bool {
	mayBeStale := r.MayBeStale() && r.store.HasPeers()
	isSaved := r.save(func(row *Row) { row.Status, row.Answer = Running, answer }, Twilio.lease())
	if !isSaved && mayBeStale && answer == nil { // only an answer to its step shows that the call is still there
		r.lose()
	}
	if r.Journal.IsSuspended() {
		return false
	}
	r.NoteGone()
	r.rouse()
	return true
}

// NoteGone ends Gone for a call that has been hung up, or taken with no answer. In a run that
// is resumed with an answer, the line calls it once the script has had that.
func (r *Run) NoteGone() {
	switch row := r.Row(); {
	case row.IsHungUp:
		r.Leave(nil)
	case row.Answer == nil:
		r.Leave(calls.ErrExpired)
	}
}

func (r *Run) rouse() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// hangUp ends Gone after wait, in which a parked call may still get its last answer.
func (r *Run) hangUp(wait time.Duration) {
	r.show(func(row *Row) { row.IsHungUp = true })
	time.AfterFunc(wait, func() {
		r.Leave(nil)
		r.rouse()
	})
}

// Wake gives a run that is parked in memory the answer to its step, which may be nil. It
// reports false if the run is not here, or not there.
func (s *Store) Wake(id string, step int, answer []byte) bool {
	r := s.Held(id)
	if r == nil {
		return false
	}
	r.saving.Lock()
	defer r.saving.Unlock()
	row := r.Row()
	return row.Status == Parked && row.Step == step && r.unpark(answer)
}
