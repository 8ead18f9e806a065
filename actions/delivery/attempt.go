package delivery

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/mask"
	"example.com/callscript/trace"
)

// Verdict is what came of one attempt.
type Verdict struct {
	Attempt   Attempt
	Delivered bool
	Next      Next // if not delivered
}

// ErrNotAttempted says that the endpoint had no free slot or rate, or ctx ended. It costs no attempt.
var ErrNotAttempted = errors.New("no attempt was made")

// Attempt makes one attempt of a stored request, of which tries have failed.
// An error costs no attempt: it is ErrNotAttempted, or a fault in the set-up, such
// as an unset variable.
func (o *Outbox) Attempt(ctx context.Context, stored *Request, tries int) (Verdict, error) {
	started := time.Now()
	if stored.Action == Webhook && o.Settings.Webhook.Err != nil {
		return Verdict{}, o.Settings.Webhook.Err
	}
	request, err := o.Restore(stored)
	if engine.IsAbort(err) {
		return Verdict{}, err
	}
	if err != nil {
		// The configuration has changed under it. It may change back, so the schedule runs its course.
		return Verdict{
			Attempt: Attempt{At: started.UTC(), Error: err.Error()}, Next: o.Settings.After(stored.Action, tries+1),
		}, nil
	}
	outcome := o.send(ctx, request, stored, true)
	switch {
	case outcome.Abort != nil:
		return Verdict{}, errors.New(o.maskerFor(request).Text(outcome.Abort.Error()))
	case outcome.Code == httpcall.CodeCancelled,
		outcome.Code == httpcall.CodeQueueTimeout, outcome.Code == httpcall.CodeRateLimited:
		return Verdict{}, ErrNotAttempted
	}
	verdict := Verdict{Attempt: attemptOf(outcome, started), Delivered: outcome.Code == ""}
	switch {
	case verdict.Delivered:
	case stored.Action == Webhook && (outcome.Status == http.StatusGone || outcome.IsAnswer):
		verdict.Next = Next{Notify: true} // the receiver wants no more
	case outcome.IsAnswer:
	case stored.Action == Webhook, outcome.Code == httpcall.CodeAuthFailed, IsPassing(outcome),
		outcome.Status == http.StatusConflict: // the server is still at work on an earlier attempt with this key
		verdict.Next = o.Settings.After(stored.Action, tries+1).NotBefore(outcome.Reply)
	}
	return verdict, nil
}

// IsPassing reports whether CallApi tries again after an outcome.
func IsPassing(outcome httpcall.Outcome) bool {
	switch outcome.Code {
	case httpcall.CodeTimeout, httpcall.CodeNetwork, httpcall.CodeRateLimited, httpcall.CodeQueueTimeout:
		return true
	}
	passing := []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return !outcome.IsAnswer && slices.Contains(passing, outcome.Status)
}

func (o *Outbox) maskerFor(request *httpcall.Request) *mask.Masker {
	var settings mask.Settings
	if o.Engine != nil {
		settings = hidden.Of(o.Engine)
	}
	masker := mask.New(settings)
	masker.LearnMessage(request.Header, request.URL.String(), request.Body)
	return masker
}

// Restore returns the request that an attempt would send now, before it is signed.
func (o *Outbox) Restore(stored *Request) (*httpcall.Request, error) {
	address, err := stored.Address.resolve(o.Secrets)
	if err != nil {
		return nil, err
	}
	request, err := o.Client.NewRequest(stored.Endpoint, stored.Method, address, "")
	if err != nil {
		return nil, err
	}
	request.Body, request.Timeout = stored.Body, o.Settings.Timeout(stored.Action)
	for name, values := range stored.Headers {
		var texts []string
		for _, value := range values {
			text, err := value.resolve(o.Secrets)
			if err == nil {
				err = httpcall.CheckHeader(name, text)
			}
			if err != nil {
				return nil, err
			}
			texts = append(texts, text)
		}
		request.SetHeader(name, texts...)
	}
	return request, nil
}

func (o *Outbox) send(
	ctx context.Context, request *httpcall.Request, stored *Request, background bool,
) httpcall.Outcome {
	secret := o.Client.SigningSecret(request.Endpoint)
	if secret == "" && stored.Action == Webhook {
		secret = o.Settings.Webhook.SigningSecret
	}
	if secret != "" {
		if err := sign(request, stored.MessageID, secret); err != nil {
			return httpcall.Outcome{Code: engine.CodeInternal, Abort: err}
		}
	}
	return o.Client.Do(ctx, request, httpcall.Policy{
		MaxResponseBytes: 1 << 20, FollowRedirects: true, Accept: httpcall.AnyBody, Background: background,
	})
}

// sign adds the headers of Standard Webhooks, with this attempt's time.
func sign(request *httpcall.Request, id, secret string) error {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return CheckSigningSecret(secret)
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, []byte(request.Body))
	request.SetHeader(standardwebhooks.HeaderWebhookID, id)
	request.SetHeader(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.SetHeader(standardwebhooks.HeaderWebhookSignature, signature)
	return err
}

func attemptOf(outcome httpcall.Outcome, started time.Time) Attempt {
	attempt := Attempt{
		At: started.UTC(), Duration: trace.Duration(time.Since(started)),
		Status: outcome.Status, Error: outcome.Message,
	}
	if outcome.Code == httpcall.CodeHTTPError {
		// The server's own reason could echo what it was sent.
		attempt.Error = strings.TrimSpace("the server answered " + strconv.Itoa(outcome.Status) + " " +
			http.StatusText(outcome.Status))
	}
	return attempt
}
