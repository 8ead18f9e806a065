package trace

import (
	"strings"
	"sync"
	"unicode"
)

// secretPhrases are the words that make a name secret, written without spaces.
var secretPhrases = []string{
	"authorization", "cookie", "token", "apikey", "password", "passwd", "secret",
	"pin", "cvv", "cvc", "securitycode", "ssn",
}

// nameRule decides whether a name says secret.
type nameRule struct {
	phrases map[string]bool
	longest int
}

var usualNames = sync.OnceValue(func() nameRule { return buildNameRule(nil) })

func newNameRule(more []string) nameRule {
	if len(more) == 0 {
		return usualNames()
	}
	return buildNameRule(more)
}

func buildNameRule(more []string) nameRule {
	rule := nameRule{phrases: map[string]bool{}}
	add := func(phrase string) {
		rule.phrases[phrase] = true
		rule.longest = max(rule.longest, len(phrase))
	}
	for _, phrase := range secretPhrases {
		add(phrase)
		add(phrase + "s")
	}
	for _, name := range more {
		add(strings.Join(words(name), ""))
	}
	return rule
}

// matches reports whether one or more whole words of name, in a row, spell a phrase.
func (r nameRule) matches(name string) bool {
	all := words(name)
	for i := range all {
		var phrase []byte
		for _, word := range all[i:] {
			if phrase = append(phrase, word...); len(phrase) > r.longest {
				break
			}
			if r.phrases[string(phrase)] {
				return true
			}
		}
	}
	return false
}

// words splits X-API-Key, xAPIKey and x_api_key2 alike into lower-case words.
func words(name string) []string {
	var found []string
	for _, chunk := range strings.FieldsFunc(name, func(r rune) bool { return !isWordRune(r) }) {
		runes, start := []rune(chunk), 0
		for i := 1; i <= len(runes); i++ {
			if i == len(runes) || startsWord(runes, i) {
				found = append(found, strings.ToLower(string(runes[start:i])))
				start = i
			}
		}
	}
	return found
}

func startsWord(runes []rune, i int) bool {
	previous, current := runes[i-1], runes[i]
	if unicode.IsDigit(previous) != unicode.IsDigit(current) {
		return true
	}
	lowerFollows := i+1 < len(runes) && unicode.IsLower(runes[i+1])
	return unicode.IsUpper(current) && (unicode.IsLower(previous) || lowerFollows)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
