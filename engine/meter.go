package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/dop251/goja"

	"example.com/callscript/trace"
)

// tick is how often a computing script is looked at. Most never compute so long.
const tick = 10 * time.Millisecond

// meter counts one run's script time, and interrupts the script when that is
// used up, the run is cancelled, or memory has run out.
type meter struct {
	ctx    context.Context
	engine *Engine
	vm     *goja.Runtime

	mu        sync.Mutex
	timer     *time.Timer
	computing bool
	inGate    bool
	finished  bool
	shields   int
	readAt    time.Duration // on the processors' clock
	used      time.Duration // of the limit
	total     time.Duration // our own work included
	checkedAt time.Duration // total, when memory was last looked at
	ownWork   int
	overdue   *Error // an interrupt for time that our own work has used
	stopped   *Error
}

func (m *meter) start(ctx context.Context, engine *Engine, vm *goja.Runtime) {
	m.ctx, m.engine, m.vm = ctx, engine, vm
}

// enter waits for a place among the computing scripts.
func (m *meter) enter() {
	m.engine.processors.gate <- struct{}{}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.readAt, _ = m.engine.processors.read(+1)
	m.computing, m.inGate = true, true
	if m.timer == nil {
		m.timer = time.AfterFunc(tick, m.watch)
	} else {
		m.timer.Reset(tick)
	}
}

// leave gives the place up, for the length of an action.
func (m *meter) leave() {
	m.mu.Lock()
	if m.computing {
		m.timer.Stop()
		m.settle(-1)
		m.leaveGate()
		m.computing = false
	}
	// A script may also grow in many turns that are each shorter than a tick.
	due := m.total-m.checkedAt >= tick
	m.mu.Unlock()
	if due {
		m.checkMemory()
	}
}

func (m *meter) finish() {
	m.leave()
	m.mu.Lock()
	m.finished = true
	watched := m.checkedAt > 0
	m.mu.Unlock()
	if watched {
		m.engine.memory.forget(m)
	}
}

func (m *meter) settle(change int) (slowdown int) {
	now, slowdown := m.engine.processors.read(change)
	m.used += now - m.readAt
	m.total += now - m.readAt
	m.readAt = now
	return slowdown
}

func (m *meter) leaveGate() {
	if m.inGate {
		m.inGate = false
		<-m.engine.processors.gate
	}
}

// watch runs on the timer's goroutine while the script computes.
func (m *meter) watch() {
	m.mu.Lock()
	if !m.computing {
		m.mu.Unlock()
		return
	}
	slowdown := m.settle(0)
	m.leaveGate() // a script that loops must not keep others out
	m.noteCancellation()
	m.noteOverrun()
	m.interrupt()
	m.timer.Reset(tick * time.Duration(min(slowdown, 10)))
	m.mu.Unlock()
	m.checkMemory()
}

// interrupt makes the runtime's interrupt agree with the meter.
func (m *meter) interrupt() {
	switch {
	case m.shields > 0:
		m.vm.ClearInterrupt()
	case m.stopped != nil:
		m.vm.Interrupt(m.stopped)
	case m.overdue != nil:
		m.vm.Interrupt(m.overdue)
	default:
		m.vm.ClearInterrupt()
	}
}

func (m *meter) noteOverrun() {
	limit := m.engine.config.Limits.ScriptTime
	if m.used <= limit || m.stopped != nil {
		return
	}
	reason := &Error{Kind: trace.KindLimit, Message: fmt.Sprintf("the script computed for more than %v (limits.scriptTime); is a loop missing its end?", limit)}
	if m.ownWork > 0 {
		m.overdue = reason
	} else {
		m.stopped = reason
	}
}

func (m *meter) noteCancellation() {
	if m.stopped == nil && m.ctx.Err() != nil {
		cause := context.Cause(m.ctx)
		m.stopped = &Error{Kind: trace.KindCancelled, Message: "the run was cancelled: " + cause.Error(), Cause: cause}
	}
}

// restart gives the run its limit of time anew, and forgets why it was stopped.
func (m *meter) restart(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(0)
	m.ctx, m.used, m.stopped, m.overdue = ctx, 0, nil, nil
	m.interrupt()
}

// stopReason tells why the run must end, or nil.
func (m *meter) stopReason() *Error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.noteCancellation()
	return m.stopped
}

// stop ends the run, now or when it next computes.
func (m *meter) stop(reason *Error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped == nil {
		m.stopped = reason
		m.interrupt()
	}
}

// beginOwnWork starts a stretch that is the engine's work and not the script's,
// such as converting a large table. Pass its result to refund at the end. The
// time still counts meanwhile, to stop a getter that loops, but only script
// code feels an interrupt.
func (m *meter) beginOwnWork() (used time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(0)
	m.ownWork++
	return m.used
}

func (m *meter) refund(used time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settle(0)
	m.used = used
	m.ownWork--
	m.overdue = nil
	m.noteOverrun() // turns shorter than a tick are never watched, but they add up
	m.interrupt()
}

// withoutInterrupt runs script code of our own, which is known to end.
func (m *meter) withoutInterrupt(work func()) {
	shield := func(change int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.shields += change
		m.interrupt()
	}
	shield(+1)
	defer shield(-1)
	work()
}

func (m *meter) checkMemory() {
	m.mu.Lock()
	m.checkedAt = max(m.total, 1)
	if !m.finished {
		m.engine.memory.note(m, m.total)
	}
	m.mu.Unlock()
	m.engine.memory.check()
}
