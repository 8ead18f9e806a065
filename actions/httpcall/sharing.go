package httpcall

import (
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// Share is one replica's part of the limits of a business unit that several serve.
type Share struct {
	Rank, Of int // Rank counts from 0
	// Seats names the scarce limits of which this replica has one piece for now.
	Seats []string
}

// isScarce reports whether a limit has too few pieces for each replica to have one.
func (s *Share) isScarce(pieces int) bool { return pieces < s.Of }

// of divides a limit's pieces so that all the shares add up to them.
func (s *Share) of(limit string, pieces int) int {
	switch {
	case s.Of < 2:
		return pieces
	case !s.isScarce(pieces):
		return (pieces + s.Of - 1 - s.Rank) / s.Of
	case slices.Contains(s.Seats, limit):
		return 1
	}
	return 0
}

// Limits are named by their settings.
const unitLimit = "restApi.maxConcurrent"

func (e *endpoint) placesLimit() string { return "endpoints." + e.name + ".maxConcurrent" }
func (e *endpoint) rateLimit() string   { return "endpoints." + e.name + ".perSecond" }

// SetShare holds the client to a share of the unit's places, and of each
// endpoint's places and rate. Requests under way are not disturbed.
func (c *Client) SetShare(share Share) {
	c.share.Store(&share)
	c.queue.resize(share.of(unitLimit, c.limits.MaxConcurrent), c.limits.MaxQueued)
	for _, e := range c.endpoints {
		if e.queue != nil {
			e.queue.resize(share.of(e.placesLimit(), e.declared.MaxConcurrent), c.limits.MaxQueued)
		}
		if e.pace != nil {
			pieces := piecesOf(e.declared.PerSecond)
			e.pace.resize(e.declared.PerSecond, share.of(e.rateLimit(), pieces), share.isScarce(pieces))
		}
	}
}

// ScarceLimit has fewer pieces than there are replicas, which must take turns
// at them. A replica hands one on by leaving it out of Share.Seats, and then
// waiting until it is not InUse.
type ScarceLimit struct {
	Name   string
	Pieces int
	Wanted bool // requests wait for it here
	InUse  bool // by a request under way or, for a rate, one sent too recently
}

// ScarceLimits lists the limits that the current Share cannot divide.
func (c *Client) ScarceLimits() (scarce []ScarceLimit) {
	share := c.share.Load()
	add := func(name string, pieces int, q *queue, spacing *rate.Limiter) {
		if share.isScarce(pieces) {
			wanted, inUse := q.demand()
			scarce = append(scarce, ScarceLimit{name, pieces, wanted, inUse || spacing != nil && spacing.Tokens() < 1})
		}
	}
	add(unitLimit, c.limits.MaxConcurrent, c.queue, nil)
	for _, e := range c.endpoints {
		if e.queue != nil {
			add(e.placesLimit(), e.declared.MaxConcurrent, e.queue, nil)
		}
		if e.pace != nil {
			add(e.rateLimit(), piecesOf(e.declared.PerSecond), e.pace.gate, e.pace.spacing)
		}
	}
	return scarce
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
