package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	. "example.com/callscript/internal/test/testkit"
)

func TestAnOutageIsNamedOnTheFirstScreen(t *testing.T) {
	OnEachDatabase(t, func(t *testing.T, database string) {
		b := openBrowser(t)
		upstream := Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/crm") {
				<-r.Context().Done()
			}
			Reply(map[bool]int{true: 200, false: 503}[r.URL.Path == "/fine"], "{}")(w, r)
		}))
		project := files{
			"callscript.yaml": database + "\n" + loopback + strings.ReplaceAll(`endpoints:
  billing: { url: URL/billing }
  crm: { url: URL/crm }
  desk: { url: URL/desk }
restApi: { retries: 0 }
webhook: { tries: 1, reschedules: 0, emailErrorsTo: ops@example.com }`, "URL", upstream),
			"line.js": `for (let i = 0; i < 6; i++) RestApi({ caption: "Hours", serviceAddress: "` + upstream + `/fine", cacheSeconds: 60 }).branch;
RestApi({ caption: "<marquee>Balance</marquee>", endpoint: "billing" }).on({ Success() {}, Throttle() {}, Default() {} });
RestApi({ caption: "Who is it", endpoint: "crm", timeOutInMilliSeconds: 200 }).branch;
Webhook({ caption: "Report", endpoint: "desk", data: {} });`,
			"crash.js": `return vars.account.id;`, "typo.js": "return {",
		}
		replicas := []*served{serve(t, project)}
		if strings.Contains(database, "postgres") {
			replicas = append(replicas, serve(t, project))
		}
		var calls sync.WaitGroup
		for n := range 20 {
			s, vars := replicas[n%len(replicas)], fmt.Sprintf(`{"ani":"+120255501%02d"}`, n)
			calls.Go(func() { s.run("line", vars) })
			calls.Go(func() { s.run("crash", vars) })
		}
		calls.Wait()
		s := replicas[0]
		s.await("/v1/deliveries?state=failed", "deliveries.#", "20")
		s.await("/v1/runs", "runs.#", "40")
		s.await("/v1/upstreams", `[upstreams.#(name=="billing").failures,upstreams.#(name=="crm").failures,upstreams.#(name=="desk").requests]`,
			`[{"503":20},{"timeout":20},20]`)
		Contains(t, s.get("/metrics").body, `callscript_upstream_failures_total{cause="503",endpoint="billing"}`)

		b.do("outage", chromedp.Navigate(s.url+"/login?token="+adminToken))
		firstScreen := b.evaluate(`[...document.querySelectorAll(".notice")].
			filter((e) => e.getBoundingClientRect().bottom < innerHeight).map((e) => e.innerText).join("\n")`)
		Contains(t, firstScreen, "billing: 20 of 20 requests failed with 503 since", "crm: 20 of 20 requests failed with timeout",
			"crash: 20 of 20 runs failed", "TypeError", "Deliveries to desk: 20 failed", "typo: the file was refused")

		listed := b.do("outage-runs", click(`.alerts a[href*="upstream=crm"]`))
		Equal(t, strings.Count(listed, "Who is it: timeout"), 20)
		Equal(t, s.get("/v1/runs?script=line").at("runs.0.failures.#.[step,cause]"), `[[7,"503"],[8,"timeout"]]`)
		Contains(t, b.do("outage-run", click("tbody a")), "Who is it: timeout", "Its delivery is failed", "callscript replay ")
		Equal(t, b.evaluate(`String(document.querySelectorAll(".flow rect.on").length)`), "6")

		b.do("outage-map", chromedp.Navigate(s.url+"/scripts/line"))
		Contains(t, b.evaluate(`document.querySelector(".flow").textContent`),
			"<marquee>Balance</marquee>", "Error (503) · 100% (20)", "not taken: Success,", "Throttle")
		Equal(t, strings.Count(b.do("outage-arrow", click(`.flow a[href*="cause=503"] text`)), "+120255501"), 20)
		Contains(t, b.do("outage-found", chromedp.Navigate(s.url+"/runs?script=line&branch=error&var="+url.QueryEscape("(202) 555-0107"))), "+12025550107")
		Contains(t, b.do("outage-none", chromedp.Navigate(s.url+"/runs?script=line&branch=Sucess")), "No stored run took a branch named Sucess")

		Contains(t, b.do("outage-deliveries", chromedp.Navigate(s.url+"/deliveries?search=202-555-0107")), "desk", "+12025550107", "Retry all 1 ")
		b.do("outage-all-deliveries", chromedp.Navigate(s.url+"/deliveries?search=desk"))
		Contains(t, b.do("outage-retried", click("[value=retry]")), "Due now: 20")
		s.await("/v1/deliveries?state=failed", "deliveries.#(attempts==2)#|#", "20")

		b.do("erase", chromedp.Navigate(s.url+"/erase"))
		Contains(t, b.do("erase-counted", typeIn("[name=who]", "202 555 0107\r")), "Found: stored runs 2, ended deliveries 1")
		Contains(t, b.do("erased", click("[name=confirm]")), "Erased: stored runs 2")
		Equal(t, replicas[len(replicas)-1].get("/v1/runs").at("runs.#"), "38")
	})
}

func TestErasingAPerson(t *testing.T) {
	OnEachDatabase(t, func(t *testing.T, database string) {
		upstream := Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			Reply(map[string]int{"/ok": 200, "/down": 503}[r.URL.Path], "{}")(w, r)
		}))
		s := serve(t, files{
			"callscript.yaml": database + "\n" + fmt.Sprintf("endpoints: { desk: { url: %q } }", upstream),
			"s.js": `vars.found = { accounts: [vars.n] }; PutValue({ key: "last-{ani}", value: 1 });
				PutValue({ key: uuid(), value: vars.found }); CallApi({ endpoint: "desk", url: "/down", body: {} }).branch;
				Webhook({ endpoint: "desk", url: "/ok", data: {}, emailErrorsTo: "ops@example.com" });`,
		})
		for n, ani := range []string{"+12025550143", "+442025550143", "+12025550143"} {
			s.run("s", fmt.Sprintf(`{"ani":%q,"n":"A%d"}`, ani, n))
		}
		s.await("/v1/runs", "runs.#", "3")
		s.await("/v1/deliveries?state=delivered", "deliveries.#", "3")
		const counts = "[runs,deliveries,values,pendingDeliveries,erased]"
		erase := func(body string) reply { return s.send(s.request(adminToken, "POST /v1/erase", body)) }
		Equal(t, erase(`{"var":"ani="}`).status, http.StatusBadRequest)
		Equal(t, erase(`{"var":"accounts=A1"}`).at(counts), `[1,1,1,1,false]`)
		Equal(t, erase(`{"var":"+12025550143"}`).at(counts), `[2,2,1,2,false]`)

		output, _ := command(t, s.dir, []string{"CALLSCRIPT_KEY=" + Key}, "erase", "+1 202 555 0143", "--yes")
		Contains(t, output, "Erased: stored runs 2, ended deliveries 2, stored values 1.\nPending deliveries are kept: 2.")
		s.run("s", `{"ani":"+12025550199"}`) // which the server would add to the block that it had open
		s.await("/v1/runs", "runs.#.caller", `["+12025550199","+442025550143"]`)
		Equal(t, erase(`{"var":"+12025550143","confirm":true}`).at(counts), `[0,0,0,2,true]`)
	})
}

func TestASessionEndsOnEveryReplica(t *testing.T) {
	OnEachDatabase(t, func(t *testing.T, database string) {
		first := serve(t, files{"callscript.yaml": database})
		second := serveDir(t, first.dir)
		send := func(s *served, route, body, cookie string) reply {
			s.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
			request := s.request("", route, body)
			request.Host = "console.example.com"
			request.Header = http.Header{"Cookie": {cookie}, "Content-Type": {"application/x-www-form-urlencoded"}}
			return s.send(request)
		}
		signIn := func(next string) (cookie, location string) {
			header := send(first, "POST /login", "token="+adminToken+"&next="+url.QueryEscape(next), "").header
			cookie, _, _ = strings.Cut(header.Get("Set-Cookie"), ";")
			return cookie, header.Get("Location")
		}
		cookie, location := signIn("/runs?problems=1")
		other, elsewhere := signIn("//example.com")
		Equal(t, location+" "+elsewhere, "/runs?problems=1 /")
		Equal(t, send(second, "GET /runs", "", cookie).status, http.StatusOK)
		send(first, "POST /logout", "", cookie)
		Equal(t, send(second, "GET /runs", "", cookie).status, http.StatusUnauthorized)
		Equal(t, send(second, "GET /runs", "", other).status, http.StatusOK)
	})
}

func TestOneSubmissionIsOneRun(t *testing.T) {
	t.Parallel()
	for _, keep := range []string{"problems", "none"} {
		upstream := NewUpstream(t, Reply(http.StatusOK, "{}"))
		s := serve(t, files{
			"callscript.yaml": fmt.Sprintf("traces: { keep: %s }\nendpoints: { bank: { url: %q } }", keep, upstream.URL),
			"pay.js":          `return Menu({ say: "Press 1." }).branch === "1" && RestApi({ endpoint: "bank", verb: "POST" }).branch;`,
		})
		submit := func(once string) {
			request := s.request(adminToken, "POST /scripts/pay", "keys=1&vars=a%3D1&once="+once)
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			Contains(t, s.send(request).body, "Its path", "Success")
		}
		var clicks sync.WaitGroup
		for range 3 {
			clicks.Go(func() { submit("a") })
		}
		clicks.Wait()
		submit("a")
		Equal(t, len(upstream.Seen()), 1)
		submit("b")
		Equal(t, len(upstream.Seen()), 2)
	}
}
