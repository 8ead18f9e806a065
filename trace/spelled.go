package trace

import (
	"slices"
	"strings"
	"unicode"
)

const digitCharacters = "0123456789"

// spelledAt returns the end of a secret number that starts at text[start] in
// groups with the same separator between them, as a prompt reads one back; or 0.
func (m *Masker) spelledAt(text string, start int) (end int) {
	if m.longestNumber == 0 || !isDigit(text[start]) || endsInDigit(text[:start]) {
		return 0
	}
	digits, separator, hasWords := make([]byte, 0, 32), "", false
	for i, groups := start, 1; ; groups++ {
		for ; i < len(text) && isDigit(text[i]); i++ {
			if digits = append(digits, text[i]); len(digits) > m.longestNumber {
				return end
			}
		}
		switch long := len(digits) >= shortSecret; {
		case groups == 1:
			separator, hasWords = separatorAt(text[i:])
		case m.secrets[string(digits)] == "":
		case groups == 2 && slices.Contains([]string{".", ",", ":"}, separator): // an amount or a time
		case hasWords && (!long || groups == 2): // "press 1 or 2 or 3"
		case long, groups >= 4, startsValue(text, start) && endsValue(text, i):
			end = i
		}
		rest, follows := strings.CutPrefix(text[i:], separator)
		if i += len(separator); !follows || rest == "" || !isDigit(rest[0]) {
			return end
		}
	}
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
