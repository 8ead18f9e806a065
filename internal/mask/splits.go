package mask

// The text of a trace cannot show whether "Message 1 of 4", "Message 2 of 4" and so on
// spell a PIN of 1234 or only count. The run knows whether the script took that PIN apart.

import (
	"slices"
	"strings"
)

// Splits holds the numbers in the texts that a script has taken apart. Any of them may
// turn out to be a secret. The zero value is ready to use.
type Splits struct {
	steps    map[string]int // by each text and each of its numbers, the steps that had been taken before
	numbers  strings.Builder
	parts    map[string][]string // that short numbers were cut into
	lastStep int
}

// maxSplits is how many texts and numbers are noted. From then on, any secret may have been split.
const maxSplits = 10_000

// Note records that the script takes text apart, after so many steps.
func (s *Splits) Note(text string, step int) {
	if _, isKnown := s.steps[text]; isKnown || len(text) < 2 || len(s.steps) >= maxSplits || !hasClass(text, digitByte) {
		return
	}
	if s.steps == nil {
		s.steps = map[string]int{}
	}
	s.add(withoutMarks(text), step)
	for start, end := range numbersIn(text) {
		s.add(text[start:end], step)
	}
	if len(text) <= 2*maxScattered && !isDigits(text) {
		s.steps[strings.Clone(text)] = step // a loop over its characters comes here for each
	}
}

func (s *Splits) add(number string, step int) {
	if _, isKnown := s.steps[number]; isKnown || len(number) < 2 || len(number) > 2*maxScattered || !isDigits(number) {
		return
	}
	s.steps[strings.Clone(number)], s.lastStep = step, step
	s.numbers.WriteString(number + " ")
}

// splitAt reports whether the script may have had a secret number in pieces, and from which step on.
func (m *Masker) splitAt(s *secret) (step int, isSplit bool) {
	if m.splits == nil || s.digits == "" || s.onlyUnderName {
		return 0, false
	}
	if step, found := m.splits.steps[s.digits]; found {
		return step, true
	}
	holds := func(text string) bool { return strings.Contains(text, s.value) }
	if s.mayCoincide() && !s.fromOutside && !slices.ContainsFunc(m.received, holds) {
		return 0, true // it may have been put together from digits
	}
	if strings.Contains(m.splits.numbers.String(), s.digits) {
		return 0, true
	}
	return m.splits.lastStep, len(m.splits.steps) >= maxSplits
}

func (m *Masker) isSplit(s *secret) bool {
	_, isSplit := m.splitAt(s)
	return isSplit
}

// isRegular reports whether a secret is what the items of many lists spell: a count, or one digit repeated.
func (s *secret) isRegular() bool {
	counting := digitCharacters + "101112"
	return strings.Contains(counting, s.value) || strings.Trim(s.value, s.value[:1]) == ""
}
