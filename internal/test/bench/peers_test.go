//go:build unix

package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	. "example.com/callscript/internal/test/testkit"
)

const (
	benchToken = "example-token"
	nodeRED    = "node-red@4.1"
)

// peer is a server that does the job in a process of its own.
type peer struct {
	name     string
	contacts int // a round
	pid      int
	job      func() error

	cpu, perSecond, p99 []float64 // by round
}

func startPeer(b *testing.B, name string, contacts int, base string, command func(port string) *exec.Cmd) *peer {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	Must(b, err)
	Must(b, free.Close())
	_, port, _ := net.SplitHostPort(free.Addr().String())
	process := command(port)
	Must(b, process.Start())
	b.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atOnce}}
	p := &peer{name: name, contacts: contacts, pid: process.Process.Pid, job: func() error {
		vars := fmt.Sprintf(`{"base":%q,"ani":"+1%d55501%02d"}`, base, 200+rand.N(800), rand.N(100))
		request, _ := http.NewRequest(http.MethodPost, "http://127.0.0.1:"+port+"/v1/run/route", strings.NewReader(vars))
		request.Header = http.Header{"Authorization": {"Bearer " + benchToken}, "Content-Type": {"application/json"}}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), routed) {
			return fmt.Errorf("%s answered %s", name, body)
		}
		return nil
	}}
	for tries := 0; p.job() != nil && tries < 600; tries++ {
		time.Sleep(100 * time.Millisecond)
	}
	Must(b, p.job())
	cpuEach(b, contacts/2, p.job) // to warm it up
	return p
}

// processorMicros reads a process's user and system time, which Linux counts in hundredths of a second.
func (p *peer) processorMicros(b *testing.B) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
	Must(b, err)
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, _ := strconv.ParseFloat(fields[11], 64)
	system, _ := strconv.ParseFloat(fields[12], 64)
	return (user + system) * 10_000
}

func (p *peer) round(b *testing.B) {
	var mu sync.Mutex
	var waits []time.Duration
	before, started := p.processorMicros(b), time.Now()
	cpuEach(b, p.contacts, func() error {
		sent := time.Now()
		err := p.job()
		mu.Lock()
		defer mu.Unlock()
		waits = append(waits, time.Since(sent))
		return err
	})
	p.perSecond = append(p.perSecond, float64(p.contacts)/time.Since(started).Seconds())
	after := p.processorMicros(b)
	for settled := before; after != settled; after = p.processorMicros(b) { // work in the background counts too
		settled = after
		time.Sleep(200 * time.Millisecond)
	}
	slices.Sort(waits)
	p.cpu, p.p99 = append(p.cpu, (after-before)/float64(p.contacts)), append(p.p99, waits[len(waits)*99/100].Seconds()*1000)
}

func (p *peer) times(other *peer) float64 {
	ratios := make([]float64, len(p.cpu))
	for i := range ratios {
		ratios[i] = p.cpu[i] / other.cpu[i]
	}
	return median(ratios)
}

func startGoPeers(b *testing.B, base string) []*peer {
	binary, peers := buildBinary(b), []*peer{startProxy(b, base)}
	for _, keep := range []string{"problems", "all"} {
		peers = append(peers, startServe(b, "serve, keep: "+keep, binary, b.TempDir(), routeCaller, "traces: { keep: "+keep+" }", base))
	}
	return peers
}

func startServe(b *testing.B, name, binary, dir, script, settings, base string) *peer {
	WriteFile(b, filepath.Join(dir, "route.js"), script)
	WriteFile(b, filepath.Join(dir, "callscript.yaml"), "network: { allow: [127.0.0.1] }\n"+settings)
	return startPeer(b, name, contactsARound, base, func(port string) *exec.Cmd {
		command := exec.Command(binary, "serve", dir, "--listen", "127.0.0.1:"+port)
		command.Env = append(os.Environ(), "CALLSCRIPT_TOKEN="+benchToken)
		return command
	})
}

// ordinaryScript has a secret, three kinds of variable, and some work to do on the reply.
const ordinaryScript = `export default function () {
  const found = RestApi({ caption: "Look up caller", endpoint: "crm", serviceAddress: "/large/{ani}", timeOutInMilliSeconds: 2000 });
  if (found.branch !== "Success") return { skill: "support" };
  const { name, tier, orders } = found.resultSet;
  vars.customer = { name, tier };
  vars.owed = orders.filter((order) => order.state === "open").reduce((sum, order) => sum + order.total, 0);
  vars.greeting = ` + "`Hello, ${name}. You owe ${vars.owed.toFixed(2)} dollars.`" + `;
  return { skill: tier === "gold" && vars.owed < 5000 ? "vip" : "billing" };
}`

// BenchmarkServed compares the default settings with a bare proxy, and reports the disk for a stored run.
func BenchmarkServed(b *testing.B) {
	base, binary := startUpstream(b), buildBinary(b)
	endpoint, untraced := "endpoints: { crm: { url: "+base+", auth: { bearer: example-crm-token } } }\n", "traces: { keep: problems }"
	for name, c := range map[string]struct{ script, settings, path string }{
		"small":              {script: routeCaller},
		"small, problems":    {script: routeCaller, settings: untraced},
		"ordinary":           {ordinaryScript, endpoint, "/large"},
		"ordinary, problems": {ordinaryScript, endpoint + untraced, "/large"},
	} {
		b.Run(name, func(b *testing.B) {
			dir := b.TempDir()
			proxy, server := startProxy(b, base+c.path), startServe(b, name, binary, dir, c.script, c.settings, base)
			compare(b, proxy.cost(b), server.cost(b))
			if file, err := os.Stat(filepath.Join(dir, ".callscript", "traces.db")); err == nil {
				b.ReportMetric(float64(file.Size())/float64(min(contactsARound/2+contactsARound*b.N, 100_000)), "disk-B/run")
			}
		})
	}
}

// BenchmarkBareGoja compares each floor with one that runs the same scripts, and does no more.
func BenchmarkBareGoja(b *testing.B) {
	base := startUpstream(b)
	for name, c := range map[string]struct{ script, path string }{"small": {routeCaller, ""}, "ordinary": {ordinaryScript, "/large"}} {
		b.Run(name, func(b *testing.B) {
			compare(b, startProxy(b, base+c.path).cost(b), startBareGoja(b, base+c.path, c.script).cost(b))
		})
	}
	b.Run("batch", func(b *testing.B) {
		floor, scripted := floorJob(b, base), fetchJob(b, base, decideByScript(routeCaller))
		compare(b, func() float64 { return cpuEach(b, contactsARound, floor) }, func() float64 {
			defer debug.SetGCPercent(debug.SetGCPercent(bareGCPercent))
			return cpuEach(b, contactsARound, scripted)
		})
	})
}

func (p *peer) cost(b *testing.B) func() float64 {
	return func() float64 {
		p.round(b)
		return p.cpu[len(p.cpu)-1]
	}
}

func startNodePeers(b *testing.B, base string) []*peer {
	cache, err := os.UserCacheDir()
	Must(b, err)
	cache = filepath.Join(cache, "callscript-peers")
	if out, err := exec.Command("npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline", "--prefix", cache, nodeRED).CombinedOutput(); err != nil {
		b.Fatalf("this benchmark needs Node.js and npm: %v\n%s", err, out)
	}
	dir := b.TempDir()
	Must(b, os.CopyFS(dir, os.DirFS("testdata/peers")))
	return []*peer{
		startPeer(b, "Node-RED", contactsARound/4, base, func(port string) *exec.Cmd {
			return exec.Command("node", filepath.Join(cache, "node_modules/node-red/red.js"), "--userDir", dir, "--port", port, "--no-telemetry",
				"-D", "uiHost=127.0.0.1", "-D", "httpAdminRoot=false", "flows.json")
		}),
		startPeer(b, "Node.js vm", contactsARound/4, base, func(port string) *exec.Cmd {
			return exec.Command("node", filepath.Join(dir, "vm-server.js"), port)
		}),
	}
}

// BenchmarkPeers has each server take a request, fetch a record, decide and reply. It needs Linux.
func BenchmarkPeers(b *testing.B) {
	base := startUpstream(b)
	peers := append(startGoPeers(b, base), startNodePeers(b, base)...)
	for b.Loop() {
		for _, p := range peers {
			p.round(b)
		}
	}
	b.ReportMetric(0, "ns/op")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nserver\tCPU µs\tx proxy\tx Node-RED\ta second\tp99 ms\tpeak MB")
	for _, p := range peers {
		_, _ = fmt.Fprintf(table, "%s\t%.0f\t%.2f\t%.2f\t%.0f\t%.0f\t%.0f\n", p.name, median(p.cpu), p.times(peers[0]), p.times(peers[3]), median(p.perSecond), median(p.p99), peakOf(p.pid))
	}
	Must(b, table.Flush())
}
