package httpcall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"example.com/callscript/engine"
)

// OAuth2 is an endpoint's client credentials grant.
type OAuth2 struct {
	TokenURL     string
	ClientID     string
	ClientSecret string
	Scopes       []string
	// Params are further fields of the token request, such as audience.
	Params map[string]string
	// InBody sends the id and secret as form fields, and not as a Basic login.
	InBody bool
}

// leastTokenTimeout lets a slow token request finish, and serve later contacts,
// even if those that waited for it have given up.
const leastTokenTimeout = 10 * time.Second

type token struct {
	value   string
	renewAt time.Time // zero if it does not expire
}

// tokenSource keeps an endpoint's token, with one request for it at a time.
type tokenSource struct {
	client   *Client
	endpoint *endpoint
	grant    clientcredentials.Config
	lifetime context.Context
	close    context.CancelFunc

	mu      sync.Mutex
	current *token
	pending *tokenRequest
}

type tokenRequest struct {
	done  chan struct{}
	token *token
	err   error
}

func newTokenSource(c *Client, e *endpoint, settings *OAuth2) *tokenSource {
	s := &tokenSource{client: c, endpoint: e, grant: clientcredentials.Config{
		TokenURL: settings.TokenURL, ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, Scopes: settings.Scopes,
		EndpointParams: map[string][]string{},
		AuthStyle:      oauth2.AuthStyleInHeader, // left to guess, it would send every failed request twice
	}}
	if settings.InBody {
		s.grant.AuthStyle = oauth2.AuthStyleInParams
	}
	for name, value := range settings.Params {
		s.grant.EndpointParams.Set(name, value)
	}
	s.lifetime, s.close = context.WithCancel(context.Background())
	return s
}

// get returns a token that is not about to expire, waiting no longer than ctx allows.
func (s *tokenSource) get(ctx context.Context) (*token, error) {
	s.mu.Lock()
	if t := s.current; t != nil && (t.renewAt.IsZero() || time.Now().Before(t.renewAt)) {
		s.mu.Unlock()
		return t, nil
	}
	if s.pending == nil {
		deadline, _ := ctx.Deadline()
		s.pending = &tokenRequest{done: make(chan struct{})}
		go s.fetch(s.pending, max(time.Until(deadline), leastTokenTimeout))
	}
	pending := s.pending
	s.mu.Unlock()
	select {
	case <-pending.done:
		return pending.token, pending.err
	case <-ctx.Done():
		return nil, errors.New("the token server did not answer before the timeout")
	}
}

// discard drops a token that a server has refused, unless it has been replaced.
func (s *tokenSource) discard(refused *token) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == refused {
		s.current = nil
	}
}

func (s *tokenSource) fetch(pending *tokenRequest, timeout time.Duration) {
	asked := time.Now()
	path := &tokenTransport{source: s, timeout: timeout}
	granted, err := s.grant.Token(context.WithValue(s.lifetime, oauth2.HTTPClient, &http.Client{Transport: path}))
	if err == nil {
		err = CheckHeader("Authorization", granted.AccessToken)
	}
	if err != nil {
		pending.err = path.explain(err)
	} else {
		pending.token = &token{value: granted.AccessToken}
		if !granted.Expiry.IsZero() {
			life := time.Until(granted.Expiry)
			pending.token.renewAt = asked.Add(life - min(life/4, time.Minute))
		}
	}
	s.mu.Lock()
	s.current, s.pending = pending.token, nil
	s.mu.Unlock()
	close(pending.done)
}

// tokenTransport sends the oauth2 package's request down the one request path.
type tokenTransport struct {
	source  *tokenSource
	timeout time.Duration
	outcome *Outcome
}

func (t *tokenTransport) RoundTrip(asked *http.Request) (*http.Response, error) {
	defer asked.Body.Close()
	body, err := io.ReadAll(asked.Body)
	if err != nil {
		return nil, err
	}
	request := &Request{Method: asked.Method, URL: asked.URL, Header: asked.Header.Clone(), Body: string(body), Timeout: t.timeout, tokenFor: t.source.endpoint}
	request.setDefaults()
	t.outcome = t.source.client.Do(asked.Context(), request, Policy{MaxResponseBytes: 1 << 20, Accept: AnyText})
	if t.outcome.Code != "" {
		return nil, errors.New(t.outcome.Message)
	}
	header, reply := http.Header{"Content-Type": {FormType}}, t.outcome.Body
	if granted := t.outcome.JSON; granted.Kind() != engine.Undefined {
		// The oauth2 package takes neither JSON under another name nor a fraction of a second.
		seconds, _ := strconv.ParseFloat(granted.Get("expires_in").Text(), 64)
		header.Set("Content-Type", JSONType)
		reply = fmt.Sprintf(`{"access_token":%s,"expires_in":%d}`, granted.Get("access_token"), int64(min(math.Ceil(seconds), math.MaxInt32)))
	}
	return &http.Response{StatusCode: t.outcome.Status, Header: header, Body: io.NopCloser(strings.NewReader(reply))}, nil
}

// explain words a failure without the token server's reply, which the oauth2
// package would quote whole and which may echo the client's secret.
func (t *tokenTransport) explain(err error) error {
	o := t.outcome
	if o == nil {
		return err
	}
	if o.Abort != nil {
		return o.Abort
	}
	reason := ""
	if code := o.JSON.Get("error"); code.Kind() == engine.Text && isErrorCode(code.Text()) {
		reason = " (" + code.Text() + ")"
	}
	if o.Code != "" {
		return fmt.Errorf("%s%s", o.Message, reason)
	}
	return fmt.Errorf("the token server's reply has no usable access_token%s", reason)
}

// isErrorCode reports whether text is one of the codes of RFC 6749, section 5.2.
func isErrorCode(text string) bool {
	return slices.Contains([]string{"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope"}, text)
}
