package jsontext_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/callscript/internal/text/jsontext"
)

const document = `{"a":[1,{"b.c":"\"é\u00e9"}],"a":{"0":null,"":[[-1e9]]},"x\\":true}`

// decode gives JSON data, as encoding/json reads it.
func decode(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return "not JSON: " + text
	}
	return value
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{document, `"\ud800"`, "[1,]", " {} ", `{"a":1e}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		err := jsontext.Check(text)
		if jsontext.Depth(text) > jsontext.MaxDepth || !utf8.ValidString(text) {
			return
		}
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatal(err)
		}
		if decode(jsontext.Quote(text)) != text {
			t.Errorf("quoted, it is %s", jsontext.Quote(text))
		}
		if err != nil {
			return
		}
		for _, same := range []string{jsontext.Compact(text), jsontext.Spaced(text), strings.Join(slices.Collect(jsontext.Tokens(text)), "\n")} {
			if !reflect.DeepEqual(decode(same), decode(text)) {
				t.Errorf("it became %s", same)
			}
		}
	})
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"a.0", "a[0]", `a[""][0]`, "a[", "..", `x\`, "a[99999999999999999999]"} {
		f.Add(document, seed)
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		names := jsontext.SplitPath(path)
		if jsontext.Check(text) != nil {
			return
		}
		value, followed := jsontext.Lookup(text, names)
		if followed > len(names) || followed == len(names) && (!json.Valid([]byte(value)) || !strings.Contains(text, value)) {
			t.Errorf("followed %d of %q to %s", followed, names, value)
		}
	})
}
