package engine

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"example.com/callscript/internal/textfile"
	"example.com/callscript/trace"
)

// memoryGuard stops a run when the heap is over its limit. Go cannot tell whose
// the heap is, so it picks the run that has computed longest, one at a time.
type memoryGuard struct {
	limit    int
	checking sync.Mutex

	mu       sync.Mutex
	computed map[*meter]time.Duration // of the runs that have computed for a tick or more
	victim   *meter
}

func newMemoryGuard(limit int) *memoryGuard {
	return &memoryGuard{limit: limit, computed: map[*meter]time.Duration{}}
}

func (g *memoryGuard) note(m *meter, computed time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.computed[m] = computed
}

func (g *memoryGuard) forget(m *meter) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.computed, m)
	if g.victim == m {
		g.victim = nil
	}
}

func (g *memoryGuard) check() {
	if !g.checking.TryLock() {
		return
	}
	defer g.checking.Unlock()
	if !g.overLimit("/memory/classes/heap/objects:bytes") || g.hasVictim() {
		return
	}
	runtime.GC() // much of it may be garbage, such as what the last victim held
	if !g.overLimit("/gc/heap/live:bytes") {
		return
	}
	if victim := g.pickVictim(); victim != nil {
		message := fmt.Sprintf("memory passed %s (limits.memory), and this run had computed longest", textfile.Size(g.limit))
		victim.stop(&Error{Kind: trace.KindLimit, Message: message})
	}
}

func (g *memoryGuard) overLimit(metric string) bool {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64() > uint64(g.limit)
}

func (g *memoryGuard) hasVictim() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.victim != nil
}

func (g *memoryGuard) pickVictim() *meter {
	g.mu.Lock()
	defer g.mu.Unlock()
	for m, computed := range g.computed {
		if g.victim == nil || computed > g.computed[g.victim] {
			g.victim = m
		}
	}
	return g.victim
}
