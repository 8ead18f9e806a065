package httpcall

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/jsontext"
	"example.com/callscript/internal/textfile"
)

// exchange is one request on its way through Client.Do.
type exchange struct {
	client   *Client
	request  *Request
	policy   Policy
	endpoint *endpoint // or nil
	pace     *pace     // or nil
	origin   string

	caller  context.Context
	started time.Time

	probe  func(error) // reports to a half-open server breaker
	places []place
	pass   place // in the gate of pace, or the zero value

	outcome Outcome
	last    verdict // on the last attempt
	counts  bool    // toward a breaker: the server was tried
	renewed bool    // the token, after a 401
	wait    time.Duration
}

func (c *Client) newExchange(ctx context.Context, request *Request, policy Policy) *exchange {
	x := &exchange{client: c, request: request, policy: policy, endpoint: c.endpoints[request.Endpoint], caller: ctx, started: engine.Now(ctx)}
	if engine.IsVirtual(ctx) {
		x.policy.Guard = NoGuard // queues and breakers are about other contacts, and a test has none
	}
	return x
}

func (x *exchange) elapsed() time.Duration { return engine.Now(x.caller).Sub(x.started) }

func (x *exchange) deadline() time.Time { return x.started.Add(x.request.Timeout) }

func (x *exchange) timeLeft() time.Duration { return x.request.Timeout - x.elapsed() }

// untilDeadline returns the context for one wait. Most requests have only one, on the wire.
func (x *exchange) untilDeadline() (context.Context, context.CancelFunc) {
	return engine.WithDeadline(x.caller, x.deadline())
}

func (x *exchange) isOver() bool { return x.caller.Err() != nil || x.timeLeft() <= 0 }

func (x *exchange) end() {
	for _, p := range x.places {
		p.release()
	}
	x.leaveGate()
}

// fail sets the outcome's failure and returns false, for the stages that stop there.
func (x *exchange) fail(code, format string, args ...any) bool {
	x.outcome.Code, x.outcome.Message = code, fmt.Sprintf(format, args...)
	if x.caller.Err() != nil {
		x.outcome.Code, x.outcome.Message = CodeCancelled, "cancelled"
	}
	return false
}

// admit passes a request that has somewhere to go and no open breaker in its way.
func (x *exchange) admit() bool {
	switch {
	case x.request.Endpoint != "" && x.endpoint == nil:
		x.outcome.Abort = fmt.Errorf("the configuration has no endpoint %q", x.request.Endpoint)
	case x.endpoint != nil && x.endpoint.unusable != nil:
		x.outcome.Abort = x.endpoint.unusable
	case x.endpoint != nil && !x.endpoint.covers(x.request.URL):
		x.outcome.Abort = fmt.Errorf("the address is not under the URL of endpoint %q", x.request.Endpoint)
	}
	if x.outcome.Abort != nil {
		return x.fail(engine.CodeInternal, "%v", x.outcome.Abort)
	}
	x.origin = originOf(x.request.URL)
	if x.endpoint != nil {
		x.pace, x.outcome.Secrets = x.endpoint.pace, x.endpoint.secrets
	}
	if x.policy.Guard == ServerGuard {
		var admitted bool
		if x.probe, admitted = x.client.servers.admit(x.origin); !admitted {
			return x.fail(CodeBreakerOpen, "%s failed %d times in a row, so it is left alone for %v; nothing was sent", x.request.URL.Host, serverFailures, serverPause)
		}
	}
	return x.unitIsFlowing()
}

func (x *exchange) unitIsFlowing() bool {
	if pause := x.unitPause(); pause > 0 {
		return x.fail(CodeBreakerOpen, "too many of the business unit's requests failed, so all are paused for another %v; nothing was sent", pause.Round(100*time.Millisecond))
	}
	return true
}

func (x *exchange) unitPause() time.Duration {
	if x.policy.Guard != UnitGuard {
		return 0
	}
	return x.client.breaker.pause()
}

// patience is how long the request waits for a place.
func (x *exchange) patience() time.Duration {
	switch {
	case x.policy.Background:
		return BackgroundPatience
	case x.policy.Guard == UnitGuard:
		return x.request.Timeout / 4 // a request sent with no time left would only fail slowly
	}
	return x.request.Timeout
}

// startTimeout gives a background request all its time, since nobody has waited for it.
func (x *exchange) startTimeout() {
	if x.policy.Background {
		x.started = engine.Now(x.caller)
	}
}

// takePlaces waits for the endpoint's limits, then the business unit's, so that
// a request which its endpoint holds back keeps no place from others.
func (x *exchange) takePlaces() bool {
	defer func() { x.outcome.Queued = x.elapsed() }()
	patience := x.patience()
	if x.endpoint != nil {
		if !x.takePlace(x.endpoint.queue, "", patience) {
			return false
		}
		patience -= x.elapsed()
		if !x.takeFirstTurn(patience) {
			return x.failRateLimited()
		}
	}
	if x.policy.Guard != UnitGuard {
		return true
	}
	return x.takePlace(x.client.queue, x.origin, min(patience, x.timeLeft())) && x.unitIsFlowing()
}

func (x *exchange) takePlace(q *queue, host string, patience time.Duration) bool {
	if q == nil {
		return true
	}
	p, err := q.take(x.caller, host, patience, x.policy.Guard == UnitGuard)
	switch {
	case errors.Is(err, errQueueFull):
		return x.fail(CodeQueueFull, "the queue for %s is full (restApi.maxQueued); nothing was sent", x.request.URL.Host)
	case err != nil:
		return x.fail(CodeQueueTimeout, "no place for a request to %s came free in %v; nothing was sent", x.request.URL.Host, x.elapsed().Round(time.Millisecond))
	}
	x.places = append(x.places, p)
	return true
}

// tellBreaker counts the action, once.
func (x *exchange) tellBreaker() {
	var health error
	switch status := x.outcome.Status; {
	case !x.counts || x.outcome.Code == CodeCancelled || x.outcome.Abort != nil:
		health = errUntried
	case x.outcome.Code == CodeTimeout, x.outcome.Code == CodeNetwork,
		status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= 500:
		health = errUnwell
	}
	switch {
	case x.probe != nil:
		x.probe(health)
	case errors.Is(health, errUntried):
	case x.policy.Guard == UnitGuard:
		x.client.breaker.record(health)
	case x.policy.Guard == ServerGuard:
		x.client.servers.record(x.origin, health)
	}
}

// readJSON parses the last reply, and fails a 2xx that is of no use.
func (x *exchange) readJSON() {
	o := &x.outcome
	problem := x.last.unreadable
	if problem == nil && jsontext.Trim(o.Body) != "" {
		o.JSON, problem = engine.ParseJSON(o.Body)
	}
	if o.Code != "" || problem == nil || x.policy.Accept == AnyBody || x.policy.Accept == AnyText && x.last.unreadable == nil {
		return
	}
	o.MayHaveSucceeded = true
	if errors.Is(problem, errTooLarge) {
		x.fail(CodeTooLarge, "the reply from %s is over the limit of %s", x.request.URL.Host, textfile.Size(x.policy.MaxResponseBytes))
	} else {
		x.fail(CodeNotJSON, "the reply from %s, of type %q, is not JSON: %v", x.request.URL.Host, o.Header.Get("Content-Type"), problem)
	}
}
