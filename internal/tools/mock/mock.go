// Package mock answers requests from canned replies, in place of the network.
//
// Load returns a Transport for httpcall.Options, and a Recorder writes the files that it reads.
package mock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/text/textfile"
	"example.com/callscript/internal/text/yamlfile"
)

// Transport is an http.RoundTripper that sends nothing. It is safe for concurrent use.
type Transport struct {
	name  string
	rules []*rule
}

type rule struct {
	method  string
	pattern Pattern
	match   Match
	replies []reply
	used    atomic.Int64
}

type reply struct {
	status       int
	header       http.Header
	body         string
	delay        time.Duration
	drop, refuse bool
	madeUpToken  bool
}

// Load reads mock files, whose rules count in that order.
func Load(paths ...string) (*Transport, error) {
	all := &Transport{name: strings.Join(paths, " or ")}
	for _, path := range paths {
		file, err := yamlfile.Read(path)
		if err != nil {
			return nil, err
		}
		all.rules = append(all.rules, Read(path, filepath.Dir(path), file.Root).rules...)
		if err := file.Err(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Read reads a list of rules, which errors call name, from a file in dir. Faults go to the node's file.
func Read(name, dir string, list *yamlfile.Node) *Transport {
	t := &Transport{name: name}
	for _, item := range list.Items() {
		r := &rule{}
		item.Read(yamlfile.Fields{
			"method": yamlfile.Into(&r.method, ReadMethod),
			"match":  r.match.Read,
			"url":    func(n *yamlfile.Node) { r.pattern = NewPattern(n.Text()) },
			"reply":  func(n *yamlfile.Node) { r.replies = append(r.replies, readReply(n, dir)) },
			"replies": func(n *yamlfile.Node) {
				for _, item := range n.Items() {
					r.replies = append(r.replies, readReply(item, dir))
				}
			},
		})
		if r.pattern.text == "" || len(r.replies) == 0 {
			item.Fault("a rule needs a url, and a reply or replies")
		}
		t.rules = append(t.rules, r)
	}
	return t
}

// Then returns a transport with t's rules and then other's, whose sequences all start afresh.
func (t *Transport) Then(other *Transport) *Transport {
	joined := &Transport{name: t.name}
	for _, r := range slices.Concat(t.rules, other.rules) {
		joined.rules = append(joined.rules, &rule{method: r.method, pattern: r.pattern, match: r.match, replies: r.replies})
	}
	return joined
}

const maxBodyFileBytes = 64 << 20

func readReply(n *yamlfile.Node, dir string) reply {
	r := reply{status: http.StatusOK, header: http.Header{}}
	contentType, bodies := "", 0
	n.Read(yamlfile.Fields{
		"status": yamlfile.Int(&r.status, 200, 599),
		"headers": func(n *yamlfile.Node) {
			for name, values := range n.Entries() {
				r.header[http.CanonicalHeaderKey(name.Text())] = values.Texts()
			}
		},
		"body": func(n *yamlfile.Node) {
			bodies++
			if n.IsText() {
				r.body = n.Text()
			} else {
				r.body, contentType = n.JSON(), "application/json"
			}
		},
		"bodyFile": func(n *yamlfile.Node) {
			bodies++
			var err error
			r.body, err = textfile.ReadFile(filepath.Join(dir, n.Text()), maxBodyFileBytes)
			n.Check(err)
			contentType = contentTypes[strings.ToLower(filepath.Ext(n.Text()))]
		},
		"madeUpToken": func(n *yamlfile.Node) { r.madeUpToken = n.Bool() },
		"delay":       yamlfile.Duration(&r.delay, 0),
		"drop":        func(n *yamlfile.Node) { r.drop = n.Bool() },
		"refuse":      func(n *yamlfile.Node) { r.refuse = n.Bool() },
	})
	if bodies > 1 {
		n.Fault("give a body or a bodyFile, and not both")
	}
	if contentType != "" && r.header["Content-Type"] == nil {
		r.header.Set("Content-Type", contentType)
	}
	return r
}

// contentTypes are those of body files, which are UTF-8 once read, whatever they declare.
var contentTypes = map[string]string{
	".json": "application/json", ".xml": "text/xml; charset=utf-8", ".html": "text/html; charset=utf-8",
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.Answer(request.Context(), ReadRequest(request))
}

// Answer answers from the first rule that matches, with its next reply; the
// last one repeats. A request that matches nothing ends the run.
func (t *Transport) Answer(ctx context.Context, request Request) (*http.Response, error) {
	nearMiss, allowsLogin := "", false
	for _, r := range t.rules {
		if r.method != "" && r.method != request.Method || !r.pattern.Matches(request.URL) {
			continue
		}
		if misses := r.match.Misses(request); misses != nil {
			nearMiss = cmp.Or(nearMiss, "; the first for that URL wants another "+misses[0].Path)
			continue
		}
		next := r.replies[min(int(r.used.Add(1)), len(r.replies))-1]
		if allowsLogin = next.madeUpToken; allowsLogin {
			break
		}
		return next.answer(ctx)
	}
	err := fmt.Errorf("%w in %s matches %s %s%s", httpcall.ErrNoRule, t.name, request.Method, request.URL, nearMiss)
	if nearMiss != "" && !allowsLogin {
		err = errors.New(err.Error()) // no longer ErrNoRule, so that a login which fails its rule gets no token
	}
	return nil, engine.Abort(err)
}

func (r reply) answer(ctx context.Context) (*http.Response, error) {
	if r.delay > 0 {
		if err := engine.Sleep(ctx, r.delay); err != nil {
			return nil, err
		}
	}
	switch {
	case r.refuse:
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	case r.drop:
		return nil, io.ErrUnexpectedEOF
	}
	length, err := strconv.ParseInt(r.header.Get("Content-Length"), 10, 64)
	if err != nil {
		length = int64(len(r.body))
	}
	return &http.Response{
		StatusCode: r.status, Header: r.header.Clone(),
		Body: io.NopCloser(strings.NewReader(r.body)), ContentLength: length,
	}, nil
}
