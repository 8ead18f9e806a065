package mock

// This file writes the replies that a run got as a mock file.

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/yamlfile"
)

// RecordedHeading starts a file that a Recorder has written.
const RecordedHeading = "# Recorded replies, with made-up values in place of their secrets."

// Recorder collects attempts. It is safe for concurrent use.
type Recorder struct {
	mu       sync.Mutex
	attempts []httpcall.Observed
}

// Observe is for httpcall.Options.
func (r *Recorder) Observe(attempt httpcall.Observed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attempts = append(r.attempts, attempt)
}

// recordedRule has its match and replies as YAML.
type recordedRule struct {
	method, url, match string
	replies            []string
}

// loginReply is all that is recorded of a login.
const loginReply = "madeUpToken: true"

// Text returns the mock file, masked with what the run's masker knows. Requests that
// look alike get one rule with their replies in turn; others at one URL get a match.
func (r *Recorder) Text(masker *mask.Masker) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.attempts {
		a := &r.attempts[i]
		masker.LearnAttempt(&a.Attempt)
		masker.LearnMessage(a.Reply.Header, a.Reply.Body)
	}
	var rules []*recordedRule
	for _, a := range r.attempts {
		rule := &recordedRule{method: a.Method, url: wildcards(masker.ScriptText(a.URL)), match: matchOf(a, masker)}
		i := slices.IndexFunc(
			rules,
			func(other *recordedRule) bool { return other.hasURLOf(rule) && other.match == rule.match },
		)
		if i < 0 {
			i, rules = len(rules), append(rules, rule)
		}
		rules[i].replies = append(rules[i].replies, replyOf(a, masker))
	}
	// A rule that asks for less must not answer first for one that asks for more.
	slices.SortStableFunc(rules, func(a, b *recordedRule) int {
		fixed := func(pattern string) int { return len(pattern) - strings.Count(pattern, "*") }
		return cmp.Or(fixed(b.url)-fixed(a.url), strings.Compare(a.url, b.url), fixed(b.match)-fixed(a.match))
	})
	rules = slices.DeleteFunc(slices.Clone(rules), func(rule *recordedRule) bool { return !rule.isNeeded(rules) })
	var out strings.Builder
	out.WriteString(RecordedHeading + "\n")
	for _, rule := range rules {
		isAlone := !slices.ContainsFunc(
			rules,
			func(other *recordedRule) bool { return other != rule && other.hasURLOf(rule) },
		)
		rule.write(&out, isAlone)
	}
	if len(rules) == 0 {
		out.WriteString("[]\n")
	}
	return out.String()
}

// isNeeded is false for a login that no other rule would answer, since that gets a made-up token as it is.
func (r *recordedRule) isNeeded(all []*recordedRule) bool {
	withoutQuery, _, _ := strings.Cut(r.url, "?")
	return slices.ContainsFunc(all, func(other *recordedRule) bool {
		isOfScript := slices.ContainsFunc(other.replies, func(reply string) bool { return reply != loginReply })
		return isOfScript && other.method == r.method && (other.url == r.url || other.url == withoutQuery)
	})
}

func (r *recordedRule) hasURLOf(other *recordedRule) bool {
	return r.method == other.method && r.url == other.url
}

func (r *recordedRule) write(out *strings.Builder, isAlone bool) {
	fmt.Fprintf(out, "- method: %s\n  url: %s\n", r.method, yamlfile.FromJSON(jsontext.Quote(r.url)))
	if !isAlone && r.match != "{}" {
		fmt.Fprintf(out, "  match: %s\n", r.match)
	}
	out.WriteString("  replies:\n")
	for _, reply := range r.replies {
		out.WriteString("    - " + strings.ReplaceAll(reply, "\n", "\n      ") + "\n")
	}
}

// changing matches what the next run will send differently: masks, UUIDs and times.
var changing = regexp.MustCompile(mask.Pattern.String() + `|[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}` +
	`|\d{4}-\d\d-\d\dT[\d.]+((:|%3A)[\d.]+)+Z?|\b1[7-9]\d{8}(\d{3})?\b`)

func wildcards(text string) string { return changing.ReplaceAllString(text, "*") }

func matchOf(a httpcall.Observed, masker *mask.Masker) string {
	var match, headers jsontext.Object
	for _, name := range []string{"SOAPAction", "X-Amz-Target"} {
		if value := (Request{Header: a.Headers}).header(name); value != "" {
			headers.AddString(name, wildcards(masker.ScriptText(value)))
		}
	}
	if text := headers.String(); text != "{}" {
		match.Add("headers", text)
	}
	if a.Body != "" {
		match.AddString("body", wildcards(masker.ScriptText(a.Body)))
	}
	// A masked number has become text, with quotes that the request has not.
	return yamlfile.FromJSON(strings.ReplaceAll(match.String(), `\"*\"`, "*"))
}

// ownHeaders describe one connection or one encoding of the body.
var ownHeaders = []string{
	"Connection", "Content-Encoding", "Content-Length", "Date", "Keep-Alive", "Transfer-Encoding",
}

var charset = regexp.MustCompile(`(?i)charset=[^;]*`)

func replyOf(a httpcall.Observed, masker *mask.Masker) string {
	switch {
	case a.IsLogin:
		return loginReply
	case a.Code == httpcall.CodeTimeout:
		return "delay: " + (time.Duration(a.Duration).Truncate(time.Second) + 2*time.Second).String()
	case a.Reply.Status == 0 && a.WasSent:
		return "drop: true"
	case a.Reply.Status == 0:
		return "refuse: true"
	}
	header := a.Reply.Header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool { return slices.Contains(ownHeaders, name) })
	recordEncoding(header, a)
	var headers jsontext.Object
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if len(header[name]) == 1 {
			headers.AddString(name, header[name][0])
		} else {
			headers.Add(name, jsontext.QuoteAll(header[name]))
		}
	}
	reply := fmt.Sprintf("status: %d\nheaders: %s", a.Reply.Status, yamlfile.FromJSON(masker.JSON(headers.String())))
	switch body := jsontext.Trim(a.Reply.Body); {
	case a.Reply.Body == "":
		return reply
	case jsontext.Check(body) == nil && strings.ContainsAny(body[:1], "{[") && header.Get("Content-Type") != "":
		return reply + "\nbody: " + yamlfile.FromJSON(masker.StandInJSON(&a.Attempt, body))
	}
	return reply + "\nbody: " + yamlfile.FromJSON(masker.StandInJSON(&a.Attempt, jsontext.Quote(a.Reply.Body)))
}

// recordEncoding says that the body is UTF-8 by now, or that it was too large to read.
func recordEncoding(header http.Header, a httpcall.Observed) {
	switch kind := header.Get("Content-Type"); {
	case charset.MatchString(kind):
		header.Set("Content-Type", charset.ReplaceAllString(kind, "charset=utf-8"))
	case strings.Contains(kind, "xml"):
		header.Set("Content-Type", kind+"; charset=utf-8")
	}
	if a.IsTooLarge {
		header.Set("Content-Length", fmt.Sprint(1<<30))
	}
}
