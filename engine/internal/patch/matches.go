package patch

// This file brings searches that find many matches under the limits of a run. It leaves
// RegExp.prototype alone: once that has changed, goja's replace and split take quadratic time.

import (
	"math"
	"strings"

	"github.com/dop251/goja"
)

const (
	// longText is the length from which the matches of any search can take too much time or memory.
	longText = 1 << 20
	// shortText is searched quickly even by a pattern that backtracks exponentially.
	shortText = 16
)

// safeLength returns the length of text that a pattern searches in about a second at worst. A ? can double
// the steps, another quantifier can multiply them by that length, and a repeated group makes them exponential.
func safeLength(pattern string) float64 {
	steps, degree := 1e9, 1.0
	for i := 1; i < len(pattern)-1; i++ { // a quantifier at the very end never backtracks
		c, previous := pattern[i], pattern[i-1]
		switch {
		case previous == ')' && (c == '*' || c == '+' || c == '{'):
			return shortText
		case c == '*' || c == '+' || c == ',' && '0' <= previous && previous <= '9': // as in {2,}
			degree++
		case c == '?' && previous != '(':
			steps /= 2
		}
	}
	return min(math.Pow(steps, 1/degree), longText)
}

// limitMatches comes before a built-in that finds every match before it returns, and
// that nothing can interrupt. With findsAll it does so whatever the pattern's flags.
func (r *Realm) limitMatches(call goja.FunctionCall, findsAll bool) {
	const bytesEach = 100
	length, count := lengthOf(call.This), 0.0
	switch pattern := call.Argument(0).(type) {
	case *goja.Object:
		if length > shortText && pattern.ClassName() == "RegExp" && (findsAll || pattern.Get("global").ToBoolean()) &&
			length > safeLength(pattern.Get("source").String()) {
			count = r.countMatches(pattern, call.This, findsAll)
		}
	case goja.String:
		if length > longText && findsAll {
			count = float64(strings.Count(call.This.String(), pattern.String()))
		}
	}
	r.checkItems(count)
	r.reserve(count * bytesEach)
}

// matchCounter searches with a copy of the pattern. One with other flags must be compiled, so it is kept.
var matchCounter = goja.MustCompile("", `((copies) => (pattern, text, findsAll) => {
	const copy = findsAll
		? copies[pattern.source + "/" + pattern.flags] ??= new RegExp(pattern, pattern.flags.replace(/[gy]/g, "") + "g")
		: new RegExp(pattern);
	let count = 0;
	for (let from = 0; copy.lastIndex = from, copy.test(text); count++) {
		from = copy.lastIndex > from ? copy.lastIndex : from + 1;
	}
	return count;
})({})`, true)

// countMatches makes the search in JavaScript, where the time limit can end it between two matches.
func (r *Realm) countMatches(pattern *goja.Object, text goja.Value, findsAll bool) float64 {
	if r.matchCounter == nil {
		counter, err := r.vm.RunProgram(matchCounter)
		must(err)
		r.matchCounter = exportFunction(counter)
	}
	return invoke(r.matchCounter, goja.Undefined(), pattern, r.asGoString(text), r.vm.ToValue(findsAll)).ToFloat()
}

// asGoString returns text in the form that goja can search match by match in linear time. Before
// each match it compares the text with the last, which is slow for any other that is not all ASCII.
// Half a surrogate pair becomes U+FFFD.
func (r *Realm) asGoString(text goja.Value) goja.Value { return r.vm.ToValue(text.String()) }

func matchAll(r *Realm, call goja.FunctionCall, original native) goja.Value {
	if text, ok := call.This.(goja.String); ok {
		if quick := r.asGoString(text); quick.StrictEquals(text) {
			call.This = quick
		}
	}
	return original(call)
}
