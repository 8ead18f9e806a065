package mask_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/callscript/internal/mask"
	. "example.com/callscript/internal/test/testkit"
)

const numbered = `.forEach((d, i) => Play({ say: "Digit " + (i + 1) + " is " + d }));`

func TestEachWayToSplitAPINIsSeen(t *testing.T) {
	const each = `[0, 1, 2, 3].map((i) => `
	for _, pieces := range []string{
		`pin.split("")`, `[...pin]`, `Array.from(pin)`, `[...new Set(pin)]`, `(([a, b, c, d]) => [a, b, c, d])(pin)`,
		`pin.match(/./g)`, `[...pin.matchAll(/./g)].map(String)`, `/(.)(.)(.)(.)/.exec(pin).slice(1)`,
		`Object.values(pin)`, `[].slice.call(pin)`, `pin.replace(/./g, "$&x").split("x", 4)`,
		`({ pin })?.pin.split("")`, `[pin[0], pin[1], pin[2], pin[3]]`, `("x" + pin).split("").slice(1)`,
		each + `pin[i])`, each + `pin?.[i])`, each + `({ pin })?.pin?.[i])`, each + `pin.at(i))`, each + `pin.charAt(i))`,
		each + `pin.slice(i, i + 1))`, each + `pin.substring(i, i + 1))`, each + `pin.substr(i, 1))`,
		`[...("55" + pin)].slice(2)`, each + `Math.floor(pin / 10 ** (3 - i)) % 10)`,
		each + `pin.charCodeAt(i) - 48)`, each + `pin["char" + "At"](i))`,
	} {
		_, text := call(t, "8697", "{}", "("+pieces+")"+numbered)
		if strings.Count(text, "Digit [secret 1] is [secret 1]") != 4 {
			t.Errorf("%s gives\n%s", pieces, text)
		}
	}
}

// If two PINs give the same trace, it tells nothing of either.
func TestTheTraceOfASplitPINIsTheSameForEveryPIN(t *testing.T) {
	for _, source := range []string{
		`[...pin]` + numbered,
		`for (const d of pin) Play({ say: d.padStart(2, "0") + ".wav" });`,
		`const files = ["0.wav", "1.wav", "2.wav", "3.wav", "4.wav", "5.wav", "6.wav", "7.wav", "8.wav", "9.wav"]; for (const d of pin) Play({ say: files[d] });`,
		`for (const d of pin.slice(0, 3)) Play({ say: d }); throw new Error("cut short");`,
		`Play({ say: [...pin].map((d, i) => "Digit " + (i + 1) + " of 4 is " + d).join(". ") });`,
		`for (const d of pin) Play({ say: "prompt100" + d });`,
		`return [...pin].map((d, i) => ({ id: "key-" + (100 + i), at: i, d: Number(d) }));`,
		`return [...pin].flatMap((d, i) => [i + 1, d]);`,
		`return [...pin].flatMap((d, i) => [i + 1, d]).join(" ");`,
		`vars.v = [...pin].map((d, i) => i + "-" + d).join("/"); Play({ say: "a" }); RestApi({ endpoint: "e", serviceAddress: "/{v}" });`,
		`vars.keys = [...pin].map((d, i) => i + "=" + d);`,
		`throw new Error([...pin].map((d, i) => i + "=" + d).join());`,
		`const a = [...pin].map((d, i) => i + " é " + d).join(); RestApi({ endpoint: "e", verb: "POST", parameters: { a }, headers: { b: a.replaceAll("é", "e") } });`,
		`[...pin].forEach((d, i) => RestApi({ endpoint: "e", serviceAddress: "/" + i + "/" + d }));`,
	} {
		_, want := call(t, "8697", "{}", source)
		for _, pin := range []string{"1234", "1111", "4040", "1121", "2233", "0310"} {
			if _, text := call(t, pin, "{}", source); text != want {
				t.Errorf("%s with %s gives\n%s\nand with 8697\n%s", source, pin, text, want)
			}
		}
	}
}

func TestPiecesAreMaskedThoughNoSplitWasSeen(t *testing.T) {
	for _, source := range []string{
		`const d = [8, 6, 9, 7].map((n) => n + 0); vars.otp = d.join(""); console.log("code " + d.join(" ")); d` + numbered,
		`for (const unit of [1e3, 1e2, 1e1, 1]) Play({ say: "digits/" + Math.floor(pin / unit) % 10 });`,
		`const high = Math.floor(pin / 100); return [high, pin - high * 100];`,
		`return Object.assign([], pin).join(", ");`,
		`console.log(pin.match(/../g).map((pair) => pair + ".mp3").join(", "));`,
		`return [...vars.ssn.replace(/\D/g, "")].map((d, i) => i % 2 + ": " + d);`,
	} {
		keys := map[bool]string{true: "1", false: "8697"}[strings.Contains(source, "otp")]
		_, text := call(t, keys, `{"ssn":"888-66-9977"}`, source)
		Lacks(t, text, "8", "6", "9", "7")
	}
}

func TestASplitExpiryLeavesOtherNumbers(t *testing.T) {
	_, text := call(t, "1228", "{}", `RestApi({ endpoint: "e", serviceAddress: "/" + 2 * 1 + "/" + 5 * 5, parameters: { a: pin.slice(0, 2), year: pin.slice(2) } });
		console.log("pay " + (12.28).toFixed(2) + " by 2027-" + 12 + "-" + 28 + " in " + 3 * 1 + " parts");`)
	Contains(t, text, `/2/25?a=[secret 1]&year=[secret 1]`, `{"path":"/2/25","a":"[secret 1]"`, "pay 12.28 by 2027-12-28 in 3 parts")
}

func TestAReplyKeepsItsDigitsUnlessItEchoes(t *testing.T) {
	for _, c := range []struct{ pin, source string }{
		{"8697", `RestApi({ endpoint: "e", serviceAddress: "/tier/5", verb: "POST", parameters: { b: [...pin] } })`},
		{"8697", `[...pin]` + numbered + `RestApi({ endpoint: "e", serviceAddress: "/tier/5", parameters: { choice: 2 + 3 } })`},
		{"0528", `RestApi({ endpoint: "e", serviceAddress: "/tier/5", parameters: { month: +pin.slice(0, 2), year: +pin.slice(2) } })`},
	} {
		_, text := call(t, c.pin, "{}", c.source)
		Contains(t, text, `"path":"/tier/5"`)
		Lacks(t, strings.ReplaceAll(strings.ReplaceAll(text, "utf-8", ""), "A-1737391", ""), "8", "6", "9", "7")
	}
}

func TestAReadBackInOnePromptCostsNoOtherNumber(t *testing.T) {
	for keys, say := range map[string]string{
		"5550123987":       `pin.match(/.{1,4}/g).map((g) => [...g].join(" ")).join(", ")`,
		"869787":           `pin.match(/.../g).map((g) => [...g].join(" ")).join(", ")`,
		"4012888888881881": `pin.replace(/(.{4})(.{4})(.{4})/, "$1 $2, $3 ")`,
		"378282246310005":  `pin.replace(/(.{4})(.{6})/, "$1, $2, and ")`,
	} {
		_, text := call(t, keys, "{}", `Play({ say: "You entered " + `+say+` }); return 1 + 1;`)
		Contains(t, text, `{"say":"You entered [secret 1]"}`, "\n2\n")
	}
}

func TestWhatCannotBeAPieceStays(t *testing.T) {
	_, text := call(t, "8697", "{}", `console.log("try " + (1 + 1));
		[...pin].forEach((d, i) => Play({ say: "Digit " + (i + 1) + " is " + d + ".mp3" }));
		Play({ say: ["Then press 1.mp3"][0] });
		Play({ say: "Press 1 to pay " + 5 * 25 + " or " + 5 * 5 });
		RestApi({ endpoint: "e", serviceAddress: "/v1/" + 3 * 100, parameters: { n: 7 } });
		return { tries: 3 };`)
	Contains(t, text, "try 2", "Then press 1.mp3", "is [secret 1].mp3", "Press 1 to pay 125 or 25", "/v1/300?n=7", `"path":"/v1/300"`, `{"tries":3}`)

	_, text = call(t, "8697", "{}", `Play({ say: [...pin].join(" ") }); return 4 + 4;`)
	Contains(t, text, `{"say":"[secret 1]"}`, "\n8\n")
}

func TestAPieceThatIsAlsoALiteralIsMasked(t *testing.T) {
	_, text := call(t, "8697", "{}", `if (!pin) Play({ say: "key 6" }); [...pin].forEach((d, i) => Play({ say: i + ": key " + d }), "key ");`)
	Lacks(t, text, "8", "6", "9", "7")
}

func TestACardIsMaskedHoweverItIsReadBack(t *testing.T) {
	for _, source := range []string{
		`return groups.map((g) => g + ", ");`,
		`return [...vars.card].flatMap((d, i) => [d, i + 1]);`,
		`return groups.flatMap((g) => [g, "silence/250.wav"]);`,
		`return groups.map((g) => g + '<break time="300ms"/>');`,
		`return groups.map((g, i) => "group " + (i + 5) + ": " + g);`,
		`return groups.map((g, i) => ["first ", "then ", "then ", "and last "][i] + g);`,
		`return groups.map((g, i) => "group " + (i + 5) + ": " + g).join(". ");`,
		`return groups.map((g) => [...g].join(" "));`,
		`Play({ say: groups.map((g) => [...g].join(" ")).join(", ") });`,
		`for (const g of groups) { Play({ say: g + "." }); Play({ file: "silence/" + g.length + ".wav" }); }`,
	} {
		_, text := call(t, "7777", `{"card":"4012888888881881"}`, `const groups = vars.card.match(/.{4}/g);`+"\n"+source)
		Lacks(t, text, "4012", "4 0 1", "888", "8 8", `"8"`, " 8 ")
	}
}

func TestASplitSecretIsFoundWhateverStandsAroundItsPieces(t *testing.T) {
	Property(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.StringMatching(`[6-9]{1,4}`), 2, 6).Draw(t, "pieces")
		var values []string
		for _, piece := range pieces {
			before := rapid.StringMatching(`([a-c0-5 é"]{0,6}[a-c/ ])?`).Draw(t, "before")
			after := rapid.StringMatching(`([a-c, ][a-c0-5 é"]{0,6})?`).Draw(t, "after")
			between := rapid.SliceOfN(rapid.StringMatching(`[a-c0-5 /.]{0,12}`), 0, 2).Draw(t, "between")
			values = append(append(values, before+piece+after), between...)
		}
		text, _ := json.Marshal(values)
		var splits mask.Splits
		splits.Note(strings.Join(pieces, ""), 0)
		masker := mask.New(mask.Settings{})
		masker.LearnRun(&mask.Authored{}, &splits, "{}")
		masker.LearnSecret(strings.Join(pieces, ""))
		if got := masker.ScriptText(string(text)); strings.ContainsAny(got, "6789") || !json.Valid([]byte(got)) {
			t.Fatal(got)
		}
	})
}

func TestAPINIsMaskedAfterMoreSplitsThanAreNoted(t *testing.T) {
	_, text := call(t, "8697", "{}", `for (let i = 0; i < 6000; i++) String(1e9 * i + 1e14).slice(1);`+"\n[...pin]"+numbered)
	Lacks(t, text, "8", "6", "9", "7")
}

// A delivery's text is masked so, before the run has a trace.
func TestAnAssembledSecretIsMaskedInOneText(t *testing.T) {
	masker := mask.New(mask.Settings{})
	masker.LearnRun(&mask.Authored{}, &mask.Splits{}, "{}")
	body := `{"otp":"8697","say":"digit 1 is 8, digit 2 is 6, digit 3 is 9, digit 4 is 7"}`
	masker.LearnText(body)
	Lacks(t, masker.ScriptText(body), "8", "6", "9", "7")
}

func TestAnExpiryOrDateIsMaskedInAnyOrder(t *testing.T) {
	for _, c := range []struct{ keys, made, want string }{
		{"1129", `[+pin.slice(0, 2), 2000 + +pin.slice(2)]`, `["[secret 1]","[secret 1]"]`},
		{"1129", `"20" + pin.slice(2) + "-" + pin.slice(0, 2)`, `"[secret 1]-[secret 1]"`},
		{"1129", `pin.substring(2) + pin.substring(0, 2)`, `"[secret 1]"`},
		{"1111", `[pin.slice(0, 2), "20" + pin.slice(2)]`, `["[secret 1]","[secret 1]"]`},
		{"03151985", `pin.replace(/(..)(..)(....)/, "$3-$1-$2")`, `"[secret 1]"`},
		{"03151985", `(([, m, d, y]) => ({ y, m, d }))(pin.match(/(..)(..)(....)/))`, `{"y":"[secret 1]","m":"[secret 1]","d":"[secret 1]"}`},
		{"55501234", `"ending " + pin.slice(4) + pin.slice(0, 4).replace(/./g, "")`, `"ending 1234"`},
	} {
		record, _ := call(t, c.keys, "{}", `return [`+c.made+`, "2027-03-" + 15, 4 * 10];`)
		Equal(t, string(record.Output), `[`+c.want+`,"2027-03-15",40]`)
	}
}
