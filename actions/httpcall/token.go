package httpcall

// This file keeps an endpoint's token, whichever login it comes from.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// minTokenTimeout lets a slow token request finish, and serve later contacts,
// even if those that waited for it have given up.
const minTokenTimeout = 10 * time.Second

const (
	// maxRenewalWait is how long an early renewal may hold up requests that could use the old token.
	maxRenewalWait = 500 * time.Millisecond
	// After a failed early renewal the next waits for a time that doubles between these.
	minRenewalBackoff, maxRenewalBackoff = time.Second, 30 * time.Second
)

// token never changes once it is shared.
type token struct {
	value              string
	renewAt, expiresAt time.Time // zero if it does not expire
}

func (t *token) isValid(now time.Time) bool {
	return t != nil && (t.expiresAt.IsZero() || now.Before(t.expiresAt))
}

// transientError is a failure to get a token that may pass by itself.
type transientError struct{ error }

// tokenSource keeps an endpoint's token, with one request for it at a time.
type tokenSource struct {
	client   *Client
	endpoint *endpoint
	obtain   func(r *tokenRequest) (*token, error)
	// header carries the token, after prefix.
	header, prefix string
	lifetime       context.Context
	close          context.CancelFunc

	mu      sync.Mutex
	current *token
	latest  string // its value, which outlasts a refusal
	pending *tokenRequest
	backoff time.Duration // since the last failed early renewal
	retryAt time.Time
}

type tokenRequest struct {
	source   *tokenSource
	began    time.Time
	timeout  time.Duration
	replaces string  // the token that is due or was refused, or ""
	outcome  Outcome // of the server

	done  chan struct{}
	token *token
	err   error
}

func newTokenSource(c *Client, e *endpoint, obtain func(*tokenRequest) (*token, error)) *tokenSource {
	s := &tokenSource{client: c, endpoint: e, obtain: obtain, header: "Authorization", prefix: "Bearer "}
	s.lifetime, s.close = context.WithCancel(context.Background())
	return s
}

// newToken returns one that lasts for life from when it was asked for, or with 0 until it is refused.
func newToken(value string, asked time.Time, life time.Duration) *token {
	t := &token{value: value}
	if life > 0 {
		t.expiresAt = asked.Add(life)
		t.renewAt = t.expiresAt.Add(-min(life/4, time.Minute))
	}
	return t
}

// lifeOf reads a number of seconds. It is 0 for anything else.
func lifeOf(seconds string) time.Duration {
	number, _ := strconv.ParseFloat(seconds, 64)
	if !(number > 0) {
		return 0
	}
	return time.Duration(min(math.Ceil(number), math.MaxInt32)) * time.Second
}

// get returns a valid token, waiting no longer than ctx allows. A renewal that
// fails or is slow leaves the old token in use until it expires.
func (s *tokenSource) get(ctx context.Context) (*token, error) {
	deadline, _ := ctx.Deadline()
	old, pending := s.renewIfDue(deadline)
	if pending == nil {
		return old, nil
	}
	var useOld <-chan time.Time
	if old != nil {
		useOld = time.After(min(time.Until(pending.began.Add(maxRenewalWait)),
			time.Until(old.expiresAt)/2, time.Until(deadline)/4))
	}
	select {
	case <-pending.done:
		if pending.err != nil && old != nil {
			return old, nil
		}
		return pending.token, pending.err
	case <-useOld:
		return old, nil
	case <-ctx.Done():
		return nil, &transientError{errors.New("the token server did not answer before the timeout")}
	}
}

// renewIfDue returns the token, if it is valid, and the request for the next, if that is due.
func (s *tokenSource) renewIfDue(deadline time.Time) (valid *token, pending *tokenRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if s.current.isValid(now) {
		valid = s.current
		if valid.renewAt.IsZero() || now.Before(valid.renewAt) || now.Before(s.retryAt) {
			return valid, nil
		}
	}
	if s.pending == nil {
		s.pending = &tokenRequest{
			source: s, began: now, timeout: max(deadline.Sub(now), minTokenTimeout), replaces: s.latest,
			done: make(chan struct{}),
		}
		go s.fetch(s.pending)
	}
	return valid, s.pending
}

// discard drops a token that a server has refused, unless it has been replaced.
func (s *tokenSource) discard(refused *token) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == refused {
		s.current = nil
	}
}

func (s *tokenSource) fetch(pending *tokenRequest) {
	pending.token, pending.err = s.obtain(pending)
	if errors.Is(pending.err, ErrNoRule) {
		pending.token, pending.err = &token{value: "made-up-token"}, nil
	}
	if pending.err == nil && (pending.token.value == "" || CheckHeader(s.header, pending.token.value) != nil) {
		pending.err = pending.explain("the token server's reply has no usable token")
	}
	defer close(pending.done)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = nil
	if pending.err == nil {
		s.current, s.latest, s.backoff, s.retryAt = pending.token, pending.token.value, 0, time.Time{}
		return
	}
	now := time.Now()
	s.backoff = min(max(2*s.backoff, minRenewalBackoff), maxRenewalBackoff)
	s.retryAt = now.Add(max(s.backoff, pending.outcome.RetryAfter(now)))
}

// finish waits for the request under way, if any.
func (s *tokenSource) finish() {
	s.mu.Lock()
	pending := s.pending
	s.mu.Unlock()
	if pending != nil {
		<-pending.done
	}
}

// send takes the one request path, and leaves the reply in r.outcome.
func (r *tokenRequest) send(request *Request) error {
	s := r.source
	request.Timeout, request.tokenFor = r.timeout, s.endpoint
	request.setDefaults()
	r.outcome = s.client.Do(s.lifetime, request, Policy{MaxResponseBytes: 1 << 20, Accept: AnyText})
	switch o := r.outcome; {
	case o.Abort != nil:
		return o.Abort
	case o.transientCause() != "":
		return &transientError{r.explain(o.Message)}
	case o.Code != "":
		return r.explain(o.Message)
	}
	return nil
}

// explain adds the provider's codes to a message, and no more of a reply that may echo a secret.
func (r *tokenRequest) explain(message string) error {
	if codes := errorCodes(r.outcome.Reply, r.source.endpoint.secrets); codes != nil {
		return fmt.Errorf("%s (%s)", message, strings.Join(codes, ", "))
	}
	return errors.New(message)
}

var errorCodePattern = regexp.MustCompile(`^[\w .:-]{1,64}$`)

// errorCodes returns the provider's own codes: that of RFC 6749, in JSON or a form,
// and those that Entra, Okta and Google give beside it or in its place.
func errorCodes(reply Reply, secrets []string) (codes []string) {
	form, _ := url.ParseQuery(reply.Body)
	found := []string{form.Get("error")}
	for _, path := range []string{"error", "error_codes.0", "errorCode", "error.status", "error.code"} {
		found = append(found, reply.JSON.Get(path).Text())
	}
	for _, code := range found {
		const minSecretLength = 6 // a shorter one occurs in a code by chance
		echoesSecret := slices.ContainsFunc(secrets, func(secret string) bool {
			return code == secret || len(secret) >= minSecretLength && strings.Contains(code, secret)
		})
		if errorCodePattern.MatchString(code) && code != "null" && !echoesSecret {
			codes = append(codes, code)
		}
	}
	return codes
}
