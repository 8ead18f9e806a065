package limiter

import (
	"errors"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"
)

// What a request tells a breaker about its server, where nil means success.
var (
	ErrServerFailure = errors.New("the server failed")
	ErrNotTried      = errors.New("the server was not tried")
)

// circuit is a gobreaker that can tell how much longer it stays open.
type circuit struct {
	*gobreaker.TwoStepCircuitBreaker[struct{}]
	closesAt time.Time // while it is open
}

// newCircuit returns a circuit for use under one mutex.
func newCircuit(settings gobreaker.Settings) *circuit {
	c := &circuit{}
	settings.IsExcluded = func(err error) bool { return errors.Is(err, ErrNotTried) }
	settings.OnStateChange = func(_ string, _, to gobreaker.State) {
		if to == gobreaker.StateOpen {
			c.closesAt = time.Now().Add(settings.Timeout)
		}
	}
	c.TwoStepCircuitBreaker = gobreaker.NewTwoStepCircuitBreaker[struct{}](settings)
	return c
}

func (c *circuit) pause() time.Duration {
	if c.State() != gobreaker.StateOpen {
		return 0
	}
	return max(time.Until(c.closesAt), 0)
}

// count files a result under the present moment. gobreaker files it under the
// moment of Allow, and so would never see failures that outlast its window.
func (c *circuit) count(result error) {
	if done, err := c.Allow(); err == nil {
		done(result)
	}
}

// BreakerSettings is httpcall.BreakerLimits.
type BreakerSettings struct {
	FailureRate   float64
	Window, Pause time.Duration
	MinPerSecond  int
}

// Health is what a breaker has counted.
type Health struct {
	Ended, Failed int // in its window
	LastSecond    int // that ended in it, counted no further than MinPerSecond
	// Pause is how much longer it stays open, or 0.
	Pause time.Duration
}

// Breaker stops the requests to one endpoint, or to all plain addresses, while too
// many fail. It counts other replicas' requests too, and obeys their pauses.
type Breaker struct {
	mu            sync.Mutex
	settings      BreakerSettings
	circuit       *circuit
	lastSecond    []time.Time // when requests ended, no more than MinPerSecond of them
	peers         Health
	peersResumeAt time.Time
}

// configure keeps a pause, and the counts unless their window changes. A new length
// of pause also needs a new circuit.
func (b *Breaker) configure(settings BreakerSettings) {
	b.mu.Lock()
	defer b.mu.Unlock()
	needsRestart := settings.Window != b.settings.Window || settings.Pause != b.settings.Pause
	b.settings = settings
	if b.circuit == nil || needsRestart && b.circuit.pause() == 0 {
		b.restart()
	}
}

func (b *Breaker) restart() {
	const buckets = 300
	b.lastSecond, b.peers = nil, Health{}
	b.circuit = newCircuit(gobreaker.Settings{
		Interval:     b.settings.Window,
		BucketPeriod: b.settings.Window / buckets,
		Timeout:      b.settings.Pause,
		ReadyToTrip:  b.readyToTrip,
	})
}

func (b *Breaker) readyToTrip(counts gobreaker.Counts) bool {
	failed := int(counts.TotalFailures) + b.peers.Failed
	ended := int(counts.TotalFailures+counts.TotalSuccesses) + b.peers.Ended
	isBusy := len(b.lastSecond)+b.peers.LastSecond >= b.settings.MinPerSecond
	return isBusy && float64(failed)/float64(ended) >= b.settings.FailureRate
}

// Pause returns how much longer requests are stopped, or 0.
func (b *Breaker) Pause() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.pause()
}

func (b *Breaker) pause() time.Duration {
	switch state := b.circuit.State(); {
	case state == gobreaker.StateHalfOpen:
		b.restart() // half-open would hold every caller behind one probe
	case state == gobreaker.StateClosed && b.peersResumeAt.IsZero():
		return 0
	}
	return max(b.circuit.pause(), time.Until(b.peersResumeAt))
}

// Record counts a request that has ended. A server failure may open the breaker.
func (b *Breaker) Record(result error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if errors.Is(result, ErrNotTried) || b.pause() > 0 {
		return
	}
	b.lastSecond = append(b.lastSecond, time.Now())
	b.trimLastSecond()
	b.circuit.count(result)
}

func (b *Breaker) trimLastSecond() {
	for len(b.lastSecond) > b.settings.MinPerSecond ||
		len(b.lastSecond) > 0 && time.Since(b.lastSecond[0]) > time.Second {
		b.lastSecond = b.lastSecond[1:]
	}
}

// Health returns this replica's own counts. It leaves out a pause that came from
// another, which would otherwise be echoed back and forth for ever.
func (b *Breaker) Health() Health {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pause() > 0 {
		return Health{Pause: b.circuit.pause()}
	}
	b.trimLastSecond()
	counts := b.circuit.Counts()
	return Health{
		Ended:      int(counts.TotalFailures + counts.TotalSuccesses),
		Failed:     int(counts.TotalFailures),
		LastSecond: len(b.lastSecond),
	}
}

// SetPeers takes the sum of the other replicas' counts, and the longest of their pauses.
func (b *Breaker) SetPeers(peers Health) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.pause() > 0:
	case peers.Pause > 0:
		b.restart()
		b.peersResumeAt = time.Now().Add(peers.Pause)
	default:
		b.peers = peers
	}
}
