// Package budget holds runs to their limits of script time and memory.
//
// An engine has one Pool, and each run takes a Meter from it. The run resumes its
// meter while it computes and pauses it during actions. The meter interrupts the
// script when its time is used up, its context has ended or memory has run out.
package budget

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"

	"example.com/callscript/trace"
)

// tick is how often a computing script is looked at. Most never compute so long.
const tick = 10 * time.Millisecond

// limitRegularExpressions bounds each match, which goja cannot interrupt. The
// setting belongs to the process, and must be made before a pattern is compiled.
var limitRegularExpressions = sync.OnceFunc(func() {
	regexp2.DefaultMatchTimeout = min(regexp2.DefaultMatchTimeout, 700*time.Millisecond)
})

// Pool is what the runs of one engine share.
type Pool struct {
	scriptTime time.Duration
	processors int64
	computing  atomic.Int64
	// starting has a slot for each run in its first tick. It keeps a burst of
	// runs from all starting at once, and so from all being late.
	starting chan struct{}
	memory
}

// NewPool returns a Pool with a limit of time for each run, and of bytes for the process.
func NewPool(scriptTime time.Duration, memoryBytes int) *Pool {
	limitRegularExpressions()
	processors := runtime.GOMAXPROCS(0)
	return &Pool{
		scriptTime: scriptTime,
		processors: int64(processors),
		starting:   make(chan struct{}, 4*processors),
		memory:     memory{limit: memoryBytes, computed: map[*Meter]time.Duration{}},
	}
}

// Meter counts the script time of one run.
type Meter struct {
	pool *Pool
	vm   *goja.Runtime

	mu         sync.Mutex
	ctx        context.Context
	timer      *time.Timer
	since      time.Time // of the last charge; zero while paused
	isStarting bool
	used       time.Duration // of the limit
	unreported time.Duration // to the memory limit
	stopped    *trace.Error
}

// NewMeter returns a paused Meter. Call Finish when the run has ended.
func (p *Pool) NewMeter(ctx context.Context, vm *goja.Runtime) *Meter {
	return &Meter{pool: p, vm: vm, ctx: ctx}
}

// Resume starts counting. In a burst of runs it may first wait.
func (m *Meter) Resume() {
	m.pool.starting <- struct{}{}
	m.pool.computing.Add(1)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.since, m.isStarting = time.Now(), true
	if m.timer == nil {
		m.timer = time.AfterFunc(tick, m.watch)
	} else {
		m.timer.Reset(tick)
	}
}

// Pause stops counting.
func (m *Meter) Pause() {
	m.mu.Lock()
	m.timer.Stop()
	m.charge()
	m.endStart()
	m.since = time.Time{}
	m.pool.computing.Add(-1)
	isDue := m.reportToMemory() // a script may also grow in many stretches shorter than a tick
	m.mu.Unlock()
	if isDue {
		m.pool.stopOneIfFull()
	}
}

// Finish pauses the meter for good.
func (m *Meter) Finish() {
	m.Pause()
	m.pool.forget(m)
}

// watch runs on the timer's goroutine while the script computes.
func (m *Meter) watch() {
	m.mu.Lock()
	if m.since.IsZero() {
		m.mu.Unlock()
		return
	}
	m.charge()
	m.endStart() // a script that loops must not keep others out
	m.updateInterrupt()
	m.timer.Reset(tick)
	isDue := m.reportToMemory()
	m.mu.Unlock()
	if isDue {
		m.pool.stopOneIfFull()
	}
}

// charge adds the time since the last charge. When more scripts compute than there
// are processors, each has had only its share of that. A gap of many ticks means
// that the whole process stood still.
func (m *Meter) charge() {
	if m.since.IsZero() {
		return
	}
	elapsed := time.Since(m.since)
	m.since = m.since.Add(elapsed)
	sharers := max(m.pool.computing.Load(), m.pool.processors)
	share := min(elapsed, 10*tick) * time.Duration(m.pool.processors) / time.Duration(sharers)
	m.used += share
	m.unreported += share
}

func (m *Meter) endStart() {
	if m.isStarting {
		m.isStarting = false
		<-m.pool.starting
	}
}

func (m *Meter) updateInterrupt() {
	if m.stopped == nil && m.ctx.Err() != nil {
		cause := context.Cause(m.ctx)
		m.stopped = &trace.Error{
			Kind: trace.KindCancelled, Message: "the run was cancelled: " + cause.Error(), Cause: cause,
		}
	}
	switch {
	case m.stopped != nil:
		m.vm.Interrupt(m.stopped)
	case m.used > m.pool.scriptTime:
		const format = "the script computed for more than %v (limits.scriptTime); is a loop missing its end?"
		m.vm.Interrupt(&trace.Error{Kind: trace.KindLimit, Message: fmt.Sprintf(format, m.pool.scriptTime)})
	default:
		m.vm.ClearInterrupt()
	}
}

// Exempt leaves the time until end is called out of the count. It is for the
// engine's own work, such as converting a table. Only script code feels an
// interrupt, so a getter that loops during that work is still stopped.
func (m *Meter) Exempt() (end func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.charge()
	before := m.used
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.charge()
		m.used = before
		m.updateInterrupt()
	}
}

// Restart gives the run its whole limit of time again, under a new context.
func (m *Meter) Restart(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.charge()
	m.ctx = ctx
	m.used, m.stopped = 0, nil
	m.updateInterrupt()
}

// StopReason returns why the run must end, if it has been cancelled or memory has run out.
func (m *Meter) StopReason() *trace.Error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		m.updateInterrupt()
	}
	return m.stopped
}
