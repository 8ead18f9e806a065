package httpcall

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/text/placeholder"
	"example.com/callscript/internal/text/suggest"
	"example.com/callscript/internal/text/textfile"
)

// Request is a validated request, as it will be sent but for its endpoint's
// credentials. Do does not change it.
type Request struct {
	Method string
	URL    *url.URL
	// Header has its names in canonical form. SetHeader also keeps how one was
	// written, and SentHeader gives what goes out.
	Header   http.Header
	Body     string
	Endpoint string        // its name, or ""
	Timeout  time.Duration // of all attempts together; 0 means 30 seconds
	// Idempotent says that a POST or PATCH is safe to repeat.
	Idempotent bool
	// FreshFor is how old a cached reply may be that answers a GET. StaleFor is how much
	// older, if the API fails for a cause that may pass.
	FreshFor, StaleFor time.Duration

	usesBrackets bool              // for nested data in a query or form
	spellings    map[string]string // of the header names that were not written in canonical form
	tokenFor     *endpoint         // of a token request, which shares its TLS set-up
}

func (r *Request) repeatable() bool {
	return r.Method != http.MethodPost && r.Method != http.MethodPatch || r.Idempotent ||
		r.Header.Get("Idempotency-Key") != ""
}

// The content types that actions send by default.
const (
	JSONType = "application/json"
	FormType = "application/x-www-form-urlencoded"
)

// Shape tells ReadRequest which of an action's properties make up a request.
// Besides these, the action declares EndpointProperty and a "headers" property.
type Shape struct {
	Address string
	Method  string // "" if it is always POST
	Payload string // "" if the action sets the body itself

	// These are sent unless the author sets them. Accept is by default JSON.
	ContentType, Accept string
	// ContentTypeAlways adds it to a request with no body too.
	ContentTypeAlways bool
	// QueryOnDelete sends the payload of a DELETE as its query, like that of a GET.
	QueryOnDelete bool
	// HeaderLines allows headers as text, one "Name: value" on each line.
	HeaderLines bool
	// TextAsGiven sends a payload that is text with no look at what it holds.
	TextAsGiven bool
	MaxBytes    int // of address, headers and body together; 0 for 1 MB
}

// EndpointProperty declares the property that names an endpoint.
func EndpointProperty() engine.Property {
	return engine.Property{
		Name: "endpoint", Kinds: engine.Text, Type: "EndpointName | Placeholder",
		Doc: "A named endpoint of the configuration. The address is then a path under its URL.",
	}
}

// AddressProperty declares the property that holds a request's address.
func AddressProperty(name string) engine.Property {
	return engine.Property{
		Name: name, Kinds: engine.Text, Address: true,
		Doc: "An http or https URL. With endpoint, a path and query under its URL.",
	}
}

// HeadersProperty declares the property "headers". For its Doc, text says what the
// property holds when it is text and not an object, as HeaderLines does.
func HeadersProperty(text string) engine.Property {
	return engine.Property{
		Name: "headers", Kinds: engine.Object | engine.Text, Piecewise: true,
		Doc: "An object of names and values, or " + text + ".",
	}
}

// HeaderLines describes, for HeadersProperty, the text of a Shape with HeaderLines.
const HeaderLines = `text with one "Name: value" on each line`

// MethodProperty declares a property that takes one of the five verbs.
func MethodProperty(name, byDefault string) engine.Property {
	return engine.Property{
		Name: name, Kinds: engine.Text, Default: engine.TextJSON(byDefault), Doc: "The HTTP method.", Choices: methods,
	}
}

var methods = []string{http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete, http.MethodPatch}

// ReadRequest is the pure part of the path, for an action's Prepare. It reports
// problems to in, and the request is then incomplete. The action sets Timeout.
func (c *Client) ReadRequest(in *engine.Input, shape Shape) *Request {
	r := &Request{Method: http.MethodPost, URL: &url.URL{}, Header: make(http.Header, 6), Endpoint: in.Text("endpoint")}
	if shape.Method != "" {
		r.Method = in.Text(shape.Method)
	}
	if r.Method == http.MethodGet {
		in.ReadsOnly()
	}
	e, err := c.endpointNamed(r.Endpoint)
	in.RejectGiven("endpoint", err)
	address, err := fillAddress(in, shape.Address)
	if err == nil && !in.Rejected("endpoint") {
		err = r.setAddress(address, e)
	}
	if e != nil && placeholder.Origin(address) != "" {
		// Whether a full URL lies under the endpoint depends on its placeholders.
		in.RejectGiven(shape.Address, err, "endpoint", shape.Address)
	} else {
		in.RejectGiven(shape.Address, err, "endpoint")
	}
	if e == nil && err == nil && in.IsCheck() {
		if refusal := c.addresses.forServer().judgeUndialled(r.URL); refusal != nil {
			in.Warn(shape.Address, "serve would refuse this: "+refusal.Error(), "endpoint")
		}
	}
	in.RejectGiven("headers", r.readHeaders(in, shape.HeaderLines))
	if shape.Payload != "" {
		r.readPayload(in, shape)
	}
	if r.Body != "" || shape.ContentTypeAlways || shape.Payload == "" {
		r.setDefault("Content-Type", shape.ContentType)
	}
	r.setDefault("Accept", cmp.Or(shape.Accept, JSONType))
	if r.repeatable() {
		in.Repeatable()
	}
	r.setDefaults()
	in.RejectGiven(cmp.Or(shape.Payload, shape.Address), r.CheckSize(shape.MaxBytes))
	return r
}

// NewRequest is ReadRequest for Go code, with no placeholders. The endpoint's
// name and the body, which is JSON text, may be empty. The caller sets Timeout.
func (c *Client) NewRequest(endpoint, method, address, body string) (*Request, error) {
	r := &Request{Method: method, URL: &url.URL{}, Header: http.Header{}, Endpoint: endpoint, Body: body}
	e, err := c.endpointNamed(endpoint)
	if err == nil {
		err = r.setAddress(address, e)
	}
	if err == nil && !slices.Contains(methods, method) {
		err = fmt.Errorf("the method %q is not one of %s", method, strings.Join(methods, ", "))
	}
	if err == nil && body != "" {
		r.setDefault("Content-Type", JSONType)
		if _, err = engine.ParseJSON(body); err != nil {
			err = fmt.Errorf("the body is not JSON: %w", err)
		}
	}
	r.setDefaults()
	return r, err
}

// endpointNamed returns nil for the empty name.
func (c *Client) endpointNamed(name string) (*endpoint, error) {
	e := c.endpoints[name]
	if e == nil && name != "" {
		return nil, fmt.Errorf("the configuration has no endpoint %q%s",
			name, suggest.HintKey(name, c.endpoints))
	}
	return e, nil
}

func (r *Request) setAddress(address string, e *endpoint) (err error) {
	var target *url.URL
	switch {
	case e != nil && e.unusable != nil:
		return nil // Do reports it, as a fault of the set-up and not of the script
	case e != nil:
		target, err = e.resolve(address)
		r.usesBrackets = e.declared.FormBrackets
		for name, value := range e.declared.Headers {
			r.SetHeader(name, value)
		}
	case address == "":
		err = errors.New("it is required")
	default:
		target, err = ParseAddress(address)
	}
	if err != nil {
		return err
	}
	r.URL = target
	if target.User != nil {
		r.Header.Set("Authorization", basicAuthorization(target.User))
		target.User = nil
	}
	return nil
}

func basicAuthorization(login *url.Userinfo) string {
	password, _ := login.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password))
}

func (r *Request) setDefaults() {
	r.setDefault("Accept", JSONType)
	r.setDefault("Accept-Encoding", "gzip")
	r.setDefault("User-Agent", "callscript")
}

func (r *Request) setDefault(name, value string) {
	if r.Header[name] == nil {
		r.Header[name] = []string{value}
	}
}

// CheckSize refuses a request over limit bytes, or over 1 MB if limit is 0.
func (r *Request) CheckSize(limit int) error {
	limit = cmp.Or(limit, 1<<20)
	size := len(r.URL.Path) + len(r.URL.RawQuery) + len(r.Body)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	if size > limit {
		return fmt.Errorf("the request has %d bytes, over the limit of %s", size, textfile.Size(limit))
	}
	return nil
}
