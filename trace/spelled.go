package trace

import (
	"strings"
	"unicode"
)

const (
	digitCharacters = "0123456789"
	// These bound the search for a number that is spelled out.
	longestSpelled, longestSeparator = 64, 32
)

// spelledAt returns the end of a secret number that starts at text[start] in
// groups with the same separator between them, as a prompt reads one back; or 0.
func (m *Masker) spelledAt(text string, start int) (end int) {
	if !m.hasNumbers || !isDigit(text[start]) || endsInDigit(text[:start]) {
		return 0
	}
	digits, separator := make([]byte, 0, longestSpelled), ""
	for i, groups := start, 1; ; groups++ {
		for ; i < len(text) && isDigit(text[i]); i++ {
			if digits = append(digits, text[i]); len(digits) == longestSpelled {
				return end
			}
		}
		if groups == 1 {
			ahead := text[i:min(i+longestSeparator, len(text))]
			separator = ahead[:max(strings.IndexAny(ahead, digitCharacters), 0)]
		} else if m.secrets[string(digits)] != "" {
			// Few digits may be there by chance: 1.25, 12:30, "1 of 2", or part of a phone number.
			byChance := groups == 2 && (separator == "." || separator == ":" || strings.ContainsFunc(separator, unicode.IsLetter))
			if len(digits) >= shortSecret || !byChance && startsValue(text, start) && endsValue(text, i) {
				end = i
			}
		}
		rest, follows := strings.CutPrefix(text[i:], separator)
		if i += len(separator); !follows || rest == "" || !isDigit(rest[0]) {
			return end
		}
	}
}
