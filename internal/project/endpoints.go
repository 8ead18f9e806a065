package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/trace"
)

// EndpointInfo describes an endpoint to a person. It holds no secret.
type EndpointInfo struct {
	Name      string            `json:"name"`
	URL       string            `json:"url"`
	Auth      string            `json:"auth"`
	Headers   map[string]string `json:"headers"`
	TLS       []string          `json:"tls"`
	Limits    []string          `json:"limits"`
	Scripts   []string          `json:"scripts"`
	Templates []string          `json:"templates"`
	Problem   string            `json:"problem,omitempty"`
}

// Endpoints describes the endpoints by name, with those of scripts that use each.
func (p *Project) Endpoints(scripts []*engine.Script) []EndpointInfo {
	all := []EndpointInfo{}
	for _, name := range slices.Sorted(maps.Keys(p.Config.Endpoints)) {
		info := describe(name, p.Config.Endpoints[name], mask.For(p.Engine))
		for _, saved := range slices.Sorted(maps.Keys(p.Config.Templates)) {
			for property, value := range p.Config.Templates[saved].Value.Members() {
				if strings.EqualFold(property, "endpoint") && value.Text() == name {
					info.Templates = append(info.Templates, saved)
				}
			}
		}
		for _, script := range scripts {
			source := sourceinfo.Of(script)
			usesTemplate := func(saved string) bool { return source.MaySet("template", saved) }
			if source.MaySet("endpoint", name) || slices.ContainsFunc(info.Templates, usesTemplate) {
				info.Scripts = append(info.Scripts, script.Path())
			}
		}
		all = append(all, info)
	}
	return all
}

func describe(name string, setting engine.Setting[httpcall.Endpoint], masker *mask.Masker) EndpointInfo {
	e := setting.Value
	masker.LearnText(e.URL)
	for header, value := range e.Headers {
		masker.LearnJSON(header, jsontext.Quote(value))
	}
	info := EndpointInfo{Name: name, URL: masker.Text(e.URL), Headers: map[string]string{}}
	for header, value := range e.Headers {
		info.Headers[header] = masker.Text(value)
	}
	for header := range e.SecretHeaders {
		info.Headers[header] = "[secret]"
	}
	switch {
	case e.Basic != nil:
		info.Auth = "basic, as " + masker.Text(e.Basic.Username()) + " with [secret]"
	case e.Bearer != "":
		info.Auth = "bearer [secret]"
	case e.OAuth2 != nil:
		masker.LearnText(e.OAuth2.TokenURL)
		info.Auth = masker.Text(fmt.Sprintf("oauth2, as %s with [secret], from %s",
			e.OAuth2.ClientID, e.OAuth2.TokenURL))
	case e.Login != nil:
		masker.LearnText(e.Login.URL)
		info.Auth = masker.Text("a sign-in at " + e.Login.URL)
	case e.AWS != nil:
		info.Auth = fmt.Sprintf("aws, for %s in %s with [secret]", e.AWS.Service, e.AWS.Region)
	}
	if e.TLS != nil && e.TLS.RootCAs != nil {
		info.TLS = append(info.TLS, "private CA")
	}
	if e.TLS != nil && e.TLS.Certificates != nil {
		info.TLS = append(info.TLS, "client certificate")
	}
	if e.MaxConcurrent > 0 {
		info.Limits = append(info.Limits, fmt.Sprintf("%d at once", e.MaxConcurrent))
	}
	if e.PerSecond > 0 {
		info.Limits = append(info.Limits, fmt.Sprintf("%v a second", e.PerSecond))
	}
	if setting.Err != nil {
		info.Problem = setting.Err.Error()
	}
	return info
}

// Probe is one request that tries an endpoint out.
type Probe struct {
	Endpoint, Path string
	Method         string // by default GET, or POST if there is a body
	Body           string // JSON text
}

// ProbeResult is what came of a Probe, masked.
type ProbeResult struct {
	Request    string         `json:"request"`
	Status     int            `json:"status"`
	StatusText string         `json:"statusText"`
	Code       string         `json:"code"` // "" for a 2xx
	Message    string         `json:"message"`
	Body       string         `json:"body"`
	Duration   trace.Duration `json:"durationMs"`
}

// TestEndpoint sends one request, with no retries. Its error means that nothing was sent.
func (p *Project) TestEndpoint(ctx context.Context, probe Probe) (*ProbeResult, error) {
	method := http.MethodGet
	if probe.Body != "" {
		method = http.MethodPost
	}
	method = cmp.Or(strings.ToUpper(probe.Method), method)
	request, err := p.Client.NewRequest(probe.Endpoint, method, probe.Path, probe.Body)
	if err != nil {
		return nil, err
	}
	request.Timeout = 10 * time.Second
	started := time.Now()
	outcome := p.Client.Do(ctx, request, httpcall.Policy{MaxResponseBytes: 1 << 20, Accept: httpcall.AnyBody})
	if outcome.Abort != nil {
		return nil, outcome.Abort
	}
	masker := mask.For(p.Engine)
	masker.LearnSecret(outcome.Secrets...)
	masker.LearnMessage(request.Header, request.URL.String(), request.Body)
	masker.LearnText(outcome.Body)
	return &ProbeResult{
		Request:  request.Method + " " + masker.Text(request.URL.String()),
		Duration: trace.Duration(time.Since(started)),
		Status:   outcome.Status, StatusText: masker.Text(outcome.StatusText), Body: masker.Text(outcome.Body),
		Code: outcome.Code, Message: masker.Text(outcome.Message),
	}, nil
}
