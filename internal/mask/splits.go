package mask

// The text of a trace cannot show whether "Message 1 of 4", "Message 2 of 4" and so on
// spell a PIN of 1234 or only count. The run knows whether the script took that PIN apart.

import (
	"slices"
	"strings"

	"example.com/callscript/trace"
)

// Splits holds the numbers in the texts that a script has taken apart. Any of them may
// turn out to be a secret. The zero value is ready to use.
type Splits struct {
	steps    map[string]int // by each number, the steps that had been taken before
	last     string
	lastStep int
}

const (
	// MaxSplitText is the longest text that is noted. A script hardly splits a secret inside a longer one.
	MaxSplitText = 2000
	// maxSplits is how many numbers are noted. From then on, any secret may have been split.
	maxSplits = 5000
)

// Note records that the script takes text apart, after so many steps.
func (s *Splits) Note(text string, step int) {
	if text == s.last || len(s.steps) >= maxSplits {
		return
	}
	s.last = text
	s.add(withoutMarks(text), step)
	for start, end := range numbersIn(text) {
		s.add(text[start:end], step)
	}
}

func (s *Splits) add(number string, step int) {
	if _, isKnown := s.steps[number]; isKnown || len(number) < 2 || len(number) > maxScattered || !isDigits(number) {
		return
	}
	if s.steps == nil {
		s.steps = map[string]int{}
	}
	s.steps[strings.Clone(number)], s.lastStep = step, step
	s.add(strings.TrimLeft(number, "0"), step)
}

// splitAt reports whether the script may have had a secret number in pieces, and from which
// step on. One that it has assembled was in pieces from the start.
func (m *Masker) splitAt(s *secret) (step int, isSplit bool) {
	if m.splits == nil || s.digits == "" || s.onlyUnderName {
		return 0, false
	}
	if step, found := m.splits.steps[s.digits]; found {
		return step, true
	}
	if len(m.splits.steps) >= maxSplits {
		return m.splits.lastStep, true
	}
	return 0, s.isAssembled
}

// findAssembled notes the short secrets that the run has not received whole.
func (m *Masker) findAssembled(t *trace.Trace) {
	for _, s := range m.secrets {
		isReceived := func(step trace.Step) bool { return strings.Contains(textOf(step.Outputs), s.value) }
		s.isAssembled = !s.fromOutside && s.mayCoincide() && !strings.Contains(textOf(t.Vars), s.value) &&
			!slices.ContainsFunc(t.Steps, isReceived)
	}
}

func (m *Masker) isSplit(s *secret) bool {
	_, isSplit := m.splitAt(s)
	return isSplit
}

// isRegular reports whether a secret is what the items of many lists spell: a count, or one digit repeated.
func (s *secret) isRegular() bool {
	return strings.Contains(digitCharacters+"101112", s.value) || strings.Trim(s.value, s.value[:1]) == ""
}
