// Package yield lets runs pass through their stages together. Under load many then run the
// same code in a row while it is in the processor's caches, which a system call between
// them would empty. Its state belongs to the process, as the scheduler does.
package yield

import (
	"runtime"
	"sync/atomic"
)

var suspensions atomic.Int64

// Now lets the other goroutines that are ready catch up. Call it between two
// stages of a run, and never while an action's timeout is running.
func Now() {
	if suspensions.Load() == 0 {
		runtime.Gosched()
	}
}

// Suspend has Now return at once until Resume is called, so that no run waits
// behind a script that computes for long. Calls may overlap.
func Suspend() { suspensions.Add(1) }

// Resume ends one Suspend.
func Resume() { suspensions.Add(-1) }
