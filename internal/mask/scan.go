package mask

// This file has the passes that every byte of a trace goes through.

import (
	"iter"
	"slices"
	"strings"

	"example.com/callscript/internal/text/jsontext"
)

// The classes of bytes.
const (
	digitByte       = 1 << iota
	base64Byte      // of its alphabet
	groupByte       // may stand between the groups of a card's digits
	punctuationByte // of JSON
	hintByte        // without which text shows no secret
)

var classes = func() (table [256]uint8) {
	for class, members := range map[uint8]string{
		digitByte:  digitCharacters,
		base64Byte: digitCharacters + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/",
		groupByte:  " -+.\u00a0", punctuationByte: "{}[],: \t\r\n", hintByte: ":=<{[",
	} {
		for _, c := range []byte(members) {
			table[c] |= class
		}
	}
	return table
}()

func hasClass(text string, class uint8) bool {
	for i := range len(text) {
		if classes[text[i]]&class != 0 {
			return true
		}
	}
	return false
}

// mayHold reports false only for text, plain or JSON, in which masking would find nothing. Most is so.
func (m *Masker) mayHold(text string) bool {
	hasEscape := strings.IndexByte(text, '%') >= 0 || strings.IndexByte(text, '\\') >= 0 // it may hide anything
	return hasEscape || m.mayShow(text)
}

// mayShow is mayHold for text that is read as it stands.
func (m *Masker) mayShow(text string) bool {
	if m.longestNumber > 0 && strings.IndexAny(text, digitCharacters) != strings.LastIndexAny(text, digitCharacters) {
		return true // two digits may be a secret in groups
	}
	return mayHoldCard(text) || len(m.secrets) > 0 && (m.mayHoldForm(text) || m.mayHoldEncoded(text))
}

func mayHoldCard(text string) bool {
	for run := range runsOf(text, digitByte|groupByte, shortestCard) {
		digits := 0
		for i := range len(run) {
			digits += int(classes[run[i]] & digitByte)
		}
		if digits >= shortestCard {
			return true
		}
	}
	return false
}

func (m *Masker) mayHoldForm(text string) bool {
	for i := range len(text) {
		if m.mayStart(text, i) && m.hasFormAt(text, i) {
			return true
		}
	}
	return false
}

func (m *Masker) mayHoldEncoded(text string) bool {
	for run := range runsOf(text, base64Byte, m.shortestEncoded) {
		if m.hidesSecret(run) {
			return true
		}
	}
	return false
}

// runsOf yields the longest runs of bytes of a class that have at least minLength. It looks
// back from where such a run would have to reach, and so passes over most bytes.
func runsOf(text string, class uint8, minLength int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for from := 0; minLength <= len(text)-from; {
			start, end := from+minLength, from+minLength
			for start > from && classes[text[start-1]]&class != 0 {
				start--
			}
			if start > from {
				from = start
				continue
			}
			for end < len(text) && classes[text[end]]&class != 0 {
				end++
			}
			if !yield(text[start:end]) {
				return
			}
			from = end
		}
	}
}

// mayStart judges by two bytes whether a form of a secret starts at text[i].
func (f *forms) mayStart(text string, i int) bool {
	if i+1 == len(text) {
		return f.starts[text[i]] != 0
	}
	return f.starts[text[i]]>>(text[i+1]%32)&1 != 0
}

func (m *Masker) hasFormAt(text string, i int) bool {
	isForm := func(length int) bool { return i+length <= len(text) && m.secretOf(text[i:i+length]) != nil }
	return slices.ContainsFunc(m.lengths[text[i:min(i+shortSecret, len(text))]], isForm) ||
		slices.ContainsFunc(m.shortLengths, isForm)
}

// eachScalar visits the names and scalar values of JSON text. An array's items go by its name.
func (m *Masker) eachScalar(value string, at location, visit func(start, end int, at *location)) {
	parents := make([]location, 0, 8)
	for i := 0; i < len(value); {
		end := i + 1
		switch c := value[i]; {
		case c == '{' || c == '[':
			parents = append(parents, at)
		case c == '}' || c == ']':
			at = parents[len(parents)-1]
			parents = parents[:len(parents)-1]
		case c == '"':
			end = jsontext.StringEnd(value, i)
			if !isBeforeColon(value, end) {
				visit(i, end, &at)
				break
			}
			parent := &parents[len(parents)-1]
			at = location{origin: parent.origin, isKey: true}
			visit(i, end, &at)
			at.isKey, at.name = false, jsontext.Plain(value[i:end])
			at.secretName = m.secretName(at.name, parent.secretName)
		case classes[c]&punctuationByte == 0:
			for end < len(value) && classes[value[end]]&punctuationByte == 0 {
				end++
			}
			visit(i, end, &at)
		}
		i = end
	}
}

func isBeforeColon(value string, i int) bool {
	for i < len(value) && value[i] <= ' ' {
		i++
	}
	return strings.HasPrefix(value[i:], ":")
}
