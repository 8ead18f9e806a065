package httpcall

import (
	"context"
	"math"
	"strings"
	"time"
)

// BackgroundPatience is how long a background request waits for a place before it is refused.
const BackgroundPatience = 3 * time.Second

// AwaitSpareTurn waits until an endpoint's perSecond has a turn that no live
// request wants, and takes it. It reserves nothing ahead, so however long a
// backlog is, it holds a live request up by one turn at most. Follow it with Do
// under a Policy that has Background.
func (c *Client) AwaitSpareTurn(ctx context.Context, endpoint string) error {
	if e := c.endpoints[endpoint]; e != nil && e.pace != nil {
		return e.pace.awaitSpareTurn(ctx)
	}
	return nil
}

// BacklogWidth is how many background requests an endpoint should have under
// way or waiting, at most most: half its places, and five seconds of its turns.
func (c *Client) BacklogWidth(endpoint string, most int) int {
	e, share := c.endpoints[endpoint], c.share.Load()
	if e != nil && e.queue != nil {
		most = min(most, share.of(e.placesLimit(), e.declared.MaxConcurrent)/2)
	}
	if e != nil && e.pace != nil {
		most = int(min(float64(most), math.Ceil(5*e.declared.PerSecond/float64(max(share.Of, 1)))))
	}
	return max(most, 1)
}

// Address returns what NewRequest would make the request's URL from again. Under
// an endpoint that leaves out the endpoint's own URL, which may hold a credential.
func (c *Client) Address(request *Request) string {
	e := c.endpoints[request.Endpoint]
	if e == nil || e.unusable != nil {
		return request.URL.String()
	}
	path, base := request.URL.EscapedPath(), e.base.EscapedPath()
	address := ""
	if path != base {
		address = strings.TrimPrefix(path, strings.TrimSuffix(base, "/"))
	}
	query, hasBase := strings.CutPrefix(request.URL.RawQuery+"&", e.base.RawQuery+"&")
	if !hasBase && e.base.RawQuery != "" || strings.HasPrefix(address, "//") || address == "" && path != base {
		return request.URL.String() // it was given as a full URL, which no path leads to
	}
	if query = strings.TrimSuffix(query, "&"); query != "" {
		address += "?" + query
	}
	return address
}

// CheckEndpoint returns the Setting.Err that an endpoint was configured with.
func (c *Client) CheckEndpoint(name string) error {
	if e := c.endpoints[name]; e != nil {
		return e.unusable
	}
	return nil
}
