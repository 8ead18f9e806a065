package patch

// This file brings searches that find many matches under the limits of a run. It leaves
// RegExp.prototype alone: once that has changed, goja's replace and split take quadratic time.

import (
	"regexp"
	"strings"

	"github.com/dop251/goja"
)

const (
	// longText is the length from which the matches of one search can take too much time or memory.
	longText = 1 << 20
	// shortText has room for few matches that backtrack at length, and each of those has its own limit.
	shortText = 64
)

// repeatedGroup marks a pattern that may backtrack exponentially.
var repeatedGroup = regexp.MustCompile(`\)[*+{]`)

// limitMatches comes before a built-in that finds every match before it returns, and
// that nothing can interrupt. With findsAll it does so whatever the pattern's flags.
func (r *Realm) limitMatches(call goja.FunctionCall, findsAll bool) {
	const bytesEach = 100
	length, count := lengthOf(call.This), 0.0
	switch pattern := call.Argument(0).(type) {
	case *goja.Object:
		if length > shortText && pattern.ClassName() == "RegExp" &&
			(length > longText || repeatedGroup.MatchString(pattern.Get("source").String())) &&
			(findsAll || pattern.Get("global").ToBoolean()) {
			count = r.countMatches(pattern, call.This)
		}
	case goja.String:
		if length > longText && findsAll {
			count = float64(strings.Count(call.This.String(), pattern.String()))
		}
	}
	r.checkItems(count)
	r.reserve(count * bytesEach)
}

var matchCounter = goja.MustCompile("", `(pattern, text) => {
	const copy = pattern.global ? new RegExp(pattern) : new RegExp(pattern, pattern.flags + "g");
	let count = 0;
	for (const match of copy[Symbol.matchAll](text)) count++;
	return count;
}`, true)

// countMatches makes the search in JavaScript, where the time limit can end it between two matches.
func (r *Realm) countMatches(pattern *goja.Object, text goja.Value) float64 {
	counter, err := r.vm.RunProgram(matchCounter)
	must(err)
	return invoke(exportFunction(counter), goja.Undefined(), pattern, r.asGoString(text)).ToFloat()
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
