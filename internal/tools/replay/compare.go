package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/trace"
)

// Change is where two runs first differ.
type Change struct {
	// Step is the number of the action, from 1, or 0 for the end of the run.
	Step int
	// Was and Now are the actions there, or nil for a run that has ended. After is the one before, or nil.
	Was, Now, After *trace.Step
	// Differences has the recorded values on the Left.
	Differences []jsontext.Difference
}

// The paths of differences that are not in a value.
const (
	pathAction = "action"
	pathBranch = "branch"
	pathError  = "error"
)

// Where names the step, or the end.
func (c *Change) Where() string {
	if c.Step == 0 {
		return "the end"
	}
	step := cmp.Or(c.Now, c.Was)
	return fmt.Sprintf("step %d, %s (%s:%d)", c.Step, step.Caption, step.File, step.Line)
}

// anyMask stands for each mask. They are numbered anew in each trace, so they all compare equal.
const anyMask = "[masked]"

func withoutMasks(text string) string { return mask.Pattern.ReplaceAllString(text, anyMask) }

func equalButForMasks(a, b string) bool { return withoutMasks(a) == withoutMasks(b) }

var digestOrNumber = regexp.MustCompile(`[\w+/-]{8,}={0,2}|\d+`)

// equalButForDerived also passes text that differs as it would if the script had computed it from a
// stand-in: in a digest, or in some digits of the stand-in. A literal of the source is not computed.
func equalButForDerived(standIns *mask.StandIns, literals map[string]bool) func(was, now string) bool {
	return func(was, now string) bool {
		if equalButForMasks(was, now) {
			return true
		}
		isText := strings.HasPrefix(was, `"`) && strings.HasPrefix(now, `"`)
		was, now = withoutMasks(jsontext.Plain(was)), withoutMasks(jsontext.Plain(now))
		if hidesNumbers(was, now) || hidesNumbers(now, was) {
			return true
		}
		if !isText || len(was) != len(now) || literals[was] || literals[now] {
			return false
		}
		patched := []byte(now)
		for _, at := range digestOrNumber.FindAllStringIndex(now, -1) {
			if word := now[at[0]:at[1]]; isDigest(word) || standIns.Holds(word) {
				copy(patched[at[0]:at[1]], was[at[0]:])
			}
		}
		return string(patched) == was
	}
}

// hidesNumbers reports whether masked is other with masks in place of some short numbers. Which
// of those are taken for pieces of a secret differs between that and its stand-in.
func hidesNumbers(masked, other string) bool {
	if !strings.Contains(masked, anyMask) {
		return false
	}
	quoted := regexp.QuoteMeta(anyMask)
	pattern := strings.ReplaceAll(regexp.QuoteMeta(masked), quoted, `(?:\d\d?|`+quoted+")")
	isMatch, _ := regexp.MatchString("^"+pattern+"$", other) // one too large to compile matches nothing
	return isMatch
}

// isDigest tells hex or base64 from words and phone numbers.
func isDigest(word string) bool {
	hasDigit, hasLetter := strings.ContainsAny(word, "0123456789"), strings.ContainsFunc(word, unicode.IsLetter)
	return len(word) >= 8 && hasDigit && hasLetter || len(word) >= 20 && strings.ToLower(word) != word
}

// notRecorded stands for a value that a trace had no room for. Its size depends on the stand-ins.
var notRecorded = regexp.MustCompile(`^"\[\d+ bytes not recorded\]"$`)

// compare finds the first difference, or returns nil. Values that differ as JSON may still be equal.
// A prompt's wording leaves the recorded results good, so a later difference of another kind comes before it.
func compare(was, now *trace.Trace, equal func(a, b string) bool) *Change {
	change, reworded := &Change{}, (*Change)(nil)
	diffBy := func(equal func(a, b string) bool, name string, left, right json.RawMessage) {
		found := jsontext.DiffFunc(name, string(left), string(right), equal)
		change.Differences = append(change.Differences, found...)
	}
	diff := func(name string, left, right json.RawMessage) { diffBy(equal, name, left, right) }
	equalOrUnknown := func(a, b string) bool {
		return a != "" && b != "" && (notRecorded.MatchString(a) || notRecorded.MatchString(b)) || equal(a, b)
	}
	diffText := func(name, left, right string) {
		if left != right {
			diff(name, json.RawMessage(jsontext.Quote(left)), json.RawMessage(jsontext.Quote(right)))
		}
	}
	diffVars := func(left, right trace.Changes) {
		diffBy(equalOrUnknown, "vars", left.VarsChanged, right.VarsChanged)
		diffText("vars removed", strings.Join(left.VarsRemoved, ", "), strings.Join(right.VarsRemoved, ", "))
	}
	lefts, rights := actionsOf(was), actionsOf(now)
	for i := range max(len(lefts), len(rights)) {
		change.Step, change.Was, change.Now = i+1, stepAt(lefts, i), stepAt(rights, i)
		if change.Now == nil && now.Error.IsFailure() && !was.Error.IsFailure() {
			diffText(pathError, "", now.Error.Message)
			return change
		}
		if diffText(pathAction, captionOf(change.Was), captionOf(change.Now)); change.Differences != nil {
			return change
		}
		diffText(pathAction, change.Was.Action, change.Now.Action)
		if change.Differences == nil {
			diff("inputs", change.Was.Inputs, change.Now.Inputs)
			diffText(pathBranch, change.Was.Branch, change.Now.Branch)
			diffVars(change.Was.Changes, change.Now.Changes)
		}
		if slices.ContainsFunc(change.Differences, isBeyondWording) {
			return change
		}
		if change.Differences != nil {
			reworded, change.Differences = cmp.Or(reworded, new(*change)), nil
		}
		change.After = change.Now
	}
	if len(lefts) > 0 && lefts[len(lefts)-1].Branch == "" {
		return reworded // the recorded run ended inside this action
	}
	change.Step, change.Was, change.Now = 0, nil, nil
	diffText(pathError, messageOf(was), messageOf(now))
	diff("output", was.Output, now.Output)
	diffVars(was.Changes, now.Changes)
	if change.Differences == nil {
		return reworded
	}
	return change
}

func isBeyondWording(d jsontext.Difference) bool {
	return !strings.HasPrefix(d.Path+".", "inputs.say.") && d.Path != "inputs.file"
}

func stepAt(steps []trace.Step, i int) *trace.Step {
	if i >= len(steps) {
		return nil
	}
	return &steps[i]
}

func captionOf(step *trace.Step) string {
	if step == nil {
		return "no action"
	}
	return step.Caption
}

func messageOf(t *trace.Trace) string {
	if t.Error == nil {
		return ""
	}
	return t.Error.Message
}
