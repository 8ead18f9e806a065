package httpcall

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"
)

// pools holds the connections to the hosts that share one TLS set-up.
//
// A server may close an idle connection just as a request goes out on it, and
// nobody can then tell whether it acted. A request that cannot simply be tried
// again therefore takes its connection from a pool that keeps them for less
// time than any server does.
type pools struct{ lasting, brief *http.Transport }

// newPools makes the pools of a client, or of an endpoint, which the operator
// chose and the address policy therefore exempts.
func newPools(addresses *addressPolicy, secure *tls.Config, exempt bool) *pools {
	newTransport := func(idle time.Duration) *http.Transport {
		return &http.Transport{
			Proxy: http.ProxyURL(addresses.proxy),
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				return dial(ctx, addresses.dialer(address, exempt), network, address)
			},
			TLSClientConfig:        secure.Clone(),
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second},
			DisableCompression:     true, // readBody decompresses, under the cap
			MaxIdleConns:           8192,
			MaxIdleConnsPerHost:    8192,
			IdleConnTimeout:        idle,
			MaxResponseHeaderBytes: 256 << 10,
			ReadBufferSize:         2 << 10,
			WriteBufferSize:        1 << 10,
		}
	}
	return &pools{lasting: newTransport(50 * time.Second), brief: newTransport(time.Second)}
}

func (p *pools) pick(canRetry bool) *http.Transport {
	if canRetry {
		return p.lasting
	}
	return p.brief
}

func (p *pools) closeIdle() {
	p.lasting.CloseIdleConnections()
	p.brief.CloseIdleConnections()
}

type dialDeadlineKey struct{}

// withDialDeadline bounds a dial and its handshake, which net/http lets go on
// after the request has given up.
func withDialDeadline(ctx context.Context, deadline time.Time) context.Context {
	const grace = time.Second // so that the request always sees its own timeout first
	return context.WithValue(ctx, dialDeadlineKey{}, deadline.Add(grace))
}

func dial(ctx context.Context, dialer *net.Dialer, network, address string) (net.Conn, error) {
	dialer.Deadline, _ = ctx.Value(dialDeadlineKey{}).(time.Time)
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(dialer.Deadline) // lifted when a request takes the connection
	return conn, nil
}
