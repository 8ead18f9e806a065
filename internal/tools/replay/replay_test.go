package replay_test

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/internal/tools/replay"
	"example.com/callscript/internal/tools/scripttest"
	"example.com/callscript/trace"
)

const lookUp = `const reply = RestApi({ caption: "Look up", serviceAddress: "https://crm.example.com/{id}" }).resultSet;`

// record runs source, and returns its trace as it would be read from a file.
func record(t *testing.T, source string) (*Unit, *trace.Trace) {
	u := Open(t, "", Mock(t, `[{ url: "*", reply: { body: { tier: gold, token: example-token, password: exämple-pässwörd,
		pin: "20260042", cvv: 123, card: "378282246310005", ssn: 900-12-3456 } } }]`))
	u.Vars = `{"id":"7"}`
	var stored trace.Trace
	Must(t, json.Unmarshal([]byte(TraceJSON(t, u.Run(source).Trace)), &stored))
	return u, &stored
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		recorded, replayed string
		verdict            replay.Verdict
		where              string
	}{
		"time and chance":    {recorded: lookUp + `return [reply.tier, Date.now(), Math.random(), uuid()];`},
		"a secret passed on": {recorded: lookUp + `return reply.token;`},
		"a secret's length":  {recorded: lookUp + `return reply.token.length;`},
		"a secret's letters": {
			recorded: lookUp + `return reply.token.startsWith("ex");`, verdict: replay.Inconclusive, where: "the end",
		},
		"digits and a card": {recorded: lookUp + `return [/^\d{8}$/.test(reply.pin), reply.pin.slice(-2), typeof reply.cvv,
			/^3[47]\d{13}$/.test(reply.card) && "ending " + reply.card.slice(-4), sha256(reply.pin), /^\d{3}-\d\d-/.test(reply.ssn)];`},
		"a number that a stand-in has too": {recorded: lookUp + `return [+reply.pin.slice(4), reply.pin.slice(0, 2), reply.pin.slice(2, 4), 3 * 4];`},
		"a number chosen by a PIN": {
			recorded: lookUp + `return reply.pin === "20260042" ? "+12025550100" : "+12025550199";`,
			verdict:  replay.Inconclusive, where: "the end",
		},
		"another value under a secret name": {
			`return { token: "one-" + vars.id };`, `return { token: "two-" + vars.id };`, replay.Differs, "the end",
		},
		"changes that the trace had no room for": {recorded: `vars.list = [];
			for (let i = 0; i < 100; i++) {` + lookUp + `vars.list.push("x".repeat(1000) + reply.password); }`},
		"a variable that stays": {`delete vars.id;`, `1;`, replay.Differs, "the end"},
		"a change beside a digest": {
			lookUp + `return [sha256(reply.pin), "a"];`, lookUp + `return [sha256(reply.pin), "b"];`, replay.Differs, "the end",
		},
		"a longer PIN": {
			lookUp + `return reply.pin.length >= 8;`, lookUp + `return reply.pin.length >= 9;`, replay.Differs, "the end",
		},
		"one secret for another": {
			lookUp + `return reply.pin;`, lookUp + `return reply.ssn;`, replay.Differs, "the end",
		},
		"another output": {lookUp + `return reply.tier;`, lookUp + `return 1;`, replay.Differs, "the end"},
		"another request": {
			lookUp, `RestApi({ caption: "Look up", serviceAddress: "https://crm.example.com/" });`,
			replay.Differs, "step 1, Look up (s.js:1)",
		},
		"one more action": {lookUp, lookUp + "\nWait({ seconds: 1 });", replay.Differs, "step 2, Wait (s.js:2)"},
	} {
		t.Run(name, func(t *testing.T) {
			u, recorded := record(t, c.recorded)
			script := u.Script(c.recorded)
			if c.replayed != "" {
				script = u.Script(c.replayed)
			}
			report := replay.Run(t.Context(), recorded, script, u.Script(c.recorded))
			Equal(t, report.Verdict, c.verdict)
			Equal(t, report.Change != nil, c.where != "")
			if report.Change != nil {
				Equal(t, report.Change.Where(), c.where)
			}
			Lacks(t, TraceJSON(t, recorded), "20260042", "378282246310005", "900-12", "example-token")
		})
	}
}

func TestASavedCasePassesUntilTheScriptChanges(t *testing.T) {
	const source = lookUp + `return [reply.tier, reply.pin, reply.cvv, reply.pin.length, Date.now(), uuid()];`
	u, recorded := record(t, source)
	report := replay.Run(t.Context(), recorded, u.Script(source), nil)
	file, err := report.SaveTest(recorded, filepath.Join(t.TempDir(), "s.js"), time.UTC)
	Must(t, err)
	cases, err := scripttest.Load(file, time.UTC)
	Must(t, err)
	Equal(t, cases[0].Run(t.Context(), u.Project, u.Script(source)).Problems, nil)
	Contains(t, cases[0].Run(t.Context(), u.Project, u.Script(lookUp+"return 1;")).Problems[0], "output")
}
