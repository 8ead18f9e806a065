package delivery

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/journal"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/uuid"
)

// The branches that both actions have.
const (
	Queued       = "Queued"
	InvalidInput = "InvalidInput"
	Error        = "Error"
)

const keyHeader = "Idempotency-Key"

// KeyProperty declares the property that names a delivery.
func KeyProperty() engine.Property {
	return engine.Property{
		Name: "idempotencyKey", Kinds: engine.Text | engine.Number,
		Doc: "The Idempotency-Key of every attempt; by default a fresh one. " +
			"A second delivery with this key and address is not queued.",
	}
}

// Outputs declares the fields of a result.
func Outputs() []engine.Output {
	return append(httpcall.Outputs(), engine.Output{
		Name: "deliveryId", Kinds: engine.Text, Doc: "For callscript deliveries show, once the delivery is queued.",
	})
}

// Handover is a prepared request on its way from an action to the queue.
type Handover struct {
	outbox   *Outbox
	request  *httpcall.Request
	delivery Delivery
	masking  func(use func(*mask.Masker))
	caller   engine.JSON
	key      string // that the script chose
	address  string // that the key is unique for
}

// Prepare starts a Handover in an action's Prepare, once the request has its address.
func (o *Outbox) Prepare(in *engine.Input, action string, request *httpcall.Request) *Handover {
	h := &Handover{
		outbox: o, request: request, masking: mask.OfRun(in),
		key: cmp.Or(strings.Trim(in.Text("idempotencyKey"), " \t"), request.Header.Get(keyHeader)),
		delivery: Delivery{
			Script: in.Script(), Caption: in.Label(), RunID: in.RunID(), Request: Request{Action: action},
		},
	}
	h.caller = cmp.Or(in.Var("ani"), in.Var("caller"))
	request.Timeout = o.Settings.Timeout(action)
	in.Repeatable() // under the same id
	if h.key != "" {
		in.Reject("idempotencyKey", httpcall.CheckHeader(keyHeader, h.key))
		h.address = o.Client.Address(request)
	}
	return h
}

// Begin gives the delivery its id and key, at the start of the Call.
func (h *Handover) Begin(ctx context.Context) {
	d, step := &h.delivery, journal.StepOf(ctx)
	d.ID, d.MayBeQueued = step.ID, step.IsRepeat
	if d.ID == "" {
		d.ID = uuid.New()
	}
	d.Due = time.Now()
	d.Request.MessageID = d.ID
	h.request.Header.Set(keyHeader, cmp.Or(h.key, d.ID))
}

// TryNow makes an attempt for a contact that waits.
func (h *Handover) TryNow(ctx context.Context) httpcall.Outcome {
	started := time.Now()
	outcome := h.outbox.send(ctx, h.request, &h.delivery.Request, false)
	if len(outcome.Attempts) > 0 {
		h.delivery.Attempts = []Attempt{attemptOf(outcome, started)}
	}
	return outcome
}

// Result returns the action's result for an outcome that needs no queue.
func (h *Handover) Result(outcome httpcall.Outcome, branch string) (engine.Result, error) {
	result, err := outcome.Result(branch)
	result.Outputs = append(result.Outputs, engine.Field{Name: "deliveryId", Value: engine.TextJSON(h.delivery.ID)})
	return result, err
}

// Enqueue stores the delivery, to be tried after wait. The result is Queued, or
// Error if it could not be stored, and tells of the outcome so far.
func (h *Handover) Enqueue(
	ctx context.Context, sofar httpcall.Outcome, wait time.Duration, emailErrorsTo []string,
) (engine.Result, error) {
	o, d := h.outbox, &h.delivery
	if err := cmp.Or(o.Client.CheckEndpoint(h.request.Endpoint), journal.BeforeSend(ctx)); err != nil {
		return engine.Result{}, engine.Abort(err)
	}
	d.Due, d.Request.EmailErrorsTo = time.Now().Add(wait), emailErrorsTo
	h.masking(func(masker *mask.Masker) {
		o.fillStored(&d.Request, h.request, masker)
		if h.caller.Kind()&(engine.Text|engine.Number) != 0 {
			d.Caller = fmt.Sprintf("%.100s", masker.Text(h.caller.Text()))
		}
	})
	if h.key != "" {
		same := fmt.Sprintf("%q %q %#v %q", d.Request.Action+" "+d.Request.Method,
			d.Request.Endpoint, withReferences(h.address, o.Secrets, true), h.key)
		d.Duplicate = fmt.Sprintf("%x", sha256.Sum256([]byte(same)))
	}

	id, err := "", errors.New("this program has no delivery queue")
	if o.Queue != nil {
		storing, cancel := context.WithTimeout(ctx, h.request.Timeout)
		defer cancel()
		id, err = o.Queue.Enqueue(storing, d)
	}
	if err != nil {
		result, abort := sofar.Result(Error)
		result.Failure = &engine.Failure{
			Code: CodeNotStored, Message: "the delivery could not be stored: " + err.Error(),
			MayHaveSucceeded: sofar.MayHaveSucceeded || errors.Is(err, ErrMaybeStored), Transient: CodeNotStored,
		}
		return result, abort
	}
	isRepeat := id != d.ID
	d.ID = id
	result, abort := h.Result(sofar, Queued)
	if result.Failure != nil {
		result.Failure.Transient, result.Failure.Deferred = "", true
	}
	if isRepeat {
		result.Notes = []string{"a delivery with this idempotency key was queued before, so this one was not"}
	}
	return result, abort
}

func (o *Outbox) fillStored(stored *Request, request *httpcall.Request, masker *mask.Masker) {
	stored.Method, stored.Endpoint, stored.Body = request.Method, request.Endpoint, request.Body
	stored.Address = withReferences(o.Client.Address(request), o.Secrets, true)
	stored.Headers = map[string][]Text{}

	masker.LearnMessage(request.Header, request.URL.String(), request.Body)
	address := stored.Address.shown(masker)
	if request.Endpoint != "" {
		address = "[" + request.Endpoint + "]" + address
	}
	stored.Shown = Shown{
		Method: request.Method, URL: address, Body: masker.ScriptText(request.Body), Headers: map[string][]string{},
	}
	for name, values := range request.Header {
		for _, value := range values {
			written := request.HeaderName(name)
			stored.Headers[written] = append(stored.Headers[written], headerWithReferences(value, o.Secrets))
		}
	}
	for name, values := range request.SentHeader() {
		for _, value := range values {
			stored.Shown.Headers[name] = append(stored.Shown.Headers[name], masker.ScriptText(value))
		}
	}
}
