package jsontext_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/internal/text/jsontext"
)

func TestQuoteReadsBack(t *testing.T) {
	Property(t, func(t *rapid.T) {
		text := AwkwardText().Draw(t, "text")
		var got string
		if err := json.Unmarshal([]byte(jsontext.Quote(text)), &got); err != nil || got != text || jsontext.Plain(jsontext.Quote(text)) != text {
			t.Fatal(jsontext.Quote(text), err)
		}
	})
}

func TestCheckAgreesWithEncodingJSON(t *testing.T) {
	Property(t, func(t *rapid.T) {
		text := JSONText().Draw(t, "text")
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		text = text[:cut] + rapid.SampledFrom([]string{"", "", ",", `"`, `\`, "0", "\n", "}", "-"}).Draw(t, "slip") + text[cut:]
		if err := jsontext.Check(text); (err == nil) != json.Valid([]byte(text)) {
			t.Fatal(text, err)
		}
	})
}

func TestCheckNamesThePlace(t *testing.T) {
	FailsWith(t, jsontext.Check("{\n \"é\": 1,\n}"), "at line 3, column 1")
}

func TestTokensAreScalarsAndMarks(t *testing.T) {
	Property(t, func(t *rapid.T) {
		text := JSONText().Draw(t, "text")
		tokens := slices.Collect(jsontext.Tokens(text))
		for _, token := range tokens {
			if !json.Valid([]byte(token)) && (len(token) != 1 || !strings.ContainsAny(token, "{}[],:")) {
				t.Fatalf("%q is no token", token)
			}
		}
		if got := strings.Join(tokens, ""); got != jsontext.Compact(text) {
			t.Fatal(got)
		}
	})
}

func TestAPathFindsWhatItNames(t *testing.T) {
	Property(t, func(t *rapid.T) {
		text, path := "42", ""
		for range rapid.IntRange(0, 5).Draw(t, "depth") {
			if index := rapid.IntRange(-3, 2).Draw(t, "index"); index >= 0 {
				text = "[" + strings.Repeat("0,", index) + text + "]"
				path = rapid.SampledFrom([]string{"." + strconv.Itoa(index), "[" + strconv.Itoa(index) + "]"}).Draw(t, "form") + path
			} else {
				name := rapid.SampledFrom([]string{"a", "@odata.count", "a*", "#", "x|y", "é", "ids[]", "@this", `b\`}).Draw(t, "name")
				text, path = "{"+jsontext.Quote(name)+":0,"+jsontext.Quote(name)+":"+text+"}", "."+name+path
			}
		}
		if got, _ := jsontext.Lookup(text, jsontext.SplitPath(strings.TrimPrefix(path, "."))); got != "42" {
			t.Fatalf("%s in %s gave %q", path, text, got)
		}
	})
}
