package mask_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/callscript/engine"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/terminal"
	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/trace"
)

// call runs a script that has captured keys as pin, against a server that echoes. The
// text is all that the trace shows of values, with no time or id that a secret could occur in.
func call(t testing.TB, keys, vars, source string) (record *trace.Trace, text string) {
	echo := Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Date"], w.Header()["Content-Length"] = nil, nil
		_, _ = fmt.Fprintf(w, `{"path":%q,"a":%q,"id":"A-1737391"}`, r.URL.Path, r.FormValue("a"))
	}))
	u := Open(t, fmt.Sprintf("endpoints: { e: { url: %q } }", echo), nil)
	line := &terminal.Line{Settings: u.Config.Calls.Settings, Keys: terminal.Entries(terminal.Split(keys + "#")), Hear: func(string) {}}
	outcome, _ := line.Run(t.Context(), u.Script(`const pin = Capture({ say: "?" }).digits;`+"\n"+source), engine.Contact{ID: "id", Vars: engine.MustJSON(vars), Trace: true})
	record = outcome.Trace
	shown := []string{string(record.VarsChanged), string(record.Output)}
	for _, step := range record.Steps {
		shown = append(shown, step.Caption, string(step.Inputs), string(step.Outputs), string(step.VarsChanged))
		for _, attempt := range step.Attempts {
			headers, _ := json.Marshal(attempt.Headers)
			shown = append(shown, strings.TrimPrefix(attempt.URL, echo), attempt.Body, string(headers))
		}
	}
	if record.Error != nil {
		shown = append(shown, record.Error.Message, record.Error.Source)
	}
	return record, strings.Join(shown, "\n")
}

func TestWhatAScriptMakesOfASecretIsMasked(t *testing.T) {
	outlets := []string{
		`console.log(V)`, `return V`, `vars.kept = V`, `throw new Error(V)`, `Play({ caption: String(V), say: String(V) })`,
		`RestApi({ endpoint: "e", verb: "POST", parameters: { a: V } })`, `RestApi({ endpoint: "e", headers: { a: String(V) } })`,
		`vars.v = String(V); console.log(RestApi({ endpoint: "e", serviceAddress: "/{v}" }).resultSet.path)`,
	}
	makings := []string{
		`vars.account + pin`, `"PIN" + pin`, `pin + "x"`, `Number("1" + pin)`, `vars.card + "1230" + pin`, `vars.account + "-" + pin`,
		`pin.split("")`, `[...pin].map(Number)`, `({ a: pin.slice(0, 1), b: pin.slice(1) })`, `[...pin].join(" and ")`, `JSON.stringify([...pin])`,
		`[...pin].map((d) => "digits/" + d + ".wav")`, `vars.card.slice(0, 15)`,
		`[...pin].map((d) => d + ",")`, `[...pin].map((d) => "k" + d)`, `pin.match(/..?/g).map((pair) => "then " + pair)`,
		`[...pin].map((d) => d + ".mp3")`, `[...pin].flatMap((d) => ["digits/" + d, '<break time="300ms"/>'])`,
		`[...pin].flatMap((d) => [d + ".wav", "silence/" + d.length])`,
	}
	for _, pin := range []string{"869", "8694", "869487"} {
		for _, outlet := range outlets {
			for _, made := range makings {
				_, text := call(t, pin, `{"account":"55501234","card":"4111111111111111"}`, strings.ReplaceAll(outlet, "V", "("+made+")"))
				digits := strings.Map(func(r rune) rune { return map[bool]rune{true: r, false: -1}[r >= '6' && r <= '9'] }, text)
				if strings.Contains(digits, "869") || strings.Contains(text, "41111111") {
					t.Errorf("%s of %s shows in\n%s", made, pin, text)
				}
			}
		}
	}
	_, text := call(t, "8694", "{}", `for (const say of pin) Play({ say, language: "en" });`)
	Equal(t, strings.Count(text, `{"say":"[secret 1]","language":"en"}`), 4)
	_, text = call(t, "0869", "{}", `for (const d of pin) console.log("key " + d); console.log(+pin); const o = { a: "0869" }; o["a"] = pin; return o;`)
	Equal(t, strings.Count(text, `"key [secret 1]"`), 4)
	Lacks(t, text, "869")

	_, text = call(t, "8694", `{"password":"a7bc9d"}`, `return [vars.password.match(/.../g), vars.password.match(/../g)];`)
	Lacks(t, text, "a7", "7b", "c9", "9d")

	masker := mask.New(mask.Settings{})
	masker.LearnSecret("8694")
	Equal(t, masker.Text("PIN8694 ok, order A8694"), "PIN[secret 1] ok, order A8694")
}

func TestWhatCannotHaveComeFromASecretIsNotMasked(t *testing.T) {
	for _, c := range []struct{ pin, source, shown string }{
		{"2500", `RestApi({ endpoint: "e", timeOutInMilliSeconds: 2500 })`, `"timeOutInMilliSeconds":2500`},
		{"2500", `RestApi({ endpoint: "e", verb: "POST", parameters: { sum: vars.amount, cvv: pin } })`, `sum=2500&cvv=[secret 1]`},
		{"2500", `console.log(2500, pin, Number(pin), vars.amount)`, `[2500,"[secret 1]","[secret 1]","2500"]`},
		{"2500", `if (pin < 2500 + 1) throw 1`, `pin < 2500 + 1`},
		{"2", `Play({ say: "Press 2 for " + vars.account + ", not " + pin })`, `Press 2 for 55501234, not [secret 1]`},
		{"123", `Play({ say: "Press 1, 2, 3." })`, `Press 1, 2, 3.`},
		{"1017", `console.log("Wait 10 min", "Queue 17 now")`, `["Wait 10 min","Queue 17 now"]`},
		{"1234", `console.log([1, 2, 3, 4].map((key) => "Press " + key + " for " + "abcd"[key - 1]).join(". "))`, `Press 1 for a. Press 2 for b`},
		{"041017", `console.log("2027-01-" + "04T10" + ":17")`, `2027-01-04T10:17`},
		{"2345", `return [1, 2, 3, 4, 5].map((count) => ({ count, state: "abcdef"[count] }))`, `{"count":3,"state":"d"}`},
		{"1234", `for (let i = 1; i <= 4; i++) Play({ say: "Message " + i + " of 4" })`, `Message 2 of 4`},
		{"4444", `for (let i = 1; i <= 4; i++) Play({ say: "Message " + i + " of 4" })`, `Message 2 of 4`},
		{"123", `return ["a", "b", "c"].map((name, i) => ({ key: i + 1, name, wait: 30 * i + 15 }))`, `{"key":2,`},
		{"123", `console.log([1, 2, 3].map((i) => "Payment " + i + ": $25.00").join("; "))`, `Payment 2: $25.00`},
		{"496", `console.log([4, 9, 6].map((day) => day + "/7/2027").join(", "))`, `9/7/2027`},
		{"793", `console.log([[7, 9], [3, 4]].join("\n"))`, `7,9\n3,4`},
		{"1234", `return [1, 2, 3, 4].map((key) => key + 0)`, `[1,2,3,4]`},
		{"312", `console.log("number " + (1 + 2) + " of " + (6 + 6))`, `number 3 of 12`},
		{"123", `return [pin.replace(/\D/g, "").length, pin.match(/^\d+$/).length, ...[1, 2, 3].map((i) => "No. " + i)]`, `"No. 2"`},
		{"200", `return { status: RestApi({ endpoint: "e" }).statusCode }`, "{\"status\":200}\n"},
		{"200", `RestApi({ endpoint: "e" })`, `"statusCode":200`},
		{"1234", `console.log(vars.account + pin)`, `55501234[secret 1]`},
		{"501234", `RestApi({ endpoint: "e", serviceAddress: "/{account}" })`, `/55501234`},
		{"7391", `console.log("Order " + RestApi({ endpoint: "e" }).resultSet.id)`, `Order A-1737391`},
	} {
		record, text := call(t, c.pin, `{"account":"55501234","amount":"2500"}`, c.source)
		Contains(t, text, c.shown, `"digits":"[secret 1]"`)
		Contains(t, string(record.Vars), `"account":"55501234","amount":"2500"`)
	}
}

func TestAValueThatIsASecretItselfIsMasked(t *testing.T) {
	for _, source := range []string{
		`RestApi({ endpoint: "e", verb: "POST", parameters: { pin: vars.code } }); console.log(vars.code)`,
		`const otp = "8694"; vars.otp = otp; console.log(otp, "8694")`,
		`RestApi({ endpoint: "e", verb: "POST", parameters: "pin=8694&a=1" })`,
	} {
		record, text := call(t, "0", `{"code":"8694"}`, source)
		Lacks(t, text+string(record.Vars), "8694")
	}
}

func TestASecretIsFoundWhateverItIsJoinedTo(t *testing.T) {
	Property(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[6-9]{1,8}`).Draw(t, "secret")
		around := rapid.StringMatching(`[a-z0-5 %=.-]{0,6}`)
		masker := mask.New(mask.Settings{})
		masker.LearnSecret(secret)
		if got := masker.ScriptText(around.Draw(t, "before") + secret + around.Draw(t, "after")); strings.Contains(got, secret) {
			t.Fatal(got)
		}
	})
}

// A mask in a mask would show that the secret is the number of the first, or that repeated.
func TestTheMaskOfAPieceIsNotMaskedAgain(t *testing.T) {
	for _, source := range []string{
		`console.log([...pin])`, `for (const digit of pin) Play({ say: digit });`, `console.log([...pin].map((d) => d + ".wav"))`,
		`vars.password = "secret"; return [...pin];`,
	} {
		_, text := call(t, "1111", `{}`, source)
		if rest := mask.Pattern.ReplaceAllString(text, ""); strings.Contains(rest, "[secret") || strings.Contains(rest, "[ ") || !strings.Contains(text, "[secret 1]") {
			t.Errorf("%s gives\n%s", source, text)
		}
	}
}

func TestWhatANameSaysOfACard(t *testing.T) {
	record, _ := call(t, "0", `{"cardNumber":"5555 5555 5555 4445","orderNumber":"5555555555554446","cardCode":"868",`+
		`"cvvResult":"M","cvc_check":"pass","pinSet":"Y","id":"2f416557-4472-434d-938b-ccc7f2025918"}`,
		`return [vars.cardNumber.replaceAll(" ", ""), "Yes, Mary: " + vars.cvc_check];`)
	Contains(t, mask.Pattern.ReplaceAllString(string(record.Vars), "*"), `"cardNumber":"*","orderNumber":"5555555555554446","cardCode":"*",`+
		`"cvvResult":"M","cvc_check":"pass","pinSet":"*","id":"2f416557-4472-434d-938b-ccc7f2025918"}`)
	Equal(t, string(record.Output), `["[card 1 …4445]","Yes, Mary: pass"]`)

	const plain = `"CardCode":"C20000","cscRegion":"west","loyaltyCardNumber":"6000000000001234"`
	record, _ = call(t, "7777", `{"cvvResponse":"737",`+plain+`}`, `return vars.cvvResponse;`)
	Contains(t, string(record.Vars), plain, `"cvvResponse":"[secret 1]"`)
}

// A delivery's text is masked so, before the run has a trace.
func TestWhatCameBeforeASecretCannotHoldIt(t *testing.T) {
	masker := mask.New(mask.Settings{})
	masker.LearnRun(&mask.Authored{}, &mask.Splits{}, "{}")
	masker.LearnResult([]string{`{"account":"70012345"}`}, nil)
	masker.LearnResult([]string{`"123"`}, []string{"123"})
	masker.LearnResult([]string{`{"echo":"5550123"}`}, nil)
	Equal(t, masker.ScriptText(`{"account":"70012345","login":"5550123"}`), `{"account":"70012345","login":"5550[secret 1]"}`)
}
