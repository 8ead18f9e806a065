//go:build unix

package bench

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"html"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/project/config"
	"example.com/callscript/internal/serve/api"
	"example.com/callscript/internal/serve/asterisk"
	"example.com/callscript/internal/serve/host"
	"example.com/callscript/internal/serve/twilio"
	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/internal/uuid"
)

// features are scripts whose work is in proportion to n. api answers with a record.
var features = map[string]string{
	"requests": `for (const i of each) RestApi({ endpoint: "api", serviceAddress: "/" + i }).branch;`,
	"parallel": `for (let i = 0; i < n / 10; i++) parallel(...each.slice(0, 10).map(() => [RestApi, { endpoint: "api" }]));`,
	"writes":   `for (const i of each) RestApi({ endpoint: "api", verb: "POST", parameters: { i } }).branch;`,
	"cache":    `for (const i of each) RestApi({ endpoint: "api", cacheSeconds: 60 }).branch;`,
	"webhooks": `for (const i of each) Webhook({ endpoint: "api", data: { i } }).branch;`,
	"values":   `for (const i of each) { PutValue({ key: "k" + i, add: 1 }); GetValue({ key: "k" + i }).branch; }`,
	"variables": `vars.customer = RestApi({ endpoint: "api", serviceAddress: "/large" }).resultSet;
		for (const i of each) { vars["v" + (i % 20)] = i; ApiRequest({ endpoint: "api", extract: { tier: "tier" } }).branch; }`,
	"secrets": `for (const i of each) RestApi({ endpoint: "api", headers: { "X-Token": sha256("" + i) }, parameters: { pin: 7000 + i } }).branch;`,
	"logs":    `for (const i of each) console.log("step", i, { at: Date.now(), id: uuid() });`,
	"a large body": `RestApi({ endpoint: "api", verb: "POST", headers: { "Content-Type": "application/json" },
		parameters: each.flatMap((i) => each.slice(0, 20).map((j) => ({ id: "C-" + i + j, url: "https://example.com/?a=" + j }))) }).branch;`,
	"xml":      `fromxml(asxml({ a: { b: each.flatMap((i) => each.slice(0, 20).map((j) => ({ "@id": j, c: "x" + i }))) } }));`,
	"builtins": `for (const i of each) formatDate(new Date(i), "d MMMM") + formatMoney(i, "USD") + toE164("202 555 0143", "US") + new URL("https://example.com/" + i);`,
	"prompts":  `for (const i of each) Capture({ say: ["You owe", { money: i, currency: "USD" }], maxDigits: 4 }).branch;`,
}

const featureSettings = `network: { allow: [127.0.0.1] }
limits: { scriptTime: 20s, actions: 10000 }
webhook: { emailErrorsTo: ops@example.com }
calls: { asterisk: { speechApp: Festival }, twilio: { authToken: ` + benchToken + `, publicUrl: "https://ivr.example.com" } }
endpoints: { api: { url: %q, auth: { bearer: example-api-token } } }`

// featureRun is one feature at one size, in a project of its own.
type featureRun struct {
	b           *testing.B
	binary, dir string
	keys        string
	host        *host.Host
	handler     http.Handler
}

func newFeatureRun(b *testing.B, binary, base, source string, n int) *featureRun {
	f := &featureRun{b: b, binary: binary, dir: b.TempDir(), keys: strings.Repeat("7391,", n)}
	c, err := config.Load(WriteFile(b, filepath.Join(f.dir, config.FileName), fmt.Sprintf(featureSettings, base)), config.Environment{})
	Must(b, err)
	source = fmt.Sprintf("export default function () { const n = %d, each = Array.from({ length: n }, (_, i) => i);\n%s\nreturn 1; }", n, source)
	f.host = startHost(b, source, func(own *config.Config) { *own = *c })
	f.handler = api.Handler(f.host)
	WriteFile(b, filepath.Join(f.dir, "rows.jsonl"), "{}\n{}\n")
	WriteFile(b, filepath.Join(f.dir, "s.test.yaml"), fmt.Sprintf(`[{ keys: %q, replies: [{ url: "*", reply: { body: %s } }], expect: { output: 1 } }]`, f.keys, record))
	return f
}

func (f *featureRun) command(args ...string) float64 {
	_, cpu, _ := runBinary(f.b, f.dir, f.binary, args...)
	return cpu.Seconds() * 1000
}

func (f *featureRun) here(work func()) float64 {
	before := processorTime(f.b)
	work()
	return (processorTime(f.b) - before).Seconds() * 1000
}

func (f *featureRun) post(path, body string, header http.Header) string {
	request, reply := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header = header
	f.handler.ServeHTTP(reply, request)
	Equal(f.b, reply.Code, http.StatusOK)
	return reply.Body.String()
}

var nextWebhook = regexp.MustCompile(`(?:action="|<Redirect[^>]*>)(?:https://ivr.example.com)?(/[^"<]*)`)

func (f *featureRun) callByTwilio() {
	form := url.Values{"CallSid": {"CA" + uuid.New()}, "From": {"+12025550143"}, "Digits": {"7391"}}
	for next := []string{"", "/twilio/s"}; next != nil; {
		path := html.UnescapeString(next[1])
		next = nextWebhook.FindStringSubmatch(f.post(path, form.Encode(), http.Header{
			"Content-Type":       {"application/x-www-form-urlencoded"},
			"X-Twilio-Signature": {twilio.Signature(benchToken, "https://ivr.example.com"+path, form)},
		}))
	}
}

// callByAGI presses 7 whenever it may.
func (f *featureRun) callByAGI() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(f.b, err)
	defer listener.Close()
	go asterisk.Serve(f.host, listener)
	conn, err := net.Dial("tcp", listener.Addr().String())
	Must(f.b, err)
	defer conn.Close()
	_, _ = fmt.Fprintf(conn, "agi_network_script: s\nagi_uniqueid: %d\nagi_callerid: 2025550143\n\n", time.Now().UnixNano())
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		result := "1"
		if strings.HasPrefix(lines.Text(), "WAIT FOR DIGIT") {
			result = "55"
		} else if strings.HasPrefix(lines.Text(), "EXEC") || strings.HasPrefix(lines.Text(), "GET") || strings.HasPrefix(lines.Text(), "S") && !strings.HasPrefix(lines.Text(), "SET") {
			result = "0"
		}
		_, _ = io.WriteString(conn, "200 result="+result+" endpos=1\n")
	}
}

type way struct {
	name      string
	hasNoLine bool
	cost      func(f *featureRun) float64 // in milliseconds of CPU
}

var ways = []way{
	{"library", true, func(f *featureRun) float64 {
		return f.here(func() {
			_, err := f.host.Version().Scripts["s"].Compiled.Run(context.Background(), engine.Contact{})
			Must(f.b, err)
		})
	}},
	{"run", false, func(f *featureRun) float64 {
		return f.command("run", "s.js", "--keys", f.keys, "--trace-file", "t.json")
	}},
	{"--each", false, func(f *featureRun) float64 {
		return f.command("run", "s.js", "--keys", f.keys, "--each", "rows.jsonl") / 2
	}},
	{"API", true, func(f *featureRun) float64 {
		return f.here(func() { f.post("/v1/run/s", "{}", http.Header{"Authorization": {"Bearer " + benchToken}}) })
	}},
	{"Twilio", false, func(f *featureRun) float64 { return f.here(f.callByTwilio) }},
	{"AGI", false, func(f *featureRun) float64 { return f.here(f.callByAGI) }},
	{"test", false, func(f *featureRun) float64 { return f.command("test") }},
	{"replay", false, func(f *featureRun) float64 { return f.command("replay", "t.json") }},
}

// BenchmarkFeatures times each feature through each way in, at n = 50 and 500. Cost in proportion is at most 10 times.
func BenchmarkFeatures(b *testing.B) {
	binary, base := buildBinary(b), startUpstream(b)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprint(table, "\nms at 500 (times that at 50)")
	for _, w := range ways {
		_, _ = fmt.Fprint(table, "\t", w.name)
	}
	for _, name := range slices.Sorted(maps.Keys(features)) {
		small, large := newFeatureRun(b, binary, base, features[name], 50), newFeatureRun(b, binary, base, features[name], 500)
		_, _ = fmt.Fprint(table, "\n", name)
		for _, w := range ways {
			cell := ""
			if !w.hasNoLine || name != "prompts" {
				best := func(f *featureRun) float64 { return min(w.cost(f), w.cost(f), w.cost(f)) }
				before, after := best(small), best(large)
				cell = fmt.Sprintf("%.0f (%.1f)", after, after/before)
			}
			_, _ = fmt.Fprint(table, "\t", cmp.Or(cell, "-"))
		}
		small.host.Drain()
		large.host.Drain()
	}
	_, _ = fmt.Fprintln(table)
	Must(b, table.Flush())
}
