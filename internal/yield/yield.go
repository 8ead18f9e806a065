// Package yield lets runs pass through their stages together. Under load many then run the
// same code in a row while it is in the processor's caches, which a system call between
// them would empty. Its state belongs to the process, as the scheduler does.
package yield

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// maxStage is the time that is allowed for each run's way from one yield to the next.
	maxStage = 500 * time.Microsecond
	// maxCredit is how much of that may be saved up, so that a stall of the whole process pauses nothing.
	maxCredit = 200 * time.Millisecond
	// A pause is pauseFactor times the wait that led to it, so little time is lost to such waits.
	pauseFactor, maxPause = 50, 5 * time.Second
)

var process = yielder{gosched: runtime.Gosched, began: time.Now()}

// Now lets the other runs that are ready catch up. Call it between two stages of a run, and
// never while an action's timeout is running. For a time after it has had to wait behind
// longer work, such as a script that computes or the host's own goroutines, it returns at once.
func Now() { process.yield() }

type yielder struct {
	gosched  func()
	began    time.Time
	stages   atomic.Int64 // that have ended since credit was last settled
	settled  atomic.Int64 // when that was, since began
	credit   atomic.Int64 // an update that a race loses does no harm
	resumeAt atomic.Int64 // since began
}

func (y *yielder) yield() {
	before := time.Since(y.began)
	if before < time.Duration(y.resumeAt.Load()) {
		return
	}
	y.stages.Add(1)
	y.gosched()
	after := time.Since(y.began)
	// Many wait through the same time, which is charged once.
	uncharged := after - max(before, time.Duration(y.settled.Swap(int64(after))))
	credit := time.Duration(y.credit.Load()) + time.Duration(y.stages.Swap(0))*maxStage - uncharged
	y.credit.Store(int64(min(max(credit, 0), maxCredit)))
	if credit < 0 {
		y.resumeAt.Store(int64(after + min(pauseFactor*(after-before), maxPause)))
	}
}
