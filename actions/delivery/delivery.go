// Package delivery is what CallApi and Webhook share: a request that is handed
// to a durable queue, its schedule, and the making of one attempt. It links no
// database; the host supplies the Queue.
package delivery

import (
	"context"
	"errors"
	"time"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/trace"
)

// The actions that make deliveries.
const (
	CallAPI = "CallApi"
	Webhook = "Webhook"
)

// CodeNotStored is the code of a delivery that the queue could not take.
const CodeNotStored = "not_stored"

// Queue keeps deliveries until they have arrived or failed.
type Queue interface {
	// Enqueue returns nil only once the delivery is durable, and returns by ctx's
	// end. If one with the same Duplicate is pending or delivered, it stores
	// nothing and returns that one's id. For each due attempt it then calls
	// Outbox.Attempt with the Request.
	Enqueue(ctx context.Context, d *Delivery) (id string, err error)
}

// ErrMaybeStored is wrapped by Enqueue's error if ctx ended during the commit.
var ErrMaybeStored = errors.New("it may have been stored all the same")

// Delivery is one request for a Queue to see through.
type Delivery struct {
	ID                     string
	Script, Caption, RunID string
	Caller                 string // the run's ani, masked
	// Duplicate is equal for deliveries that a script has called the same, else "".
	Duplicate string
	// MayBeQueued says that a process which has since ended may have stored this ID. If so, store nothing.
	MayBeQueued bool
	Request     Request
	// Attempts holds the one that was made at once, if any, and Due is when to make the next.
	Attempts []Attempt
	Due      time.Time
}

// Request is all that an attempt needs, in a form to store as JSON. It holds
// no endpoint credential, and configured secrets in Address and Headers only by name.
type Request struct {
	Action   string            `json:"action"`
	Method   string            `json:"method"`
	Endpoint string            `json:"endpoint,omitempty"`
	Address  Text              `json:"address"`
	Headers  map[string][]Text `json:"headers"`
	Body     string            `json:"body,omitempty"`
	// MessageID is the webhook-id of signatures.
	MessageID     string   `json:"messageId"`
	EmailErrorsTo []string `json:"emailErrorsTo,omitempty"`
	// Shown is the request for people, masked while all its secrets were known.
	Shown Shown `json:"shown"`
}

// Shown is a request, masked.
type Shown struct {
	Method  string              `json:"method"`
	URL     string              `json:"url"`
	Headers map[string][]string `json:"headers"`
	Body    string              `json:"body,omitempty"`
}

// Attempt is what is kept of one try. It holds nothing of the request or reply.
type Attempt struct {
	At       time.Time      `json:"at"`
	Duration trace.Duration `json:"durationMs"`
	Status   int            `json:"status,omitempty"`
	Error    string         `json:"error,omitempty"`
}

// Outbox ties a business unit's deliveries to its client, queue and settings.
type Outbox struct {
	Client   *httpcall.Client
	Queue    Queue // with nil, nothing can be stored
	Settings Settings
	// Secrets are the configured ones, which are stored by name.
	Secrets map[string]engine.Setting[string]
	// Engine says which values are masked in what is shown. With nil, names alone decide.
	Engine *engine.Engine
	// TestEvents makes Webhook try once, at once, with the event type Test.
	TestEvents bool
}
