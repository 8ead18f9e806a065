package engine

import (
	"runtime"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// processors shares the machine among the scripts that are computing.
//
// Its clock tells how much processor time each of them has had: it runs at
// full speed while each can have a processor, and slower in proportion when
// they are more. Its gate keeps a burst of runs from all starting at once,
// which would make that estimate poor and every run late.
type processors struct {
	count int
	gate  chan struct{}

	mu        sync.Mutex
	computing int
	clock     time.Duration
	readAt    time.Time
}

func newProcessors() *processors {
	count := runtime.GOMAXPROCS(0)
	return &processors{count: count, gate: make(chan struct{}, 4*count), readAt: time.Now()}
}

// read returns the clock and by what factor it is slowed, then counts change
// more scripts as computing.
func (p *processors) read(change int) (clock time.Duration, slowdown int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	elapsed := time.Since(p.readAt)
	sharers := max(p.computing, p.count)
	p.readAt = p.readAt.Add(elapsed)
	p.clock += elapsed * time.Duration(p.count) / time.Duration(sharers)
	p.computing += change
	return p.clock, sharers / p.count
}

// limitRegularExpressions bounds each match, which goja cannot interrupt. The
// setting belongs to the process, and must be made before a pattern is compiled.
var limitRegularExpressions = sync.OnceFunc(func() {
	regexp2.DefaultMatchTimeout = min(regexp2.DefaultMatchTimeout, 700*time.Millisecond)
})
