package httpcall

import (
	"context"
	"reflect"
	"time"

	"golang.org/x/time/rate"
)

// Share is one replica's part of the limits of a business unit that several serve.
type Share struct {
	Rank, Of int // Rank counts from 0
}

// of divides places so that all the shares add up to them.
func (s Share) of(places int) int {
	if s.Of < 2 {
		return places
	}
	return (places + s.Of - 1 - s.Rank) / s.Of
}

// SetShare holds the client to a share of the unit's places, and of each
// endpoint's places and rate. Requests under way are not disturbed.
func (c *Client) SetShare(share Share) {
	c.share.Store(&share)
	c.queue.resize(share.of(c.limits.MaxConcurrent), c.limits.MaxQueued)
	for _, e := range c.endpoints {
		if e.queue != nil {
			e.queue.resize(share.of(e.declared.MaxConcurrent), c.limits.MaxQueued)
		}
		if e.schedule != nil {
			limit := rate.Limit(e.declared.PerSecond / float64(max(share.Of, 1)))
			e.schedule.SetLimit(limit)
			e.spacing.SetLimit(limit)
		}
	}
}

// Reconfigure returns a client with new options that carries on from c: places
// in use, queues, breakers, rates and tokens keep their state. Requests that c has
// under way finish as they began. Close only the latest.
func (c *Client) Reconfigure(options Options) (*Client, error) {
	next, err := New(options)
	if err != nil {
		return nil, err
	}
	next.queue, next.breaker, next.servers = c.queue, c.breaker, c.servers
	next.breaker.setLimits(next.limits.Breaker)
	sameNetwork := reflect.DeepEqual(c.addresses, next.addresses)
	if sameNetwork {
		next.pools = c.pools
	}
	for name, e := range next.endpoints {
		if old := c.endpoints[name]; old != nil && old.unusable == nil && e.unusable == nil {
			e.carryOn(old, sameNetwork)
		}
	}
	next.SetShare(*c.share.Load())
	return next, nil
}

func (e *endpoint) carryOn(old *endpoint, sameNetwork bool) {
	if e.queue != nil && old.queue != nil {
		e.queue = old.queue
	}
	if e.schedule != nil && old.schedule != nil {
		e.schedule, e.spacing, e.backlog = old.schedule, old.spacing, old.backlog
	}
	if sameNetwork && e.declared.TLS == nil && old.declared.TLS == nil {
		e.pools = old.pools
	}
	if e.tokens != nil && reflect.DeepEqual(e.declared.OAuth2, old.declared.OAuth2) {
		old.tokens.mu.Lock()
		defer old.tokens.mu.Unlock()
		e.tokens.current = old.tokens.current
	}
}

// Health is what the business unit's breaker has counted.
type Health struct {
	Ended, Failed int // in its window
	LastSecond    int // that ended in it, counted no further than MinPerSecond
}

// Health returns this client's own counts.
func (c *Client) Health() Health { return c.breaker.health() }

// SetPeers gives the breaker the sum of the other replicas' counts, which may open it.
func (c *Client) SetPeers(peers Health) { c.breaker.setPeers(peers) }

// PauseFor opens the breaker, because another replica's has opened.
func (c *Client) PauseFor(length time.Duration) { c.breaker.pauseFor(length) }

// Load is the state of a client's limits at one moment.
type Load struct {
	Places, InUse, Waiting int
	Pause                  time.Duration
	// OpenServers lists the servers whose own breakers are open, with their pauses.
	OpenServers map[string]time.Duration
}

// Load reports the state of the limits.
func (c *Client) Load() Load {
	load := c.queue.load()
	load.Pause, load.OpenServers = c.Pause(), c.servers.open()
	return load
}

type traceParentKey struct{}

// WithTraceParent has each attempt made under ctx carry the W3C traceparent
// that next returns, unless its script has set one.
func WithTraceParent(ctx context.Context, next func() string) context.Context {
	return context.WithValue(ctx, traceParentKey{}, next)
}
