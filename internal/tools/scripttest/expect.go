package scripttest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/callscript/engine"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/suggest"
	"example.com/callscript/internal/text/yamlfile"
	"example.com/callscript/internal/tools/mock"
)

type expectation struct {
	output, vars, values engine.JSON
	branches             []string    // each "Branch" or "Caption: Branch"; nil if not expected
	inputs               engine.JSON // by caption
	requests             []requestPattern
	allowsOthers         bool
	failure              *string
	prompts              []string
}

type requestPattern struct {
	method string
	url    mock.Pattern
	match  mock.Match
	body   engine.JSON // all of it
	count  int         // -1 for at least one
}

func (e *expectation) isEmpty() bool {
	return e.output.Kind() == engine.Undefined && len(e.vars.String()) <= len("{}") &&
		len(e.values.String()) <= len("{}") && len(e.inputs.String()) <= len("{}") && e.branches == nil &&
		e.requests == nil && e.failure == nil && e.prompts == nil
}

func (e *expectation) read(n *yamlfile.Node) {
	n.Read(yamlfile.Fields{
		"output":        yamlfile.Into(&e.output, readJSON),
		"vars":          yamlfile.Into(&e.vars, readObject),
		"values":        yamlfile.Into(&e.values, readObject),
		"inputs":        yamlfile.Into(&e.inputs, readObject),
		"otherRequests": func(n *yamlfile.Node) { e.allowsOthers = n.Bool() },
		"error": func(n *yamlfile.Node) {
			e.failure = new(n.Text())
			if *e.failure == "" {
				n.Fault("give a part of the message")
			}
		},
		"prompts": func(n *yamlfile.Node) { e.prompts = append([]string{}, n.Texts()...) },
		"branches": func(n *yamlfile.Node) {
			e.branches = []string{}
			for _, item := range n.Items() {
				if !item.IsMapping() {
					e.branches = append(e.branches, item.Text())
					continue
				}
				for caption, branch := range item.Entries() {
					e.branches = append(e.branches, caption.Text()+": "+branch.Text())
				}
			}
		},
		"requests": func(n *yamlfile.Node) {
			e.requests = []requestPattern{}
			for _, item := range n.Items() {
				e.requests = append(e.requests, readRequestPattern(item))
			}
		},
	})
}

func readRequestPattern(n *yamlfile.Node) requestPattern {
	r := requestPattern{url: mock.NewPattern("*"), count: -1}
	n.Read(yamlfile.Fields{
		"method":  yamlfile.Into(&r.method, mock.ReadMethod),
		"url":     func(n *yamlfile.Node) { r.url = mock.NewPattern(n.Text()) },
		"headers": r.match.ReadHeaders,
		"match":   r.match.Read,
		"body":    yamlfile.Into(&r.body, readJSON),
		"count":   yamlfile.Int(&r.count, 0, 1e6),
	})
	return r
}

func (e *expectation) compare(ctx context.Context, outcome *engine.Outcome, err error, p *play) (problems []string) {
	failure, _ := errors.AsType[*engine.Error](err)
	failed := failure.IsFailure()
	switch {
	case failed && (e.failure == nil || !strings.Contains(failure.Message, *e.failure)):
		return strings.Split("the script failed: "+failure.Detail(), "\n")
	case !failed && e.failure != nil:
		problems = append(problems, fmt.Sprintf("error: want one with %q, but the script finished", *e.failure))
	}
	if e.output.Kind() != engine.Undefined {
		problems = append(problems, differences("output", e.output.String(), outcome.Output.String())...)
	}
	for name, want := range e.vars.Members() {
		got, _ := jsontext.Child(outcome.Vars.String(), name)
		problems = append(problems, differences("vars."+name, want.String(), got)...)
	}
	for key, want := range e.values.Members() {
		got := "null"
		if entry, _ := p.values.Get(ctx, key); entry != nil {
			got = entry.Value
		}
		problems = append(problems, differences("values."+key, want.String(), got)...)
	}
	isBranch := func(want string, got engine.Taken) bool { return want == got.Branch || want == describe(got) }
	if e.branches != nil && !slices.EqualFunc(e.branches, outcome.Taken, isBranch) {
		var taken []string
		for _, got := range outcome.Taken {
			taken = append(taken, describe(got))
		}
		problems = append(problems, "branches:", "  - want ["+strings.Join(e.branches, ", ")+"]",
			"  + got  ["+strings.Join(taken, ", ")+"]")
	}
	isPrompt := func(want, got string) bool { return mock.NewPattern(want).MatchesText(got) }
	if e.prompts != nil && !slices.EqualFunc(e.prompts, p.prompts, isPrompt) {
		problems = append(problems, "prompts:",
			fmt.Sprintf("  - want %q", e.prompts), fmt.Sprintf("  + got  %q", p.prompts))
	}
	for caption, want := range e.inputs.Members() {
		problems = append(problems, compareInputs(caption, want, p.called)...)
	}
	if e.requests != nil {
		problems = append(problems, e.compareRequests(p.requests)...)
	}
	return problems
}

// compareInputs wants an object's properties in each call of an action, or a list's in its calls in turn.
func compareInputs(caption string, want engine.JSON, called []*engine.Pending) (problems []string) {
	var got, captions []string
	for _, pending := range called {
		captions = append(captions, pending.Caption)
		if caption == pending.Caption || caption == pending.Action.Name {
			got = append(got, pending.Inputs.String())
		}
	}
	wanted := slices.Collect(jsontext.Items(want.String()))
	if want.Kind() != engine.Array {
		wanted = slices.Repeat([]string{want.String()}, len(got))
	}
	switch {
	case got == nil && want.String() != "[]":
		return []string{fmt.Sprintf("inputs: no action has the caption %q%s", caption, suggest.Hint(caption, captions))}
	case len(got) != len(wanted):
		return []string{fmt.Sprintf("inputs.%s: want %d calls, got %d", caption, len(wanted), len(got))}
	}
	for i := range got {
		problems = append(problems, lines(mock.Missing("inputs."+caption, wanted[i], got[i]))...)
	}
	return problems
}

func describe(taken engine.Taken) string { return taken.Caption + ": " + taken.Branch }

func differences(name, want, got string) []string { return lines(jsontext.Diff(name, want, got)) }

func lines(differences []jsontext.Difference) (lines []string) {
	for _, d := range differences {
		lines = append(lines, d.Path+":", "  - want "+d.Left, "  + got  "+d.Right)
	}
	return lines
}

// compareRequests wants each pattern met, and each request to meet one.
func (e *expectation) compareRequests(requests []mock.Request) (problems []string) {
	expected := make([]bool, len(requests))
	for i, pattern := range e.requests {
		count, nearMiss := 0, []string(nil)
		for j, r := range requests {
			if pattern.method != "" && pattern.method != r.Method || !pattern.url.Matches(r.URL) {
				continue
			}
			if misses := pattern.misses(r); misses != nil {
				nearMiss = misses
			} else {
				count, expected[j] = count+1, true
			}
		}
		if count != pattern.count && (count == 0 || pattern.count >= 0) {
			want := strings.Replace(fmt.Sprint(pattern.count), "-1", "at least 1", 1)
			problems = append(append(problems, fmt.Sprintf("request %d, %s: want %s, got %d", i+1,
				strings.TrimSpace(pattern.method+" "+pattern.url.String()), want, count)), nearMiss...)
		}
	}
	if j := slices.Index(expected, false); j >= 0 && !e.allowsOthers {
		problems = append(problems,
			fmt.Sprintf("this request was not expected: %s %s", requests[j].Method, requests[j].URL))
	}
	return problems
}

func (p requestPattern) misses(r mock.Request) []string {
	missed, got := p.match.Misses(r), r.Body
	if p.body.Kind() == engine.Text || jsontext.Check(got) != nil {
		got = jsontext.Quote(got)
	}
	if p.body.Kind() != engine.Undefined {
		missed = append(missed, jsontext.Diff("body", p.body.String(), jsontext.Trim(got))...)
	}
	return lines(missed)
}
