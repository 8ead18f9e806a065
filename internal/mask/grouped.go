package mask

import (
	"slices"
	"strings"
	"unicode"
)

const digitCharacters = "0123456789"

// groupedAt returns a secret number that starts at text[start] in groups with the same
// separator between them, as a prompt reads one back, and its end; or nil. In text that the script has
// made, separators may also differ, as in "4 0 1 2, 8 8", or hold numbers, as in "8.mp3,6.mp3".
func (m *Masker) groupedAt(text string, start int, made bool) (found *secret, end int) {
	const maxInSeparator = 2
	if m.longestNumber == 0 || m.starts[text[start]] == 0 || endsInDigit(text[:start]) {
		return nil, 0
	}
	found, end = m.groupsFrom(text, start, made, 0)
	for inSeparator := 1; made && found == nil && inSeparator <= maxInSeparator; inSeparator++ {
		found, end = m.groupsFrom(text, start, made, inSeparator)
	}
	return found, end
}

// groupsFrom is groupedAt for separators that hold so many numbers.
func (m *Masker) groupsFrom(text string, start int, made bool, inSeparator int) (found *secret, end int) {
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
		case inSeparator > 0 && groups == 2: // nothing repeats
		case inSeparator > 0 && s.mayCoincide() && (isMixed || !hasWords || isRegular(s.value)): // dates or amounts
		case isMixed && s.mayCoincide() && (hasWords || groups < max(len(digits), 4)): // a menu, or a date and a time
		case groups == 2 && slices.Contains([]string{".", ",", ":"}, separator): // an amount or a time
		case hasWords && !made && (!long || groups == 2): // "press 1 or 2 or 3"
		case hasWords && len(digits) == 2: // "press 1 or 2"
		case made, long, groups >= 4, startsValue(text, start) && endsValue(text, i):
			found, end = s, i
		}
		next, nextHasWords := separatorAt(text[i:], inSeparator)
		isMixed = isMixed || groups > 1 && !areAlike(next, separator)
		if next == "" || isMixed && !made {
			return found, end
		}
		separator, hasWords = next, hasWords || nextHasWords
		i += len(next)
	}
}

// areAlike reports whether two separators differ at most in their numbers, as in "digit 1 is 8, digit 2 is 6".
func areAlike(a, b string) bool {
	isInNumber := func(r rune) bool { return '0' <= r && r <= '9' }
	return a == b || slices.Equal(strings.FieldsFunc(a, isInNumber), strings.FieldsFunc(b, isInNumber))
}

// isRegular reports whether a secret is what the items of many lists spell: a count, or one digit repeated.
func isRegular(secret string) bool {
	counting := digitCharacters + "101112"
	return strings.Contains(counting, secret) || strings.Trim(secret, secret[:1]) == ""
}

// separatorAt returns what text has before its first number but skip, if that is near. What
// stands in a tag, such as <break time="300ms"/>, is neither digits nor words.
func separatorAt(text string, skip int) (separator string, hasWords bool) {
	const longest = 80
	inTag := false
	for i, r := range text[:min(len(text), longest)] {
		switch {
		case r == '<' || r == '>':
			inTag = r == '<'
		case inTag, isDigit(text[i]) && endsInDigit(text[:i]):
		case isDigit(text[i]) && skip == 0:
			return text[:i], hasWords
		case isDigit(text[i]):
			skip--
		case unicode.IsLetter(r):
			hasWords = true
		}
	}
	return "", false
}
