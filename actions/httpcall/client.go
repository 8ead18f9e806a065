// Package httpcall is the one path that every HTTP action's request takes: validation,
// cache, breaker, queue, attempts, capped body, outcome.
//
// A host makes one [Client] for a business unit, and passes it to the actions. An
// action reads its request in Prepare, sends it in its Call, and maps the [Outcome]
// to a branch:
//
//	request := client.ReadRequest(in, httpcall.Shape{Address: "url", Method: "method"})
//	request.Timeout = 5 * time.Second
//	return func(ctx context.Context) (engine.Result, error) {
//		outcome := client.Do(ctx, request, client.UnitPolicy())
//		if outcome.Code != "" {
//			return outcome.Result("Failure")
//		}
//		return outcome.Result("Success")
//	}
package httpcall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/limiter"
	"example.com/callscript/trace"
)

// Options configures a Client. The zero value is safe for a server.
type Options struct {
	Limits    *Limits // nil for DefaultLimits
	Network   Network
	Endpoints map[string]engine.Setting[Endpoint]
	// Transport, if set, answers every request in place of the network. See ErrNoRule.
	Transport http.RoundTripper
	// Batch, if set, says that no caller waits.
	Batch *Batch
	// Tokens keeps rotated refresh tokens. With nil they last as long as the Client.
	Tokens TokenStore
	// Observe, if set, is told of each attempt, on any goroutine.
	Observe func(Observed)
}

// ErrNoRule is for a Transport to wrap in an engine.Abort when it has no reply for a request.
// A login then gets a made-up token.
var ErrNoRule = errors.New("no rule")

// Observed is an attempt and what came of it. Nothing in it is masked.
type Observed struct {
	trace.Attempt
	Reply               Reply
	Code                string // as in Outcome
	WasSent, IsTooLarge bool
	IsLogin             bool // of which only the method and URL are told
}

// Limits are those of a business unit, which apply under Client.UnitPolicy.
type Limits struct {
	MaxConcurrent    int
	MaxQueued        int // for each host
	Retries          int
	MaxResponseBytes int
	Breaker          BreakerLimits
}

// BreakerLimits says when a breaker opens. Each endpoint has one, and all plain
// addresses share another. A failure opens it if FailureRate of the actions that
// ended in the last Window failed, and MinPerSecond ended in the last second. It
// stays open for Pause.
type BreakerLimits struct {
	FailureRate   float64
	Window, Pause time.Duration
	MinPerSecond  int
}

// DefaultLimits returns the limits of a business unit that sets none.
func DefaultLimits() Limits {
	return Limits{
		MaxConcurrent:    100,
		MaxQueued:        1000,
		Retries:          2,
		MaxResponseBytes: 32 << 10,
		Breaker: BreakerLimits{
			FailureRate:  0.5,
			Window:       30 * time.Second,
			Pause:        30 * time.Second,
			MinPerSecond: 100,
		},
	}
}

// Guard says which shared protection a request is under.
type Guard uint8

// The guards.
const (
	NoGuard     Guard = iota
	UnitGuard         // the business unit's queue, and the breaker of the endpoint or of plain addresses
	ServerGuard       // a breaker for each server
)

// Policy is all that differs between actions on the request path.
type Policy struct {
	Guard            Guard
	Retries          int
	MaxResponseBytes int // 0 means that of the client's Limits; an endpoint's own wins
	FollowRedirects  bool
	Accept           Accept
	XMLArrays        []string // under OnlyXML, the elements that are always arrays
	// Background says that the request is a queued delivery. It waits at most three
	// seconds for its endpoint's slot, and its timeout starts after that.
	Background bool
}

// Accept says which bodies make a 2xx reply a success.
type Accept uint8

// What an action accepts. An empty body always passes.
const (
	OnlyJSON Accept = iota
	AnyText         // within the cap
	AnyBody
	OnlyXML
	PlainText // within the cap, and never parsed
)

// Client sends the requests of one business unit. It holds the connections, the
// endpoints' credentials and tokens, and the limits that all of the unit's runs
// share. It is safe for concurrent use, and two clients share nothing.
type Client struct {
	withUnit
	unit      *limiter.Unit
	limits    Limits
	addresses *addressPolicy
	transport http.RoundTripper
	pools     *pools
	endpoints map[string]*endpoint
	batch     *batch         // or nil
	tokens    TokenStore     // or nil
	observe   func(Observed) // or nil
	*lasting
}

// lasting is what a Client hands on to the next in Reconfigure.
type lasting struct {
	cache    cache
	grants   grants
	lifetime context.Context // of the requests that no one contact owns
	stop     context.CancelFunc
}

type withUnit = hidden.Value[*limiter.Unit]

// New returns a Client. Close it when done.
func New(options Options) (*Client, error) {
	kept := &lasting{grants: grants{byName: map[string]*grant{}}}
	kept.lifetime, kept.stop = context.WithCancel(context.Background())
	return newClient(options, limiter.NewUnit(), kept)
}

func newClient(options Options, unit *limiter.Unit, kept *lasting) (*Client, error) {
	limits := *cmp.Or(options.Limits, new(DefaultLimits()))
	breaker := limiter.BreakerSettings(limits.Breaker)
	if min(limits.MaxConcurrent, limits.MaxResponseBytes) < 1 || breaker.FailureRate <= 0 ||
		min(breaker.Window, breaker.Pause) <= 0 {
		return nil, errors.New("the limits are incomplete: start from DefaultLimits")
	}
	addresses, err := newAddressPolicy(options.Network)
	if err != nil {
		return nil, err
	}
	c := &Client{
		withUnit:  hidden.New(unit),
		unit:      unit,
		limits:    limits,
		addresses: addresses,
		transport: options.Transport,
		pools:     newPools(addresses, nil, false),
		endpoints: map[string]*endpoint{},
		tokens:    options.Tokens,
		lasting:   kept,
		observe:   options.Observe,
	}
	if options.Batch != nil {
		c.batch = &batch{Batch: *options.Batch, announced: map[*limiter.Breaker]time.Time{}}
	}
	settings := limiter.Settings{MaxConcurrent: limits.MaxConcurrent, MaxQueued: limits.MaxQueued, Breaker: breaker}
	settings.Endpoints = map[string]limiter.EndpointSettings{}
	for name, setting := range options.Endpoints {
		e, err := newEndpoint(c, name, setting)
		if err != nil {
			return nil, fmt.Errorf("endpoint %q: %w", name, err)
		}
		c.endpoints[name] = e
		if e.unusable == nil {
			settings.Endpoints[name] = limiter.EndpointSettings{
				Origin:        originOf(e.base),
				MaxConcurrent: e.declared.MaxConcurrent,
				PerSecond:     e.declared.PerSecond,
			}
		}
	}
	for name, limits := range unit.Configure(settings) {
		c.endpoints[name].limits = limits
	}
	return c, nil
}

// Reconfigure returns a client with new options that carries on from c: slots in
// use, queues, breakers, rates, tokens and the cache keep their state. Requests that c has
// under way finish as they began. Close only the latest.
func (c *Client) Reconfigure(options Options) (*Client, error) {
	next, err := newClient(options, c.unit, c.lasting)
	if err != nil {
		return nil, err
	}
	isSameNetwork := reflect.DeepEqual(c.addresses, next.addresses)
	if isSameNetwork {
		next.pools = c.pools
	}
	for name, e := range next.endpoints {
		if old := c.endpoints[name]; old != nil && old.unusable == nil && e.unusable == nil {
			e.carryOn(old, isSameNetwork)
		}
	}
	return next, nil
}

// Close ends the client's idle connections and its requests in the background. It waits for
// one that spends a refresh token, whose successor would be lost.
func (c *Client) Close() {
	c.stop()
	c.cache.close()
	c.pools.closeIdle()
	for _, e := range c.endpoints {
		e.close()
	}
}

// UnitPolicy is the policy of RestApi, from the business unit's limits.
func (c *Client) UnitPolicy() Policy {
	return Policy{
		Guard:            UnitGuard,
		Retries:          c.limits.Retries,
		MaxResponseBytes: c.limits.MaxResponseBytes,
		FollowRedirects:  true,
	}
}
