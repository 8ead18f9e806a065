// Package limiter protects the APIs that a business unit calls, and protects each
// from the others' trouble. It has slots and their queues, rate limits, breakers,
// and the pauses of a batch. It sends nothing itself.
//
// An httpcall.Client keeps one Unit, through every reload, and asks it before each
// request. The server reaches it with Of, to report its state and to hold it to a
// replica's share:
//
//	limiter.Of(client).SetShare(limiter.Share{Rank: 0, Replicas: 3, Lease: lease})
package limiter

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/traffic"
)

// maxLargeReplies is how many large replies may be in memory: read, and not yet dealt with.
const maxLargeReplies = 10

// Unit holds the limits of one business unit. It is safe for concurrent use.
type Unit struct {
	Slots        *Slots
	LargeReplies *Slots
	Breaker      *Breaker // of plain addresses
	Servers      *ServerBreakers
	Traffic      traffic.Monitor

	mu        sync.Mutex
	settings  Settings
	share     Share
	endpoints map[string]*Endpoint
}

// Settings are the configured limits, for all replicas together.
type Settings struct {
	MaxConcurrent int
	MaxQueued     int // for each host
	Breaker       BreakerSettings
	Endpoints     map[string]EndpointSettings
}

// EndpointSettings are the limits of one named endpoint. Zero means none.
type EndpointSettings struct {
	Origin        string // its scheme, host and port
	MaxConcurrent int
	PerSecond     float64
}

// Endpoint holds the limits of one named endpoint. Slots and Rate may be nil.
type Endpoint struct {
	Slots   *Slots
	Rate    *Rate
	Breaker *Breaker
	origin  string
}

// Of returns the Unit of an httpcall.Client.
func Of(client hidden.Owner[*Unit]) *Unit { return hidden.Of(client) }

// NewUnit returns a Unit that must be configured before use.
func NewUnit() *Unit {
	u := &Unit{
		Slots: newSlots(), LargeReplies: newSlots(),
		Breaker: &Breaker{}, Servers: &ServerBreakers{circuits: map[string]*circuit{}},
	}
	u.LargeReplies.isAlwaysShared = true
	u.LargeReplies.resize(maxLargeReplies, 0, nil)
	return u
}

// Configure changes the limits, and returns those of each endpoint. What is in use
// or has been counted carries over, and requests under way are not disturbed.
func (u *Unit) Configure(settings Settings) map[string]*Endpoint {
	u.mu.Lock()
	defer u.mu.Unlock()
	endpoints := map[string]*Endpoint{}
	for name, s := range settings.Endpoints {
		endpoints[name] = u.endpoints[name].carriedOver(s)
		endpoints[name].Breaker.configure(settings.Breaker)
	}
	u.Breaker.configure(settings.Breaker)
	u.settings, u.endpoints = settings, endpoints
	u.resize()
	return endpoints
}

// carriedOver returns an endpoint with new settings, and with the state of old, which may be nil.
func (old *Endpoint) carriedOver(settings EndpointSettings) *Endpoint {
	e := &Endpoint{}
	if old != nil {
		*e = *old
	}
	if e.Breaker == nil || e.origin != settings.Origin { // another server has not failed yet
		e.Breaker, e.origin = &Breaker{}, settings.Origin
	}
	if settings.MaxConcurrent == 0 {
		e.Slots = nil
	} else if e.Slots == nil {
		e.Slots = newSlots()
	}
	if settings.PerSecond == 0 {
		e.Rate = nil
	} else if e.Rate == nil {
		e.Rate = newRate(settings.PerSecond)
	}
	return e
}

// Share is one replica's part of the limits. The zero value is the whole.
type Share struct {
	Rank     int // from 0
	Replicas int
	// Lease is for a limit that is too small to divide among the replicas. It waits
	// for one of count leases of that name, which all replicas compete for.
	Lease func(ctx context.Context, name string, count int) (release func(), err error)
}

// lease waits for a lease of one limit.
type lease func(ctx context.Context) (release func(), err error)

// divide returns this replica's part of total, such that all parts add up to it. If
// some part would be nothing, it returns the whole, and the lease that each use needs.
func (s Share) divide(name string, total int) (int, lease) {
	if total < s.Replicas {
		return total, func(ctx context.Context) (func(), error) { return s.Lease(ctx, name, total) }
	}
	replicas := max(s.Replicas, 1)
	return (total + replicas - 1 - s.Rank) / replicas, nil
}

// SetShare holds the unit to a share of its slots, and of each endpoint's slots and rate.
func (u *Unit) SetShare(share Share) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.share = share
	u.resize()
}

func (u *Unit) resize() {
	size, lease := u.share.divide("restApi.maxConcurrent", u.settings.MaxConcurrent)
	u.Slots.resize(size, u.settings.MaxQueued, lease)
	for name, e := range u.endpoints {
		settings := u.settings.Endpoints[name]
		if e.Slots != nil {
			size, lease := u.share.divide("endpoints."+name+".maxConcurrent", settings.MaxConcurrent)
			e.Slots.resize(size, u.settings.MaxQueued, lease)
		}
		if e.Rate != nil {
			// Replicas take whole permits, each good for at most one request a second,
			// so that together they pass the rate in no single second.
			total := min(math.Ceil(settings.PerSecond), math.MaxInt32)
			permits, lease := u.share.divide("endpoints."+name+".perSecond", int(total))
			e.Rate.resize(permits, settings.PerSecond/total, lease)
		}
	}
}

// WaitForSpareRate waits until an endpoint's rate limit has room that no live
// request wants, and takes it. It is for queued deliveries.
func (u *Unit) WaitForSpareRate(ctx context.Context, endpoint string) error {
	u.mu.Lock()
	e := u.endpoints[endpoint]
	u.mu.Unlock()
	if e == nil || e.Rate == nil {
		return nil
	}
	return e.Rate.waitForSpare(ctx)
}

// MaxBackground is how many queued deliveries an endpoint should have under way or
// waiting: half of this replica's slots and five seconds of its rate, from 1 to limit.
func (u *Unit) MaxBackground(endpoint string, limit int) int {
	u.mu.Lock()
	defer u.mu.Unlock()
	settings, replicas := u.settings.Endpoints[endpoint], max(u.share.Replicas, 1)
	if settings.MaxConcurrent > 0 {
		limit = min(limit, (settings.MaxConcurrent+replicas-1-u.share.Rank)/replicas/2)
	}
	if settings.PerSecond > 0 {
		limit = int(min(float64(limit), math.Ceil(5*settings.PerSecond/float64(replicas))))
	}
	return max(limit, 1)
}

// PlainAddresses is the name, beside those of endpoints, of the breaker that all plain addresses share.
const PlainAddresses = ""

// Breakers returns each breaker by its endpoint's name.
func (u *Unit) Breakers() map[string]*Breaker {
	u.mu.Lock()
	defer u.mu.Unlock()
	breakers := map[string]*Breaker{PlainAddresses: u.Breaker}
	for name, e := range u.endpoints {
		breakers[name] = e.Breaker
	}
	return breakers
}

// LoadOf returns the slots that an endpoint or a host may have and holds, its queue, and its breaker's pause.
func (u *Unit) LoadOf(name string, isEndpoint bool) (size, inUse, waiting int, pause time.Duration) {
	u.mu.Lock()
	e := u.endpoints[name]
	u.mu.Unlock()
	isOwn := func(origin string) bool {
		_, host, _ := strings.Cut(origin, "://")
		return strings.EqualFold(host, name) || slices.Contains([]string{":80", ":443"}, strings.TrimPrefix(host, name))
	}
	breaker := u.Breaker
	if isEndpoint && e != nil {
		isOwn, breaker = func(origin string) bool { return origin == e.origin }, e.Breaker
	}
	pause = breaker.Pause()
	for origin, serverPause := range u.Servers.Pauses() {
		if isOwn(origin) {
			pause = max(pause, serverPause)
		}
	}
	if isEndpoint && e != nil && e.Slots != nil {
		size, inUse, waiting = e.Slots.Load()
	} else {
		size, inUse, waiting = u.Slots.loadOf(isOwn)
	}
	return size, inUse, waiting, pause
}

// MaxBackgroundWait is how long a queued delivery waits for a slot before it is put back.
const MaxBackgroundWait = 3 * time.Second
