package mask

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWhatTheFirstPassLetsThroughHoldsNothing(t *testing.T) {
	secrets := []string{"7391", "7", "é", "hunter2", "a b\"c", "0012345678", "4111111111111111", "example-long-token"}
	pieces := append([]string{" ", "-", ".", "\u00a0", "+", "=", "%20", "%37", ":", "x", "4111", "1111", "7", "3", "9", "1", "73", "91"}, secrets...)
	for _, secret := range secrets {
		pieces = append(pieces, base64.StdEncoding.EncodeToString([]byte(secret)), base64.StdEncoding.EncodeToString([]byte("u:"+secret)))
	}
	anyText := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8)
	for seed := range 5000 {
		m := New(Settings{Values: rapid.SliceOfN(rapid.SampledFrom(secrets), 0, 2).Example(seed)})
		text := strings.Join(anyText.Example(seed+1), "")
		decoded, _ := percentDecode(text)
		for _, view := range []string{text, decoded} {
			if (!m.mayHold(text) || !m.mayShow(view)) && m.findIn(view, location{origin: byScript}, true, true) != nil {
				t.Fatalf("%q holds one of %q", view, m.configured)
			}
		}
	}
}

func TestRunsAreThoseOfAPlainSplit(t *testing.T) {
	for seed := range 5000 {
		text, minLength := rapid.StringMatching(`[0-9x]{0,40}`).Example(seed), 1+seed%7
		want := slices.DeleteFunc(strings.Split(text, "x"), func(run string) bool { return len(run) < minLength })
		if got := slices.Collect(runsOf(text, digitByte, minLength)); !slices.Equal(got, want) {
			t.Fatalf("%q has %q, not %q", text, want, got)
		}
	}
}
