//go:build unix

package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/actions/restapi"
	"example.com/callscript/builtins"
	"example.com/callscript/engine"
	. "example.com/callscript/internal/test/testkit"
)

const (
	contactsARound = 20_000
	routeCaller    = `return RestApi({ serviceAddress: "{base}/customers/{ani}" }).on({
  Success: ({ resultSet }) => ({ skill: resultSet.tier === "gold" ? "vip" : "support" }),
  Default: () => ({ skill: "support" }),
});`
	routed = `{"skill":"vip"}`
)

// floorJob is the least that Go can do for a contact: one GET and one lookup.
func floorJob(b *testing.B, base string) func() error { return fetchJob(b, base, decideByLookup) }

func fetchJob(b *testing.B, base string, decide func(body []byte) string) func() error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atOnce}}
	b.Cleanup(client.CloseIdleConnections)
	return func() error {
		body, err := get(context.Background(), client, base+"/customers/%2B12025550143")
		if err == nil && decide(body) != routed {
			err = errors.New("the floor read the wrong tier")
		}
		return err
	}
}

func get(ctx context.Context, client *http.Client, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func compile(b *testing.B, limits httpcall.Limits, source string) *engine.Script {
	client, err := httpcall.New(httpcall.Options{Limits: &limits, Network: httpcall.Network{AllowPrivate: true}})
	Must(b, err)
	b.Cleanup(client.Close)
	e, err := engine.New(engine.Config{Actions: []engine.Action{restapi.New(client)}, Builtins: builtins.Standard()})
	Must(b, err)
	script, err := e.Compile(engine.Source{Name: "bench.js", Text: source})
	Must(b, err)
	return script
}

func contactFor(base string) engine.Contact {
	return engine.Contact{Vars: engine.MustJSON(fmt.Sprintf(`{"base":%q,"ani":"+12025550143"}`, base))}
}

// BenchmarkContact measures the library, with Go's default collector settings.
func BenchmarkContact(b *testing.B) {
	base := startUpstream(b)
	floor, script, contact := floorJob(b, base), compile(b, httpcall.DefaultLimits(), routeCaller), contactFor(base)
	run := func() error {
		outcome, err := script.Run(context.Background(), contact)
		if err == nil && outcome.Output.String() != routed {
			err = fmt.Errorf("the script returned %s", outcome.Output)
		}
		return err
	}
	compare(b, func() float64 { return cpuEach(b, contactsARound, floor) }, func() float64 { return cpuEach(b, contactsARound, run) })
}

// BenchmarkEach measures the whole process of run --each, start-up included.
func BenchmarkEach(b *testing.B) {
	base, binary := startUpstream(b), buildBinary(b)
	floor := floorJob(b, base)
	compare(b, func() float64 { return cpuEach(b, contactsARound, floor) }, func() float64 {
		cpu, _ := runEach(b, binary, base, contactsARound)
		return float64(cpu.Microseconds()) / contactsARound
	})
}

// BenchmarkEachMemory compares the peak memory of a batch with one of ten times the rows.
func BenchmarkEachMemory(b *testing.B) {
	base, binary := startUpstream(b), buildBinary(b)
	for b.Loop() {
		_, small := runEach(b, binary, base, contactsARound)
		_, large := runEach(b, binary, base, 10*contactsARound)
		b.ReportMetric(small, "MB-20k-rows")
		b.ReportMetric(large, "MB-200k-rows")
		b.ReportMetric(large/small, "x-memory")
	}
	b.ReportMetric(0, "ns/op")
}

func runEach(b *testing.B, binary, base string, rows int) (cpu time.Duration, peakMB float64) {
	dir := b.TempDir()
	WriteFile(b, filepath.Join(dir, "s.js"), routeCaller)
	Must(b, os.WriteFile(filepath.Join(dir, "rows.jsonl"), bytes.Repeat([]byte(`{"ani":"+12025550143"}`+"\n"), rows), 0o600))
	output, cpu, peakMB := runBinary(b, dir, binary, "run", "s.js", "--each", "rows.jsonl", "--parallel", strconv.Itoa(atOnce), "--var", "base="+base)
	if got := strings.Count(output, routed); got != rows {
		b.Fatalf("%d of %d rows were routed", got, rows)
	}
	return cpu, peakMB
}

// runBinary runs a command to its end. The peak is sampled from /proc, because
// getrusage would report this process's size if that is larger.
func runBinary(b *testing.B, dir, binary string, args ...string) (stdout string, cpu time.Duration, peakMB float64) {
	out, err := os.Create(filepath.Join(dir, "stdout"))
	Must(b, err)
	defer out.Close()
	command := exec.Command(binary, args...)
	var stderr strings.Builder
	command.Dir, command.Stdout, command.Stderr = dir, out, &stderr
	Must(b, command.Start())
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				b.Fatalf("%v\n%s", err, &stderr)
			}
			text, err := os.ReadFile(out.Name())
			Must(b, err)
			return string(text), command.ProcessState.UserTime() + command.ProcessState.SystemTime(), peakMB
		case <-time.After(10 * time.Millisecond):
			peakMB = max(peakMB, peakOf(command.Process.Pid))
		}
	}
}

func peakOf(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes / 1024
}

// BenchmarkWaiting measures the heap and stacks that contacts hold while they
// wait: in a business unit that is full, and apart for its two kinds of contact.
func BenchmarkWaiting(b *testing.B) {
	base := startUpstream(b)
	waiting := func(onTheWire, queued int) float64 {
		limits := httpcall.DefaultLimits()
		limits.MaxConcurrent = onTheWire
		script := compile(b, limits, `return RestApi({ serviceAddress: "{base}/hang", timeOutInMilliSeconds: 90000 }).branch;`)
		return heldEach(b, base, onTheWire+queued, onTheWire, func(ctx context.Context) { _, _ = script.Run(ctx, contactFor(base)) })
	}
	for b.Loop() {
		client := &http.Client{Transport: &http.Transport{}}
		b.ReportMetric(waiting(100, 1000), "full-unit-KB")
		b.ReportMetric(waiting(1, 1000), "queued-KB")
		b.ReportMetric(heldEach(b, base, 1000, 1000, func(ctx context.Context) { _, _ = get(ctx, client, base+"/hang") }), "floor-KB")
		b.ReportMetric(waiting(1000, 0), "on-the-wire-KB")
	}
	b.ReportMetric(0, "ns/op")
}

func heldEach(b *testing.B, base string, count, onTheWire int, wait func(context.Context)) float64 {
	awaitHanging(b, base, 0)
	before := heldBytes()
	ctx, cancel := context.WithCancel(context.Background())
	var all sync.WaitGroup
	for range count {
		all.Go(func() { wait(ctx) })
	}
	awaitHanging(b, base, onTheWire)
	time.Sleep(500 * time.Millisecond) // for the rest to reach the queue
	held := heldBytes() - before
	cancel()
	all.Wait()
	return held / float64(count) / 1024
}

func awaitHanging(b *testing.B, base string, count int) {
	Eventually(b, fmt.Sprint("the upstream holds ", count), func() bool {
		body, _ := get(context.Background(), http.DefaultClient, base+"/hanging")
		return string(body) == strconv.Itoa(count)
	})
}

func heldBytes() float64 {
	for range 3 { // each collection halves an idle stack
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}
