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
		case hasWords && !made && (!long || groups == 2): // "press 1 or 2 or 3"
		case hasWords && len(digits) == 2: // "press 1 or 2"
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

// piece is a short value in JSON text, at text[start:end], or the one number in a value.
type piece struct {
	start, end    int
	text          string
	before, after string // the rest of that value
}

const maxPiece = 6

// piecesOf returns two readings of a value that may be a piece of a secret. They differ for one
// such as "4," or "a4": the first takes its number alone, and the second the whole.
func piecesOf(text string) (readings [2]piece, ok bool) {
	readings = [2]piece{{text: text}, {text: text}}
	isShort := text != "" && len(text) <= maxPiece
	start, end := strings.IndexAny(text, digitCharacters), strings.LastIndexAny(text, digitCharacters)+1
	if start < 0 || end-start > maxPiece || !isDigits(text[start:end]) {
		return readings, isShort
	}
	readings[0] = piece{text: text[start:end], before: text[:start], after: text[end:]}
	if !isShort {
		readings[1] = readings[0]
	}
	return readings, true
}

// spelledBy returns the secret that the most pieces from the first on spell, and those pieces; or nil.
func (m *Masker) spelledBy(pieces []piece) (found *secret, row []piece) {
	const maxPieces = 64
	if m.starts[pieces[0].text[0]] == 0 {
		return nil, nil
	}
	var joined []byte
	for i, p := range pieces[:min(len(pieces), maxPieces)] {
		joined = append(joined, p.text...)
		if s := m.secretOf(string(joined)); s != nil && !s.onlyUnderName && i > 0 {
			found, row = s, pieces[:i+1]
		}
	}
	return found, row
}

// maskPieces masks the values in a row that together spell a secret, as those
// of pin.split("") do. Values that the source gives are passed over.
func (m *Masker) maskPieces(value string, root location) string {
	const maxValue = 100
	var readings [2][]piece
	m.eachScalar(value, root, func(start, end int, at *location) {
		if end-start > maxValue || at.isKey {
			return
		}
		text := jsontext.Plain(value[start:end])
		if both, ok := piecesOf(text); ok && !m.isAuthored(at.name, text) && !m.isInPieceMask(both[0]) {
			for i, p := range both {
				p.start, p.end = start, end
				readings[i] = append(readings[i], p)
			}
		}
	})
	masked := replacer{text: value}
	for first := 0; first < len(readings[0]); first++ {
		found, row := m.spelledBy(readings[0][first:])
		if other, longer := m.spelledBy(readings[1][first:]); len(longer) > len(row) {
			found, row = other, longer
		}
		if found == nil {
			continue
		}
		mask := m.secretMask(found.value)
		for _, p := range row {
			masked.replace(p.start, p.end, jsontext.Quote(p.before+mask+p.after))
		}
		if m.pieceMasks == nil {
			m.pieceMasks = map[string]bool{}
		}
		m.pieceMasks[mask] = true
		// The same JSON may stand inside a form.
		m.learnForm(strings.Trim(value[row[0].start:row[len(row)-1].end], `"`), found)
		first += len(row) - 1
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
