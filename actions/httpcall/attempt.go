package httpcall

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/trace"
)

const maxRedirects = 5

// RoundTrip makes one attempt: it sends the request, follows its redirects and
// reads the body, so that a reply cut short is a failed attempt. It returns an
// empty response, which leaves http.Client nothing to follow or close.
func (x *exchange) RoundTrip(*http.Request) (*http.Response, error) {
	x.last = verdict{}
	switch header, authorized := x.authorize(); {
	case !authorized:
		x.outcome.Reply = Reply{}
	case !x.keepDistance():
		if x.last.token = nil; x.outcome.Attempts == nil {
			x.failRateLimited() // else the last failure stands
		}
	default:
		x.outcome.Reply, x.outcome.Code, x.outcome.Message = Reply{}, "", ""
		began := x.elapsed()
		attempt := trace.Attempt{Method: x.request.Method, URL: x.request.URL.String(), Headers: header, Body: x.request.Body, Start: trace.Duration(began)}
		x.attempt(header, &attempt)
		attempt.Status, attempt.Duration = x.outcome.Status, trace.Duration(x.elapsed()-began)
		if x.outcome.Code != CodeHTTPError {
			attempt.Error = x.outcome.Message
		}
		x.outcome.Attempts = append(x.outcome.Attempts, attempt)
	}
	return &http.Response{Body: http.NoBody}, nil
}

type traceParentKey struct{}

// WithTraceParent has each attempt made under ctx carry the W3C traceparent
// that next returns, unless its script has set one.
func WithTraceParent(ctx context.Context, next func() string) context.Context {
	return context.WithValue(ctx, traceParentKey{}, next)
}

// authorize returns the request's headers with the endpoint's credentials on top.
func (x *exchange) authorize() (http.Header, bool) {
	e := x.endpoint
	header := x.request.Header
	if next, ok := x.caller.Value(traceParentKey{}).(func() string); ok && header["Traceparent"] == nil {
		header = header.Clone()
		header.Set("Traceparent", next())
	}
	if e == nil || len(e.credentials) == 0 && e.tokens == nil {
		return header, true
	}
	header = header.Clone()
	maps.Copy(header, e.credentials)
	if e.tokens != nil {
		ctx, cancel := x.untilDeadline()
		defer cancel()
		t, err := e.tokens.get(ctx)
		if err != nil {
			if engine.IsAbort(err) {
				x.outcome.Abort = err
			}
			return nil, x.fail(CodeAuthFailed, "endpoint %q got no token: %v", x.request.Endpoint, err)
		}
		x.last.token, x.outcome.Secrets = t, append(slices.Clip(x.outcome.Secrets), t.value)
		header.Set("Authorization", "Bearer "+t.value)
	}
	return header, true
}

func (x *exchange) attempt(header http.Header, record *trace.Attempt) {
	for target := x.request.URL; ; {
		s := x.newSending()
		response, err := s.send(x, target, header)
		if err == nil {
			err = x.readReply(response)
		}
		s.cancel()
		if err != nil {
			x.judgeError(err, s)
			return
		}
		next := x.redirectTarget(target)
		if next == nil || len(record.Redirects) == maxRedirects || !x.keepDistance() {
			x.judgeStatus()
			return
		}
		target, record.Redirects = next, append(record.Redirects, next.String())
		x.outcome.Reply, x.last.unreadable = Reply{}, nil
	}
}

// sending watches one request go out.
type sending struct {
	ctx      context.Context
	cancel   context.CancelFunc
	sent     atomic.Bool // some of it may have reached the server
	answered atomic.Bool
	lost     atomic.Bool // its connection, and net/http would have sent it again
}

var errConnectionLost = errors.New("the connection was closed")

func (x *exchange) newSending() *sending {
	s := &sending{}
	s.ctx, s.cancel = x.untilDeadline()
	s.ctx = httptrace.WithClientTrace(withDialDeadline(s.ctx, x.deadline()), &httptrace.ClientTrace{
		GotConn:              s.gotConn,
		WroteHeaders:         func() { s.sent.Store(true) },
		GotFirstResponseByte: func() { s.answered.Store(true) },
	})
	return s
}

// gotConn stops net/http from sending a request again by itself when a reused
// connection dies. That would be an attempt that no rule allowed and no trace shows.
func (s *sending) gotConn(info httptrace.GotConnInfo) {
	_ = info.Conn.SetDeadline(time.Time{}) // set by dial, for the handshake
	if !s.sent.Load() {
		return
	}
	s.lost.Store(true)
	s.cancel()
	// HTTP/2 looks at the context before it writes; HTTP/1 does not.
	if secure, ok := info.Conn.(*tls.Conn); !ok || secure.ConnectionState().NegotiatedProtocol != "h2" {
		_ = info.Conn.Close()
	}
}

func (s *sending) send(x *exchange, target *url.URL, header http.Header) (*http.Response, error) {
	request := (&http.Request{Method: x.request.Method, URL: target, Header: header}).WithContext(s.ctx)
	if body := x.request.Body; body != "" {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(body))
	}
	c := x.client
	if x.pools() == c.pools && (c.transport != nil || c.addresses.proxy != nil) {
		if err := c.addresses.judgeUndialled(target); err != nil {
			return nil, err
		}
	}
	if c.transport == nil {
		return x.pools().pick(x.policy.Retries > 0 && x.request.repeatable()).RoundTrip(request)
	}
	// Another transport may not say when it has sent, so assume the worst.
	response, err := c.transport.RoundTrip(request)
	failed, ok := errors.AsType[*net.OpError](err)
	s.sent.Store(!ok || failed.Op != "dial")
	return response, err
}

func (x *exchange) pools() *pools {
	if e := cmp.Or(x.endpoint, x.request.tokenFor); e != nil {
		return e.pools
	}
	return x.client.pools
}

// readReply returns an error only if the connection failed.
func (x *exchange) readReply(response *http.Response) (err error) {
	defer response.Body.Close()
	_, reason, _ := strings.Cut(response.Status, " ")
	x.outcome.Reply = Reply{Status: response.StatusCode, StatusText: cmp.Or(strings.TrimSpace(reason), http.StatusText(response.StatusCode)), Header: response.Header}
	x.outcome.Body, x.last.unreadable, err = readBody(response, x.policy.MaxResponseBytes)
	if err != nil && response.StatusCode/100 != 2 && !x.isOver() {
		return nil // the status says all that matters
	}
	return err
}

// redirectTarget returns where the last reply leads, if that keeps the verb and
// takes the request's credentials nowhere new.
func (x *exchange) redirectTarget(from *url.URL) *url.URL {
	switch x.outcome.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		if x.request.Method != http.MethodGet {
			return nil
		}
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
	default:
		return nil
	}
	location := x.outcome.Header.Get("Location")
	to, err := from.Parse(location)
	if err != nil || location == "" || to.User != nil || !x.policy.FollowRedirects {
		return nil
	}
	to.Fragment, to.RawQuery = "", escapeIllegal(to.RawQuery)
	upgrades := from.Scheme == "http" && to.Scheme == "https" && strings.EqualFold(from.Hostname(), to.Hostname())
	if originOf(from) != originOf(to) && !upgrades || x.endpoint != nil && !x.endpoint.coversPath(to) {
		return nil
	}
	return to
}

func (x *exchange) judgeStatus() {
	o := &x.outcome
	x.counts, x.last.retry = true, ruleFor(o.Status)
	if o.Status/100 == 2 {
		return
	}
	advice := ""
	switch o.Status {
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout:
		o.MayHaveSucceeded = true
	case http.StatusSeeOther: // how some servers confirm a POST
		o.MayHaveSucceeded = o.MayHaveSucceeded || x.request.Method != http.MethodGet
	}
	if o.Status/100 == 3 && o.Header.Get("Location") != "" {
		advice = "; the redirect was not followed, see responseHeaders.location"
	}
	x.fail(CodeHTTPError, "%s answered %s%s", x.request.URL.Host, strings.TrimSpace(strconv.Itoa(o.Status)+" "+o.StatusText), advice)
}

func (x *exchange) judgeError(err error, s *sending) {
	host, sent := x.request.URL.Host, s.sent.Load()
	if refusal, ok := errors.AsType[*refusedError](err); ok {
		x.fail(CodeAddressRefused, "%v", refusal)
		return
	}
	if engine.IsAbort(err) {
		x.outcome.Abort = err
		x.fail(engine.CodeInternal, "%v", err)
		return
	}
	if s.lost.Load() || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errConnectionLost
	}
	failed, isSocket := errors.AsType[*net.OpError](err)
	isAlert := isSocket && (failed.Op == "remote error" || failed.Op == "local error") // as crypto/tls reports its alerts
	isConnection := isSocket && !isAlert || errors.Is(err, errConnectionLost)
	x.counts = true
	switch {
	case x.isOver():
		x.fail(CodeTimeout, "%s did not answer in %v", host, x.request.Timeout)
	case !sent && isConnection:
		x.last.retry = always
		x.fail(CodeNetwork, "could not connect to %s: %v", host, rootCause(err))
	case !sent || isAlert && !s.answered.Load():
		// Under TLS 1.3 a server refuses a client's certificate after the request has left.
		x.fail(CodeNetwork, "could not connect to %s: %v", host, err)
	case isConnection || !s.answered.Load() || x.outcome.Status != 0:
		x.last.retry = ifRepeatable
		x.fail(CodeNetwork, "the connection to %s was lost before its reply was complete: %v", host, rootCause(err))
	case len(err.Error()) > 200: // it quotes the reply, where a secret that is cut short could not be masked
		x.fail(CodeNetwork, "the reply from %s is not valid HTTP", host)
	default:
		x.fail(CodeNetwork, "the reply from %s is not valid HTTP: %v", host, err)
	}
	x.outcome.MayHaveSucceeded = x.outcome.MayHaveSucceeded || sent
}

// rootCause drops the socket addresses and system call that net wraps an error in.
func rootCause(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its name could not be looked up: " + lookup.Err)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
