// Package api is the HTTP face of a host: its API, with the console beside it.
//
// The serve command passes Handler to Serve, which drains the host when its context ends.
package api

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"example.com/callscript/internal/project/access"
	"example.com/callscript/internal/serve/console"
	"example.com/callscript/internal/serve/host"
	"example.com/callscript/internal/serve/twilio"
	"example.com/callscript/internal/yield"
)

// slowClient is how long a client may take to send its request, or to take the reply.
const slowClient = 15 * time.Second

// slowStore is how long a read waits for a database that does not answer.
const slowStore = 10 * time.Second

type server struct{ *host.Host }

// Handler serves the API and the console.
func Handler(h *host.Host) http.Handler {
	s, mux := server{h}, http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc(route.method+" "+route.path, s.guard(route))
		mux.HandleFunc(route.path, s.guard(wrongMethod(route)))
	}
	mux.HandleFunc("/v1/", s.guard(route{needs: anyRole, serve: func(_ server, w http.ResponseWriter, _ *http.Request) {
		problem(w, http.StatusNotFound, "there is no such route; see /openapi.json")
	}}))
	mux.Handle("/twilio/{name...}", twilio.Handler(h)) // signed, in place of a token
	mux.Handle("/", console.Handler(h))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			ctx, cancel := context.WithTimeout(r.Context(), slowStore)
			defer cancel()
			r = r.WithContext(ctx)
		}
		yield.Now() // net/http has just read the request
		mux.ServeHTTP(w, r)
	})
}

func wrongMethod(right route) route {
	return route{needs: anyRole, serve: func(_ server, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", right.method)
		problem(w, http.StatusMethodNotAllowed, "this route takes "+right.method)
	}}
}

func (s server) role(r *http.Request) access.Role {
	keys := s.Version().Keys
	// A browser repeats a login by itself, so one counts only where another site has not sent the request.
	if user, password, ok := r.BasicAuth(); ok && isRun(r) && sameOrigin.Check(r) == nil {
		return keys.OfLogin(user, password)
	}
	return keys.OfHeader(r.Header.Get("Authorization"))
}

var sameOrigin http.CrossOriginProtection

func isRun(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/v1/run/") }

func (s server) guard(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch role := s.role(r); {
		case route.needs == noToken, route.needs == anyRole && role != "", role.May(route.needs):
			route.serve(s, w, r)
		case role == "":
			w.Header().Set("WWW-Authenticate", "Bearer")
			if isRun(r) { // some clients log in only when asked
				w.Header().Add("WWW-Authenticate", `Basic realm="callscript"`)
			}
			problem(w, http.StatusUnauthorized, "send a valid token as Authorization: Bearer")
		default:
			problem(w, http.StatusForbidden, "this needs the role "+string(route.needs))
		}
	}
}

// problemDetails is RFC 9457, with the id of a failed run.
type problemDetails struct {
	Title  string          `json:"title"`
	Status int             `json:"status"`
	Detail string          `json:"detail"`
	ID     string          `json:"id,omitempty"`
	Trace  json.RawMessage `json:"trace,omitempty"`
}

func problem(w http.ResponseWriter, status int, detail string) {
	problemDetails{Status: status, Detail: detail}.write(w)
}

func (p problemDetails) write(w http.ResponseWriter) {
	p.Title = http.StatusText(p.Status)
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // the client has gone
}

// Serve serves until ctx ends, then drains the host. The listener stays open
// meanwhile, so that calls can go on and probes see that it is not ready.
func Serve(ctx context.Context, h *host.Host, handler http.Handler, listener net.Listener) error {
	s := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: slowClient,
		WriteTimeout: 2 * slowClient, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(h.Log.Handler(), slog.LevelDebug),
	}
	serve := s.Serve
	if h.Version().Config.Server.Certificate != nil {
		s.TLSConfig = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return h.Version().Config.Server.Certificate, nil
		}}
		serve = func(listener net.Listener) error { return s.ServeTLS(listener, "", "") }
	}
	ended := make(chan error, 1)
	go func() { ended <- serve(listener) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	h.Drain()
	closing, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if s.Shutdown(closing) != nil {
		err = errors.Join(err, s.Close())
	}
	return err
}
