package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "example.com/callscript/internal/testkit"
)

// One run spreads secrets wherever a script can, and every outlet is then read.
func TestNoSecretLeaves(t *testing.T) {
	t.Parallel()
	const parent = "0af7651916cd43dd8448eb211c80319c"
	secrets := []string{"example-crm-secret", "example-named-secret", "example-password", "4111111111111111", adminToken, viewToken, runToken}
	upstream := NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		Reply(http.StatusBadRequest, fmt.Sprintf(`{"echo":%q}`, r.Header.Get("Authorization")+" "+r.RequestURI))(w, r)
	})
	var spans syncBuffer
	collector := Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&spans, r.Body) }))
	s := serve(t, files{
		"callscript.yaml": roles + fmt.Sprintf("secrets: { key: example-named-secret }\nendpoints: { crm: { url: %q, auth: { bearer: example-crm-secret } } }", upstream.URL),
		"s.js": `const found = RestApi({ caption: "Look up", endpoint: "crm", serviceAddress: "/" + vars.card + "/" + secret("key") });
			RestApi({ caption: "Using " + secret("key"), endpoint: "crm", serviceAddress: "/" }).branch;
			console.log(found.branch, found.resultSet, vars.password); // example-named-secret
			throw new Error("refused: " + found.resultSet.echo + " " + vars.password);`,
	}, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector)

	request := s.request(adminToken, "POST /v1/run/s?trace=1", `{"password":"example-password","card":"4111111111111111"}`)
	request.Header.Set("Traceparent", "00-"+parent+"-b7ad6b7169203331-01")
	got := s.send(request)
	Contains(t, got.at("detail"), "refused: Bearer [secret")
	Contains(t, upstream.Seen()[0].Header.Get("Traceparent"), "00-"+parent+"-")
	Contains(t, upstream.Seen()[0].Target, "/4111111111111111/example-named-secret")
	Lacks(t, got.body, secrets...)

	id := got.at("id")
	s.await("/v1/runs", "runs.0.id", id)
	for path := range strings.FieldsSeq("/v1/runs /v1/runs/ID /v1/scripts /v1/endpoints /v1/limits /metrics / /runs /runs/ID /runs/ID/trace.json /scripts /scripts/s /endpoints") {
		page := s.get(strings.Replace(path, "ID", id, 1))
		Equal(t, page.status, http.StatusOK)
		Lacks(t, page.body, secrets...)
	}
	Contains(t, s.get("/metrics").body, `callscript_branches_total{action="RestApi",branch="Error",caption="Look up",script="s"} 1`, `callscript_runs_total{outcome="failed",script="s"} 1`)
	s.terminate()
	Must(t, s.wait())
	for outlet, mark := range map[string]string{s.log.String(): "a run failed", s.stored(): id, spans.String(): "Look up"} {
		Contains(t, outlet, mark)
		Lacks(t, outlet, secrets...)
	}
}
