//go:build unix

package bench

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/callscript/internal/project/config"
	"example.com/callscript/internal/serve/api"
	"example.com/callscript/internal/serve/host"
	"example.com/callscript/internal/serve/twilio"
	"example.com/callscript/internal/store/runs"
	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/trace"
)

func startHost(b *testing.B, script string, configure func(*config.Config)) *host.Host {
	c := config.Default(b.TempDir())
	c.Server.Drain = 0
	configure(c)
	WriteFile(b, filepath.Join(c.Dir, "s.js"), script)
	h, err := host.Start(context.Background(), host.Options{Config: c, LoadConfig: func() (*config.Config, error) { return c, nil }, AdminToken: benchToken, Log: slog.New(slog.DiscardHandler)})
	Must(b, err)
	b.Cleanup(func() { h.Drain(); Must(b, h.Close()) })
	return h
}

// storeOf holds count runs of four scripts, each by another caller; one in 50 has a problem.
func storeOf(b *testing.B, count int) *host.Host {
	h := startHost(b, "", func(*config.Config) {})
	store, first := h.Runs, time.Now().Add(-time.Hour)
	for n := range count {
		t := &trace.Trace{ID: fmt.Sprint(n), StartedAt: first.Add(time.Duration(n) * time.Millisecond), Vars: fmt.Appendf(nil, `{"ani":"+1%010d"}`, n)}
		t.Steps = []trace.Step{{Action: "RestApi", Branch: map[bool]string{true: "Error", false: "Success"}[n%50 == 0]}}
		for line := range 10 {
			t.Steps = append(t.Steps, trace.Step{Action: "Menu", Branch: fmt.Sprint(n % 3), Position: trace.Position{Line: 4*line + n/(line+1)%4}})
		}
		if store.Add(runs.Run{Trace: t, Name: []string{"s", "s1", "s2", "s3"}[n%4], Problem: n%50 == 0}); n%5000 == 4999 {
			Eventually(b, "they are stored", func() bool {
				_, err := store.Get(context.Background(), t.ID)
				return err == nil
			})
		}
	}
	return h
}

// BenchmarkConsole compares pages among 100,000 stored runs with the same among 10,000.
func BenchmarkConsole(b *testing.B) {
	small, large := api.Handler(storeOf(b, 10_000)), api.Handler(storeOf(b, 100_000))
	for name, path := range map[string]string{"overview": "/", "map": "/scripts/s", "run": "/runs/44"} {
		b.Run(name, func(b *testing.B) {
			load := func(handler http.Handler) func() float64 {
				return func() float64 {
					request, reply, started := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder(), time.Now()
					request.Header.Set("Authorization", "Bearer "+benchToken)
					handler.ServeHTTP(reply, request)
					Equal(b, reply.Code, http.StatusOK)
					return float64(time.Since(started).Microseconds())
				}
			}
			compare(b, load(small), load(large))
		})
	}
}

// BenchmarkSearch compares each kind of search among 100,000 stored runs with the same among 10,000.
func BenchmarkSearch(b *testing.B) {
	small, large := storeOf(b, 10_000).Runs, storeOf(b, 100_000).Runs
	for name, filter := range map[string]runs.Filter{
		"newest": {}, "caller": {Var: "+10000000042"}, "branch": {Branch: "Error"}, "problems": {Problems: true},
		"script and branch": {Script: "s2", Branch: "Error"}, "script and caller": {Script: "s2", Var: "ani=+10000000042"},
		"time": {Until: time.Now().Add(-time.Hour + time.Second)},
	} {
		b.Run(name, func(b *testing.B) {
			filter.Limit = 50
			search := func(store *runs.Store) func() float64 {
				return func() float64 {
					started := time.Now()
					page, err := store.Search(context.Background(), filter)
					if Must(b, err); len(page.Runs) == 0 {
						b.Fatal("nothing was found")
					}
					return float64(time.Since(started).Microseconds())
				}
			}
			compare(b, search(small), search(large))
		})
	}
}

// BenchmarkParkedCalls holds Twilio calls at a prompt: as many as keep their runtimes, and then 100,000.
func BenchmarkParkedCalls(b *testing.B) {
	const warm, all, base = 3500, 100_000, "https://ivr.example.com"
	h := startHost(b, `onRelease(() => {}); return Capture({ say: "Enter your account number, then press pound.", maxDigits: 10 }).branch;`, func(c *config.Config) {
		c.Calls.Twilio.AuthToken, c.Calls.Twilio.PublicURL = benchToken, base
	})
	handler := api.Handler(h)
	var calls atomic.Int64
	park := func() error {
		form := url.Values{"CallSid": {fmt.Sprintf("CA%032d", calls.Add(1))}, "From": {"+12025550143"}, "To": {"+12025550100"}}
		request, reply := httptest.NewRequest(http.MethodPost, "/twilio/s", strings.NewReader(form.Encode())), httptest.NewRecorder()
		request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "X-Twilio-Signature": {twilio.Signature(benchToken, base+"/twilio/s", form)}}
		if handler.ServeHTTP(reply, request); !strings.Contains(reply.Body.String(), "<Gather") {
			return fmt.Errorf("got %d %s", reply.Code, reply.Body)
		}
		return nil
	}
	for b.Loop() {
		before, began := heldBytes(), time.Now()
		cpuEach(b, warm, park)
		b.ReportMetric((heldBytes()-before)/warm/1024, "parked-KB")
		cpuEach(b, all-warm, park)
		b.ReportMetric(all/time.Since(began).Seconds(), "calls/s")
		var usage syscall.Rusage
		Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MB")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkReload compares the time until a saved script is served, among 2,000 scripts and among 20.
func BenchmarkReload(b *testing.B) {
	among := func(count int) func() float64 {
		h := startHost(b, routeCaller, func(c *config.Config) {
			for n := range count - 1 {
				WriteFile(b, filepath.Join(c.Dir, fmt.Sprint("s", n, ".js")), "export default function () {"+routeCaller+"}")
			}
		})
		return func() float64 {
			before, started := h.Version(), time.Now()
			WriteFile(b, filepath.Join(before.Config.Dir, "s.js"), fmt.Sprint(routeCaller, "//", started))
			for h.Version() == before {
				time.Sleep(time.Millisecond)
			}
			return float64(time.Since(started).Microseconds())
		}
	}
	compare(b, among(20), among(2000))
}
