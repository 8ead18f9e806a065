package mask

import (
	"slices"
	"unicode"
)

const digitCharacters = "0123456789"

// groupedAt returns a secret number that starts at text[start] in groups with the
// same separator between them, as a prompt reads one back, and its end; or nil. In text that
// the script has made, any separator counts, and they may differ, as in "4 0 1 2, 8 8".
func (m *Masker) groupedAt(text string, start int, made bool) (found *secret, end int) {
	if m.longestNumber == 0 || m.starts[text[start]] == 0 || endsInDigit(text[:start]) {
		return nil, 0
	}
	digits, separator, hasWords, isMixed := make([]byte, 0, 32), "", false, false
	for i, groups := start, 1; ; groups++ {
		for ; i < len(text) && isDigit(text[i]); i++ {
			digits = append(digits, text[i])
			if len(digits) > m.longestNumber {
				return found, end
			}
		}
		s := m.secretOf(string(digits))
		switch long := len(digits) >= shortSecret; {
		case groups == 1 || s == nil || s.onlyUnderName:
		case groups == 2 && slices.Contains([]string{".", ",", ":"}, separator): // an amount or a time
		case hasWords && (groups == 2 || !made && !long): // "press 1 or 2 or 3"
		case isMixed && len(digits) < len(s.digits): // a part of a card
		case made && s.mayCoincide():
			// Among other numbers it may be chance, and the real pieces would then stay. See maskScattered.
			isPlain := !isMixed || !hasWords && groups == len(digits)
			if isPlain && (occurrence{text, start, i}).isWholeList(separator) && (!s.isRegular() || m.isSplit(s)) {
				found, end = s, i
			}
		case made, long, groups >= 4, startsValue(text, start) && endsValue(text, i):
			found, end = s, i
		}
		next, nextHasWords := separatorAt(text[i:])
		isMixed = isMixed || groups > 1 && next != separator
		if next == "" || isMixed && !made {
			return found, end
		}
		separator, hasWords = next, hasWords || nextHasWords
		i += len(next)
	}
}

// isWholeList reports whether no further number stands close to either end of groups.
func (o occurrence) isWholeList(separator string) bool {
	reach := max(len(separator), len(", ")) + 1
	before, after := o.text[max(o.start-reach, 0):o.start], o.text[o.end:min(o.end+reach, len(o.text))]
	return o.standsAlone() && !hasClass(before, digitByte) && !hasClass(after, digitByte)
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
