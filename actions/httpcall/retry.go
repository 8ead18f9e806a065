package httpcall

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"example.com/callscript/internal/clock"
	"example.com/callscript/internal/limiter"
)

// attemptError is an attempt that brought no whole reply.
type attemptError struct{ retry retryRule }

func (attemptError) Error() string { return "the attempt failed" }

// retryRule says when a failure may be tried again.
type retryRule uint8

const (
	never        retryRule = iota
	always                 // the server did not act
	ifRepeatable           // the server may have acted
)

func ruleFor(status int) retryRule {
	switch knownStatus(status) {
	case http.StatusTooManyRequests:
		return always
	case http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return ifRepeatable
	}
	return never
}

// knownStatus returns the status by whose rules a reply is judged. As RFC 9110
// has it, an unknown status is the x00 of its class, and an invalid one is a 500.
func knownStatus(status int) int {
	if http.StatusText(status) != "" {
		return status
	}
	return min(status/100*100, http.StatusInternalServerError)
}

// mayHaveActed reports whether a server that answers with a status other than
// 2xx may have carried the request out. A proxy answers 503 after its server has
// acted, and a 302 or 303 is how some servers confirm a write.
func mayHaveActed(method string, status int) bool {
	if status == http.StatusFound || status == http.StatusSeeOther {
		return method != http.MethodGet
	}
	return status >= 500 && status != http.StatusNotImplemented
}

// The wait before a retry doubles between these, and then gets up to as much again by chance.
const minRetryWait, maxRetryWait = 100 * time.Millisecond, 200 * time.Millisecond

// attemptAll sends the request until checkRetry is content. Each attempt is a call
// of RoundTrip, which also records it in the outcome.
func (x *exchange) attemptAll() {
	retrier := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: x, CheckRedirect: leaveRedirect},
		RetryMax:     max(x.policy.Retries, 1), // a renewed token earns one more even where nothing else does
		CheckRetry:   x.checkRetry,
		Backoff:      x.backoff,
		PrepareRetry: x.prepareRetry,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	if response, _ := retrier.Do(x.request.retryable(x.ctx)); response != nil {
		_ = response.Body.Close()
	}
	if x.outcome.Code == "" {
		x.outcome.MayHaveSucceeded = false
	} else if x.ctx.Err() != nil {
		x.fail(CodeCancelled, "")
	}
}

// leaveRedirect keeps http.Client from following a redirect that the attempt would not.
func leaveRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// retryable leaves the headers to each attempt, since http.Client would copy them.
func (r *Request) retryable(ctx context.Context) *retryablehttp.Request {
	plain := &http.Request{Method: r.Method, URL: r.URL, Header: http.Header{}}
	request := &retryablehttp.Request{Request: plain.WithContext(ctx)}
	if r.Body != "" {
		_ = request.SetBody(func() (io.Reader, error) { return strings.NewReader(r.Body), nil }) // it cannot fail
	}
	return request
}

// checkRetry decides whether an attempt is followed by another.
func (x *exchange) checkRetry(_ context.Context, response *http.Response, err error) (bool, error) {
	failure, _ := errors.AsType[attemptError](err)
	rule := failure.retry
	if response != nil {
		rule = ruleFor(response.StatusCode)
	}
	switch {
	case response != nil && x.token != nil && !x.hasRenewedToken && x.declared.renewsOn(response.StatusCode):
		x.endpoint.tokens.discard(x.token)
		x.hasRenewedToken, x.token = true, nil
		return true, nil
	case response != nil && x.outcome.IsAnswer:
		return false, nil
	case response != nil && response.StatusCode == http.StatusTooManyRequests && x.batch != nil:
		return false, nil // the batch pauses the host instead
	case rule == never, rule == ifRepeatable && !x.request.repeatable():
		return false, nil
	}
	hasTime := max(x.baseWait(), x.askedWait(response)) < x.timeLeft()
	return hasTime && x.tries() <= x.policy.Retries && x.breakerPause() == 0, nil
}

// tries counts the attempts that are charged against the policy's retries.
func (x *exchange) tries() int { return len(x.outcome.Attempts) - x.freeAttempts }

func (x *exchange) baseWait() time.Duration {
	return min(minRetryWait*time.Duration(x.tries()), maxRetryWait)
}

func (x *exchange) askedWait(response *http.Response) time.Duration {
	if response == nil {
		return 0
	}
	return Reply{Header: response.Header}.RetryAfter(clock.Now(x.ctx))
}

// backoff returns the wait before a retry that checkRetry has allowed.
func (x *exchange) backoff(_, _ time.Duration, _ int, response *http.Response) time.Duration {
	if x.hasRenewedToken && x.token == nil {
		return 0
	}
	wait := x.baseWait()
	if clock.IsVirtual(x.ctx) { // a test takes no real time, and goes the same way each time
		_ = clock.Sleep(x.ctx, max(wait, x.askedWait(response)))
		return 0
	}
	if room := min(wait, (x.timeLeft()-wait)/2); room > 0 {
		wait += rand.N(room)
	}
	return max(wait, x.askedWait(response))
}

// prepareRetry runs after the wait. If it calls the retry off, the last failure stands.
func (x *exchange) prepareRetry(*http.Request) error {
	if x.isOver() || !x.waitForRate((*limiter.Permit).Reserve) || x.breakerPause() > 0 {
		return attemptError{}
	}
	return nil
}

// RetryAfter returns the wait that the reply asks for, in seconds or as a date,
// or 0. A number too large to hold counts as a year.
func (r Reply) RetryAfter(now time.Time) time.Duration {
	const forever = 365 * 24 * time.Hour
	value := r.Header.Get("Retry-After")
	if value == "" {
		return 0
	}
	seconds, err := strconv.ParseFloat(value, 64)
	if seconds > 0 && (err == nil || errors.Is(err, strconv.ErrRange)) {
		return time.Duration(min(seconds, forever.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(date.Sub(now), 0), forever)
	}
	return 0
}
