package httpcall

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/trace"
)

// The codes of an Outcome that is not a success.
const (
	CodeHTTPError      = "http_error" // a status other than 2xx
	CodeTimeout        = "timeout"    // with a request under way
	CodeNetwork        = "network"    // DNS, connection, TLS, or a reply cut short
	CodeNotJSON        = "not_json"   // a 2xx whose body cannot be read
	CodeNotXML         = "not_xml"
	CodeTooLarge       = "response_too_large" // a 2xx whose body is over the cap
	CodeAddressRefused = "address_refused"
	CodeAuthFailed     = "auth_failed" // no token could be had
	CodeQueueFull      = "queue_full"
	CodeQueueTimeout   = "queue_timeout"
	CodeBreakerOpen    = "breaker_open"
	CodeRateLimited    = "rate_limited"
	CodeCancelled      = "cancelled" // the caller's context ended
)

// Outcome is what came of a request, after all its attempts. It is a value that
// nobody changes, headers and attempts included, so that it can be kept and shared.
type Outcome struct {
	Code    string // "" for a success
	Message string // names the cause; never holds a path, query or credential
	// MayHaveSucceeded says that on some attempt the server may have acted.
	MayHaveSucceeded bool
	Reply            // of the last attempt; Status is 0 if none came

	Queued   time.Duration
	Attempts []trace.Attempt
	Secrets  []string // the endpoint's credentials
	// Abort is a fault in the set-up that should end the run; see engine.Abort.
	Abort error

	// Cached is Fresh or Stale if the reply was not to this request's own attempts.
	Cached string
	// IsAnswer says that the status is among the endpoint's BusinessErrors.
	IsAnswer bool

	staleFor     string // the failure that a Stale reply stands in for
	isText       bool   // the body was asked for as text
	isWrite      bool
	tokenMayCome bool // of CodeAuthFailed: the token server's trouble may pass
}

// WithFailure returns a copy that has failed, for an action that asks more of a reply than Do does.
func (o Outcome) WithFailure(code, message string) Outcome {
	o.MayHaveSucceeded = o.MayHaveSucceeded || o.Code == ""
	o.Code, o.Message = code, message
	return o
}

// isServerFailure reports whether the outcome counts against the server in a breaker.
func (o Outcome) isServerFailure() bool {
	if o.Code == CodeTimeout || o.Code == CodeNetwork {
		return true
	}
	return !o.IsAnswer &&
		(o.Status == http.StatusRequestTimeout || o.Status == http.StatusTooManyRequests || o.Status >= 500)
}

// transientCause names the cause of a failure that may pass by itself, else it is "".
func (o Outcome) transientCause() string {
	switch o.Code {
	case CodeHTTPError:
		if o.isServerFailure() {
			return o.Code + " " + strconv.Itoa(o.Status)
		}
	case CodeAuthFailed:
		if o.tokenMayCome {
			return o.Code
		}
	case CodeTimeout, CodeNetwork, CodeQueueFull, CodeQueueTimeout, CodeBreakerOpen, CodeRateLimited:
		return o.Code
	}
	return ""
}

// Reply is a server's answer.
type Reply struct {
	Status     int
	StatusText string
	Header     http.Header
	Body       string      // decompressed, in UTF-8; of one that is too large, only an error's beginning
	JSON       engine.JSON // Body, if that has been parsed
}

// Outputs declares the fields that Outcome.Result fills.
func Outputs() []engine.Output {
	return []engine.Output{
		{Name: "statusCode", Doc: "The reply's HTTP status; undefined if none came.", Kinds: engine.Number},
		{
			Name: "resultSet", Doc: "The parsed body, on an error status too; null if there is none.",
			Kinds: engine.Any, Default: engine.MustJSON("null"),
		},
		{Name: "responseText", Doc: "The body if it was not parsed, on an error status too.", Kinds: engine.Text},
		{
			Name: "responseHeaders", Doc: "By lower-case name. set-cookie is an array.",
			Kinds: engine.Object, Default: engine.MustJSON("{}"),
		},
	}
}

// Result is what a Call returns for the outcome, given the branch that it means.
func (o Outcome) Result(branch string) (engine.Result, error) {
	result := engine.Result{Branch: branch, Queued: o.Queued, Attempts: o.Attempts, Secrets: o.Secrets}
	if o.Abort != nil || o.Code == CodeCancelled {
		result.Branch = ""
		if o.isWrite {
			result.Failure = &engine.Failure{Code: o.Code, Message: o.Message, MayHaveSucceeded: o.MayHaveSucceeded}
		}
		return result, engine.Abort(cmp.Or(o.Abort, context.Canceled))
	}
	var status engine.JSON
	if o.Status != 0 {
		status = engine.MustJSON(strconv.Itoa(o.Status))
		result.Outputs = []engine.Field{
			{Name: "statusCode", Value: status},
			{Name: "resultSet", Value: o.JSON},
			{Name: "responseHeaders", Value: headersJSON(o.Header)},
		}
	}
	if o.Status != 0 && o.JSON.Kind() == engine.Undefined && (o.Body != "" || o.isText) {
		result.Outputs = append(result.Outputs, engine.Field{Name: "responseText", Value: engine.TextJSON(o.Body)})
	}
	if o.staleFor != "" {
		result.Notes = []string{"the last good reply stands in, since " + o.staleFor}
	}
	if o.Code != "" {
		result.Failure = &engine.Failure{
			Code:             o.Code,
			Message:          o.Message,
			MayHaveSucceeded: o.MayHaveSucceeded,
			Transient:        o.transientCause(),
		}
	}
	if o.Code == CodeHTTPError && o.Status == http.StatusUnauthorized && !o.IsAnswer && len(o.Secrets) > 0 {
		result.Failure.Transient = o.Code + " 401" // the endpoint's credential is at fault, and not the row
	}
	if o.Code == CodeHTTPError {
		result.Failure.Details = []engine.Field{
			{Name: "statusCode", Value: status},
			{Name: "statusDescription", Value: engine.TextJSON(o.StatusText)},
		}
	}
	return result, nil
}

func headersJSON(header http.Header) engine.JSON {
	var object jsontext.Object
	names := slices.AppendSeq(make([]string, 0, 16), maps.Keys(header))
	slices.Sort(names)
	for _, name := range names {
		if name == "Set-Cookie" {
			object.Add("set-cookie", jsontext.QuoteAll(header[name]))
		} else {
			object.AddString(strings.ToLower(name), strings.Join(header[name], ", "))
		}
	}
	return engine.MustJSON(object.String())
}
