package runs

// This file says what a run is listed with, and what it is found by.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"example.com/callscript/internal/flow"
	"example.com/callscript/internal/store/person"
	"example.com/callscript/trace"
)

// Summary is a run in a list.
type Summary struct {
	ID        string         `json:"id"`
	Script    string         `json:"script"`
	StartedAt time.Time      `json:"startedAt"`
	Duration  trace.Duration `json:"durationMs"`
	Caller    string         `json:"caller,omitempty"`
	Problem   bool           `json:"problem"`
	Error     string         `json:"error,omitempty"`
	HungUp    bool           `json:"hungUp,omitempty"`
	// Branches and Failures each hold the first maxListed.
	Branches []string          `json:"branches"`
	Failures []Failure         `json:"failures"`
	Vars     map[string]string `json:"vars"` // the first few that are short
}

// Failure is an action that failed.
type Failure struct {
	Step    int    `json:"step"` // among the trace's, from 1
	Caption string `json:"caption"`
	Branch  string `json:"branch"`
	Cause   string `json:"cause"`
}

func summarise(e *entry, problem bool, t *trace.Trace) Summary {
	const maxListed, maxVars = 100, 6
	s := Summary{
		ID: t.ID, Script: e.Script, StartedAt: t.StartedAt, Duration: t.Duration, Problem: problem,
		HungUp:   t.Error != nil && t.Error.Kind == trace.KindHangUp,
		Branches: []string{}, Failures: []Failure{}, Vars: map[string]string{},
	}
	if t.Error.IsFailure() {
		s.Error = fmt.Sprintf("%.300s", t.Error.Error())
	}
	for i := range t.Steps {
		step := &t.Steps[i]
		if step.Branch != "" && len(s.Branches) < maxListed {
			s.Branches = append(s.Branches, step.Branch)
		}
		if step.Failed() && len(s.Failures) < maxListed {
			s.Failures = append(s.Failures, Failure{i + 1, step.Caption, step.Branch, step.Cause()})
		}
	}
	searchable(t, func(name, value string) {
		if name == "ani" || name == "caller" {
			s.Caller = cmp.Or(s.Caller, value)
		}
		if len(s.Vars) < maxVars || name == "ani" {
			s.Vars[name] = value
		}
	})
	return s
}

// variablesOf returns the objects that hold a run's variables, as it began and as it changed them.
func variablesOf(t *trace.Trace) []json.RawMessage {
	objects := []json.RawMessage{t.Vars}
	for i := range t.Steps {
		objects = append(objects, t.Steps[i].VarsChanged)
	}
	return append(objects, t.VarsChanged)
}

// searchable yields the variables that a run can be found by.
func searchable(t *trace.Trace, yield func(name, value string)) {
	const maxSearchable, maxSearchableBytes = 24, 100
	found := 0
	for _, object := range variablesOf(t) {
		if len(object) == 0 {
			continue
		}
		for name, value := range gjson.ParseBytes(object).ForEach {
			if value.Type == gjson.JSON || len(value.Raw) > maxSearchableBytes ||
				found >= maxSearchable && name.Str != "ani" {
				continue
			}
			found++
			if value.Type == gjson.String {
				yield(name.Str, value.Str)
			} else {
				yield(name.Str, value.Raw)
			}
		}
	}
}

func term(kind, name, value string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(kind + "\x00" + name + "\x00" + value))
	return hash.Sum64()
}

func idTerm(id string) uint64 { return term("id", "", id) }

func upstreamTerm(name, cause string) uint64 { return term("upstream", name, cause) }

// appendValueTerms adds, under each name, a value as it is and, if it may be a phone number, as its national digits.
func appendValueTerms(terms []uint64, value string, names ...string) []uint64 {
	plain, numbers := person.Plain(value), person.Readings(value)
	for _, name := range names {
		terms = append(terms, term("var", name, plain))
		for _, number := range numbers {
			terms = append(terms, term("var", name, number.National))
		}
	}
	return terms
}

// upstreamOf names the endpoint or host of an action, as the limiter does; or is "".
func upstreamOf(step *trace.Step) string {
	inputs := gjson.GetManyBytes(step.Inputs, "endpoint", "serviceAddress", "url")
	address := cmp.Or(inputs[1].Str, inputs[2].Str)
	if len(step.Attempts) > 0 {
		address = step.Attempts[0].URL
	}
	if parsed, err := url.Parse(address); err == nil && inputs[0].Str == "" {
		return parsed.Host
	}
	return inputs[0].Str
}

func entryOf(t *trace.Trace, script string, sources map[string]string) entry {
	e := entry{
		Seq: seqAt(t.StartedAt) + int64(idTerm(t.ID)%1024), ID: t.ID, Script: script, Path: flow.PathOf(t, sources),
	}
	searchable(t, func(name, value string) { e.Terms = appendValueTerms(e.Terms, value, name, "") })
	for i := 0; i < len(t.Steps) && slices.ContainsFunc(e.Path, func(m flow.Move) bool { return m.Cause != "" }); i++ {
		if step := &t.Steps[i]; step.Failed() {
			e.Terms = append(e.Terms, upstreamTerm(upstreamOf(step), ""), upstreamTerm(upstreamOf(step), step.Cause()))
		}
	}
	slices.Sort(e.Terms)
	e.Terms = slices.Compact(e.Terms)
	return e
}

func seqAt(moment time.Time) int64 {
	return min(max(moment.UnixMicro(), 0), math.MaxInt64>>11) << 10
}
