package mask

// The text of a trace cannot show whether "Message 1 of 4", "Message 2 of 4" and so on
// spell a PIN of 1234 or only count. The run knows whether the script took that PIN apart.

import "strings"

// Splits holds the digits of the texts that a script has taken apart. Any of them may
// turn out to hold a secret. The zero value is ready to use.
type Splits struct {
	steps    map[string]int // by the digits of each text, the steps that had been taken before
	last     string
	lastStep int
	bytes    int // past maxSplitsBytes nothing more is noted, and any secret may have been split
}

const (
	// MaxSplitText is the longest text that is noted. A script hardly splits a secret inside a longer one.
	MaxSplitText   = 2000
	maxSplitsBytes = 64 << 10
)

func (s *Splits) isFull() bool { return s.bytes > maxSplitsBytes }

// Note records that the script takes text apart, after so many steps.
func (s *Splits) Note(text string, step int) {
	if len(text) < 2 || text == s.last || s.isFull() {
		return
	}
	s.last = text
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
	if _, isKnown := s.steps[digits]; isKnown || len(digits) < 2 {
		return
	}
	if s.steps == nil {
		s.steps = map[string]int{}
	}
	s.steps[digits], s.lastStep = step, step
	s.bytes += len(digits)
}

// NoteCharacter records that the script may have taken a character from a text that is not known.
func (s *Splits) NoteCharacter(character string, step int) {
	if isDigits(character) && !s.isFull() {
		s.bytes, s.lastStep = maxSplitsBytes+1, step
	}
}

// splitSecrets is what a Masker has found in its Splits.
type splitSecrets struct {
	all            map[*secret]bool
	firstStep      int // at which one was split
	secrets, bytes int // how many the Masker and its Splits had then
}

func (m *Masker) isSplit(s *secret) bool { return m.findSplit().all[s] }

// findSplit returns the secret numbers that the script has taken apart.
func (m *Masker) findSplit() *splitSecrets {
	found := &m.split
	if m.splits == nil || m.splits.bytes == 0 || m.longestNumber == 0 ||
		found.secrets == len(m.secrets) && found.bytes == m.splits.bytes {
		return found
	}
	*found = splitSecrets{map[*secret]bool{}, m.splits.lastStep, len(m.secrets), m.splits.bytes}
	add := func(s *secret, step int) {
		if s != nil && !s.onlyUnderName && len(s.value) <= maxScattered && isDigits(s.value) {
			found.all[s], found.firstStep = true, min(found.firstStep, step)
		}
	}
	for digits, step := range m.splits.steps {
		for start := range len(digits) {
			for end := start + 2; end <= min(start+maxScattered, len(digits)) && m.mayStart(digits, start); end++ {
				add(m.secretOf(digits[start:end]), step)
			}
		}
	}
	if m.splits.isFull() {
		for _, s := range m.secrets {
			add(s, m.splits.lastStep)
		}
	}
	return found
}
