package httpcall

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"example.com/callscript/engine"
)

// verdict is what an attempt means for the next one.
type verdict struct {
	retry      retryRule
	unreadable error // why the body could not be used
	token      *token
}

type retryRule uint8

const (
	never        retryRule = iota
	always                 // the server did not act
	ifRepeatable           // the server may have acted
)

func ruleFor(status int) retryRule {
	switch status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return always
	case http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout:
		return ifRepeatable
	}
	return never
}

// attemptAll has retryablehttp run the attempts. Each is a call of RoundTrip,
// which leaves its findings in x.outcome, so Do's own results say nothing new.
func (x *exchange) attemptAll() {
	retrier := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: x},
		RetryMax:     max(x.policy.Retries, 1), // a renewed token earns one more even where nothing else does
		CheckRetry:   x.checkRetry,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return x.realWait() },
		PrepareRetry: x.prepareRetry,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	envelope := &http.Request{Method: x.request.Method, URL: x.request.URL, Header: http.Header{}}
	if response, _ := retrier.Do(&retryablehttp.Request{Request: envelope.WithContext(x.caller)}); response != nil {
		_ = response.Body.Close()
	}
	if x.outcome.Code != "" && x.caller.Err() != nil {
		x.fail(CodeCancelled, "")
	}
	if x.outcome.Code == "" {
		x.outcome.MayHaveSucceeded = false
	}
}

func (x *exchange) checkRetry(context.Context, *http.Response, error) (bool, error) {
	if x.outcome.Status == http.StatusUnauthorized && x.last.token != nil && !x.renewed {
		x.endpoint.tokens.discard(x.last.token)
		x.renewed, x.wait = true, 0
		return true, nil
	}
	allowed := x.last.retry == always || x.last.retry == ifRepeatable && x.request.repeatable()
	if !allowed || len(x.outcome.Attempts) > x.policy.Retries || x.unitPause() > 0 {
		return false, nil
	}
	x.wait = max(x.backoff(), retryAfter(x.outcome.Header.Get("Retry-After"), engine.Now(x.caller)))
	return x.wait < x.timeLeft(), nil
}

// realWait is the wait that is left to retryablehttp: none, on a virtual clock.
func (x *exchange) realWait() time.Duration {
	if engine.IsVirtual(x.caller) {
		_ = engine.Sleep(x.caller, x.wait) // checkRetry has seen that it fits
		return 0
	}
	return x.wait
}

var errNoRetry = errors.New("the retry was called off")

// prepareRetry runs after the wait. Calling the retry off keeps the last failure.
func (x *exchange) prepareRetry(*http.Request) error {
	if x.isOver() || !x.awaitTurn() || x.unitPause() > 0 {
		return errNoRetry
	}
	return nil
}

// backoff is 100 to 200 ms after the first attempt, and 200 to 400 ms after later ones.
func (x *exchange) backoff() time.Duration {
	least := 100 * time.Millisecond * time.Duration(min(len(x.outcome.Attempts), 2))
	if engine.IsVirtual(x.caller) {
		return least // a test must go the same way each time
	}
	return least + rand.N(least)
}

// retryAfter reads seconds or a date. A number too large to hold means never.
func retryAfter(value string, now time.Time) time.Duration {
	const forever = 365 * 24 * time.Hour
	if value == "" {
		return 0
	}
	if seconds, err := strconv.ParseFloat(value, 64); seconds > 0 && (err == nil || errors.Is(err, strconv.ErrRange)) {
		return time.Duration(min(seconds, forever.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return date.Sub(now)
	}
	return 0
}
