// Package yield lets runs pass through their stages together. Under load many then run the
// same code in a row while it is in the processor's caches, which a system call between
// them would empty. Its state belongs to the process, as the scheduler does.
package yield

import (
	"runtime"
	"sync/atomic"
	"time"
)

// maxStage is how long an ordinary run takes from one yield to the next, at most.
const maxStage = 500 * time.Microsecond

// pauseFactor keeps the time that a run loses behind other work to about a fiftieth.
const pauseFactor = 50

var process = yielder{gosched: runtime.Gosched, began: time.Now()}

// Now lets the other runs that are ready catch up. Call it between two stages of a run, and
// never while an action's timeout is running. For a time after it has had to wait behind
// longer work, such as a script that computes or the host's own goroutines, it returns at once.
func Now() { process.yield() }

type yielder struct {
	gosched  func()
	began    time.Time
	yields   atomic.Int64
	resumeAt atomic.Int64 // since began
}

func (y *yielder) yield() {
	const maxPause = 5 * time.Second
	before := time.Since(y.began)
	if before < time.Duration(y.resumeAt.Load()) {
		return
	}
	own := y.yields.Add(1)
	y.gosched()
	after, stages := time.Since(y.began), y.yields.Load()-own+1
	if lost := after - before - time.Duration(stages)*maxStage; lost > 0 {
		y.resumeAt.Store(int64(after + min(pauseFactor*lost, maxPause)))
	}
}
