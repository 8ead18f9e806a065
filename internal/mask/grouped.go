package mask

import (
	"slices"
	"strings"
	"unicode"

	"example.com/callscript/internal/text/jsontext"
)

const digitCharacters = "0123456789"

// groupedAt returns a secret number that starts at text[start] in groups with the
// same separator between them, as a prompt reads one back, and its end; or nil.
// In text that the script has made, any separator counts.
func (m *Masker) groupedAt(text string, start int, made bool) (found *secret, end int) {
	if m.longestNumber == 0 || !isDigit(text[start]) || endsInDigit(text[:start]) {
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
		case hasWords && (!long && !made || groups == 2): // "press 1 or 2 or 3"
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

// piece is a short value in JSON text, at text[start:end], or the one digit in a longer value.
type piece struct {
	start, end    int
	text          string
	before, after string // the rest of that value
}

// pieceOf returns the part of a value that may be a piece of a secret.
func pieceOf(text string) (p piece, ok bool) {
	const maxPiece = 6
	if i := strings.IndexAny(text, digitCharacters); i >= 0 && i == strings.LastIndexAny(text, digitCharacters) &&
		len(text) > 2 {
		return piece{text: text[i : i+1], before: text[:i], after: text[i+1:]}, true
	}
	return piece{text: text}, text != "" && len(text) <= maxPiece
}

// maskPieces masks the values in a row that together spell a secret, as those
// of pin.split("") do. Values that the source gives are passed over.
func (m *Masker) maskPieces(value string, root location) string {
	const maxValue, maxPieces = 100, 64
	var pieces []piece
	m.eachScalar(value, root, func(start, end int, at *location) {
		if end-start > maxValue || at.isKey {
			return
		}
		text := jsontext.Plain(value[start:end])
		if p, ok := pieceOf(text); ok && !m.isAuthored(at.name, text) && !m.isInPieceMask(p) {
			p.start, p.end = start, end
			pieces = append(pieces, p)
		}
	})
	masked := replacer{text: value}
	for first := 0; first < len(pieces); first++ {
		var found *secret
		var joined []byte
		last := first
		for i := first; i < min(first+maxPieces, len(pieces)) && m.starts[pieces[first].text[0]] != 0; i++ {
			joined = append(joined, pieces[i].text...)
			if s := m.secretOf(string(joined)); s != nil && !s.onlyUnderName && i > first {
				found, last = s, i
			}
		}
		if found == nil {
			continue
		}
		mask := m.secretMask(found.value)
		for _, p := range pieces[first : last+1] {
			masked.replace(p.start, p.end, jsontext.Quote(p.before+mask+p.after))
		}
		if m.pieceMasks == nil {
			m.pieceMasks = map[string]bool{}
		}
		m.pieceMasks[mask] = true
		// The same JSON may stand inside a form.
		m.learnForm(strings.Trim(value[pieces[first].start:pieces[last].end], `"`), found)
		first = last
	}
	return masked.String()
}

// pieceMaskAt returns the length of the mask of a piece that text starts with, or 0. Such text is
// looked at again, and a mask in the mask's own number would give a secret away.
func (m *Masker) pieceMaskAt(text string) int {
	const longest = len("[secret 1000000000]")
	if m.pieceMasks == nil || !strings.HasPrefix(text, "[") {
		return 0
	}
	length := strings.IndexByte(text[:min(len(text), longest)], ']') + 1
	if !m.pieceMasks[text[:length]] {
		return 0
	}
	return length
}

func (m *Masker) isInPieceMask(p piece) bool {
	start := strings.LastIndexByte(p.before, '[')
	return start >= 0 && m.pieceMaskAt(p.before[start:]+p.text+p.after) > len(p.before)-start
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
