package mask

import (
	"slices"
	"strings"
	"unicode"
)

const digitCharacters = "0123456789"

// groupedAt returns a secret number that starts at text[start] in groups with the
// same separator between them, as a prompt reads one back, and its end; or nil.
// In text that the script has made, any separator counts.
func (m *Masker) groupedAt(text string, start int, made bool) (found *secret, end int) {
	if m.longestNumber == 0 || m.starts[text[start]] == 0 || endsInDigit(text[:start]) {
		return nil, 0
	}
	digits, separator, hasWords := make([]byte, 0, 32), "", false
	for i, groups := start, 1; ; groups++ {
		for ; i < len(text) && isDigit(text[i]); i++ {
			digits = append(digits, text[i])
			if len(digits) > m.longestNumber {
				return found, end
			}
		}
		s := m.secretOf(string(digits))
		switch long := len(digits) >= shortSecret; {
		case groups == 1:
			separator, hasWords = separatorAt(text[i:])
		case s == nil || s.onlyUnderName:
		case groups == 2 && slices.Contains([]string{".", ",", ":"}, separator): // an amount or a time
		case hasWords && groups == 2: // "press 1 or 2"
		case made && s.mayCoincide():
			// Among other numbers it may be chance, and the real pieces would then stay. See maskScattered.
			if (m.isSplit(s) || !s.isRegular()) && (occurrence{text, start, i}).isWholeList(separator) {
				found, end = s, i
			}
		case hasWords && !long:
		case made, long, groups >= 4, startsValue(text, start) && endsValue(text, i):
			found, end = s, i
		}
		rest, follows := strings.CutPrefix(text[i:], separator)
		i += len(separator)
		if !follows || rest == "" || !isDigit(rest[0]) {
			return found, end
		}
	}
}

// isWholeList reports whether no further number is joined to either end of groups.
func (o occurrence) isWholeList(separator string) bool {
	before, _ := strings.CutSuffix(o.text[:o.start], separator)
	after, _ := strings.CutPrefix(o.text[o.end:], separator)
	return o.standsAlone() && !endsInDigit(before) && (after == "" || !isDigit(after[0]))
}

// separatorAt returns what text has before its first digit, if that is near. What
// stands in a tag, such as <break time="300ms"/>, is neither digits nor words.
func separatorAt(text string) (separator string, hasWords bool) {
	const longest = 80
	inTag := false
	for i, r := range text[:min(len(text), longest)] {
		switch {
		case r == '<' || r == '>':
			inTag = r == '<'
		case inTag:
		case isDigit(text[i]):
			return text[:i], hasWords
		case unicode.IsLetter(r):
			hasWords = true
		}
	}
	return "", false
}
