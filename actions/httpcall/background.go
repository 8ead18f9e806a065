package httpcall

import (
	"context"
	"math"
	"strings"
	"time"
)

// AwaitSpareTurn waits until an endpoint's perSecond has a turn that no live
// request wants, and takes it. It reserves nothing ahead, so however long a
// backlog is, it holds a live request up by one turn at most. Follow it with Do
// under a Policy that has HadTurn.
func (c *Client) AwaitSpareTurn(ctx context.Context, endpoint string) error {
	e := c.endpoints[endpoint]
	if e == nil || e.schedule == nil {
		return nil
	}
	if err := e.backlog.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.backlog.Release(1)
	for !e.schedule.Allow() {
		seconds := (1 - e.schedule.Tokens()) / float64(e.schedule.Limit())
		select {
		case <-time.After(time.Duration(seconds*float64(time.Second)) + 1):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// BacklogWidth is how many background requests an endpoint should have under
// way or waiting, at most most: half its places, and five seconds of its turns.
func (c *Client) BacklogWidth(endpoint string, most int) int {
	e := c.endpoints[endpoint]
	if e != nil && e.queue != nil {
		most = min(most, c.share.Load().of(e.declared.MaxConcurrent)/2)
	}
	if e != nil && e.schedule != nil {
		most = int(min(float64(most), math.Ceil(5*float64(e.schedule.Limit()))))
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
