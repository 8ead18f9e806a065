package httpcall

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/callscript/engine"
	"example.com/callscript/internal/journal"
	"example.com/callscript/internal/limiter"
	"example.com/callscript/trace"
)

const maxRedirects = 5

// RoundTrip makes one attempt and records it. It sends the request, follows its
// redirects and reads the body, so that a reply cut short is a failed attempt.
func (x *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	header, isAuthorized := x.authorize(x.request.SentHeader())
	if !isAuthorized {
		x.outcome.Reply, x.unreadable = Reply{}, nil
		return nil, attemptError{}
	}
	if !x.waitForRate((*limiter.Permit).Use) {
		if x.outcome.Attempts == nil { // else the last failure stands
			x.failRateLimited()
		}
		return nil, attemptError{}
	}
	if x.meetsHostPause() {
		return nil, attemptError{}
	}

	if !x.commitJournal() {
		return nil, attemptError{}
	}

	if signer := x.declared.AWS; signer != nil {
		var err error
		if request, err = signer.sign(request, header, x.request.Body); err != nil {
			x.fail(CodeAuthFailed, "the request could not be signed: %v", err)
			return nil, attemptError{}
		}
		header = request.Header
	}

	began := x.elapsed()
	record := trace.Attempt{Method: request.Method, URL: request.URL.String(), Headers: header, Body: x.request.Body}
	x.outcome.Code, x.outcome.Message, x.outcome.IsAnswer = "", "", false
	response, err := x.follow(request, header, &record)
	record.Start = trace.Duration(began)
	record.Duration = trace.Duration(x.elapsed() - began)
	record.Status = x.outcome.Status
	if x.outcome.Code != CodeHTTPError {
		record.Error = x.outcome.Message
	}
	x.outcome.Attempts = append(x.outcome.Attempts, record)
	if observe := x.client.observe; observe != nil && x.request.tokenFor != nil {
		observe(Observed{Attempt: trace.Attempt{Method: record.Method, URL: record.URL}, IsLogin: true})
	} else if observe != nil {
		observed := Observed{Attempt: record, Code: x.outcome.Code, WasSent: x.wasSent}
		if err == nil {
			observed.Reply, observed.IsTooLarge = x.outcome.Reply, errors.Is(x.unreadable, errTooLarge)
		}
		observe(observed)
	}
	x.tellBatch(x.began.Add(began))
	return response, err
}

// commitJournal has a batch's write on disk before it is sent. That wait is outside the timeout.
func (x *exchange) commitJournal() bool {
	if x.batch == nil {
		return true
	}
	before := x.elapsed()
	if err := journal.BeforeSend(x.ctx); err != nil {
		x.outcome.Abort = err
		return x.fail(engine.CodeInternal, "%v", err)
	}
	x.deadline = x.deadline.Add(x.elapsed() - before)
	return true
}

type traceContextKey struct{}

// WithTraceContext has each attempt made under ctx carry the W3C traceparent and
// tracestate that next returns, unless its script has set a traceparent.
func WithTraceContext(ctx context.Context, next func() (parent, state string)) context.Context {
	return context.WithValue(ctx, traceContextKey{}, next)
}

// authorize returns header with the trace context and the endpoint's credentials on top.
func (x *exchange) authorize(header http.Header) (http.Header, bool) {
	e := x.endpoint
	next, isTraced := x.ctx.Value(traceContextKey{}).(func() (string, string))
	if isTraced && x.request.Header["Traceparent"] == nil {
		parent, state := next()
		header = withHeader(header, "Traceparent", parent)
		if state != "" {
			header = withHeader(header, "Tracestate", state)
		}
	}
	if e == nil {
		return header, true
	}
	for name, value := range e.credentials {
		header = withHeader(header, name, value)
	}
	if e.tokens != nil {
		ctx, cancel := x.untilDeadline()
		defer cancel()
		t, err := e.tokens.get(ctx)
		if err != nil {
			if engine.IsAbort(err) {
				x.outcome.Abort = err
			}
			x.outcome.tokenMayCome = errors.As(err, new(*transientError))
			return nil, x.fail(CodeAuthFailed, "endpoint %q got no token: %v", x.request.Endpoint, err)
		}
		x.token = t
		x.outcome.Secrets = append(slices.Clip(x.outcome.Secrets), t.value)
		header = withHeader(header, e.tokens.header, e.tokens.prefix+t.value)
	}
	return header, true
}

// follow sends the request, and again to each redirect that may be followed.
func (x *exchange) follow(request *http.Request, header http.Header, record *trace.Attempt) (*http.Response, error) {
	var cookies redirectCookies
	defer func() { cookies.showIn(x.outcome.Header) }()
	target := request.URL
	for {
		x.outcome.Reply, x.unreadable = Reply{}, nil
		s, response, err := x.send(request, target, cookies.addTo(header, target))
		if err == nil {
			err = x.readReply(response)
		}
		s.cancel()
		x.wasSent = s.sent.Load()
		if err != nil {
			return nil, attemptError{x.judgeError(err, s)}
		}
		next := x.redirectTarget(target)
		if next == nil || len(record.Redirects) == maxRedirects || !x.waitForRate((*limiter.Permit).Use) {
			x.judgeStatus()
			response.Body = io.NopCloser(strings.NewReader(x.outcome.Body))
			return response, nil
		}
		cookies.keep(target, response)
		target = next
		record.Redirects = append(record.Redirects, next.String())
	}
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
	reason = cmp.Or(strings.TrimSpace(reason), http.StatusText(response.StatusCode))
	x.outcome.Reply = Reply{Status: response.StatusCode, StatusText: reason, Header: response.Header}
	x.outcome.Body, x.unreadable, err = readBody(response, x.policy.MaxResponseBytes, x.waitForMemory)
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
	if err != nil || location == "" || to.User != nil || !x.policy.FollowRedirects || x.declared.AWS != nil {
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
	x.hasTriedServer = true
	if o.Status/100 == 2 {
		return
	}
	advice := ""
	o.IsAnswer = slices.Contains(x.declared.BusinessErrors, o.Status)
	o.MayHaveSucceeded = o.MayHaveSucceeded || mayHaveActed(x.request.Method, o.Status)
	if o.Status/100 == 3 && o.Header.Get("Location") != "" {
		advice = "; the redirect was not followed, see responseHeaders.location"
	}
	status := strings.TrimSpace(strconv.Itoa(o.Status) + " " + o.StatusText)
	x.fail(CodeHTTPError, "%s answered %s%s", x.request.URL.Host, status, advice)
}

// judgeError sets the outcome of a sending that failed, and returns when it may be tried again.
func (x *exchange) judgeError(err error, s *sending) (retry retryRule) {
	host, sent := x.request.URL.Host, s.sent.Load()
	if refusal, ok := errors.AsType[*refusedError](err); ok {
		x.fail(CodeAddressRefused, "%v", refusal)
		return never
	}
	if engine.IsAbort(err) {
		x.outcome.Abort = err
		x.fail(engine.CodeInternal, "%v", err)
		return never
	}
	if s.lost.Load() && sent || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errConnectionLost
	}
	failed, isSocket := errors.AsType[*net.OpError](err)
	isAlert := isSocket && (failed.Op == "remote error" || failed.Op == "local error") // of crypto/tls
	isConnection := isSocket && !isAlert || errors.Is(err, errConnectionLost)
	x.hasTriedServer = true
	switch {
	case errors.Is(err, errNoMemory):
		x.hasTriedServer = false // the failure is not the server's
		x.fail(CodeTimeout, "the reply from %s waited for memory behind other large replies until its timeout", host)
	case x.isOver():
		x.fail(CodeTimeout, "%s did not answer in %v", host, x.request.Timeout)
	case !sent && (isConnection || errors.Is(err, errTurnedAway)):
		retry = always
		x.fail(CodeNetwork, "could not connect to %s: %v", host, rootCause(err))
	case !sent || isAlert && !s.answered.Load():
		// Under TLS 1.3 a server refuses a client's certificate after the request has left.
		x.fail(CodeNetwork, "could not connect to %s: %v", host, err)
		sent = sent && !refusesCertificate(failed.Err)
	case isConnection || !s.answered.Load() || x.outcome.Status != 0:
		retry = ifRepeatable
		x.fail(CodeNetwork, "the connection to %s was lost before its reply was complete: %v", host, rootCause(err))
	case len(err.Error()) > 200: // it quotes the reply, where a secret that is cut short could not be masked
		x.fail(CodeNetwork, "the reply from %s is not valid HTTP", host)
	default:
		x.fail(CodeNetwork, "the reply from %s is not valid HTTP: %v", host, err)
	}
	x.outcome.MayHaveSucceeded = x.outcome.MayHaveSucceeded || sent
	return retry
}

// refusesCertificate reports whether a TLS alert is one that only a handshake brings:
// handshake_failure, the five about a certificate, unknown_ca or certificate_required.
// crypto/tls exports no type for an alert that it receives, so their texts are compared.
func refusesCertificate(alert error) bool {
	codes := []tls.AlertError{40, 42, 43, 44, 45, 46, 48, 116}
	return slices.ContainsFunc(codes, func(code tls.AlertError) bool { return code.Error() == alert.Error() })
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
