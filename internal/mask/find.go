package mask

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// match is a secret or card number at text[start:end].
type match struct {
	start, end int
	value      string
	isCard     bool
}

// byPosition puts the longest match at an offset first.
func byPosition(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) }

// maxEncodings allows for a URL in the query of a URL in a form.
const maxEncodings = 4

// views are a text as it stands, and as it reads after each percent-decoding.
type views struct {
	texts   []string
	offsets [][]int32 // of each text but the first, in the one before
}

func decodings(text string) views {
	v := views{texts: []string{text}}
	for len(v.offsets) < maxEncodings {
		decoded, from := percentDecode(v.texts[len(v.offsets)])
		if from == nil {
			break
		}
		v.texts, v.offsets = append(v.texts, decoded), append(v.offsets, from)
	}
	return v
}

// offsetOf maps an offset in texts[depth] to one in the text as it stands.
func (v views) offsetOf(offset, depth int) int {
	for _, from := range slices.Backward(v.offsets[:depth]) {
		offset = int(from[offset])
	}
	return offset
}

// findAll looks in each view of text, so that it does not matter how much of it was encoded.
func (m *Masker) findAll(text string, at location) (found []match) {
	views := decodings(text)
	for depth, view := range views.texts {
		if !m.mayShow(view) {
			continue
		}
		for _, inView := range m.findIn(view, at, depth > 0, depth == len(views.offsets)) {
			inView.start, inView.end = views.offsetOf(inView.start, depth), views.offsetOf(inView.end, depth)
			found = append(found, inView)
		}
	}
	slices.SortStableFunc(found, byPosition)
	return found
}

// findIn looks in one view of a text. What may be there by chance is judged by its
// surroundings, which only the last view shows.
func (m *Masker) findIn(view string, at location, isDecoded, isLast bool) (found []match) {
	for i := 0; i < len(view); i++ {
		if length := m.pieceMaskAt(view[i:]); length > 0 {
			i += length - 1
			continue
		}
		if s, end := m.secretAt(view, i, at, isLast); s != nil {
			found = append(found, match{i, end, s.value, s.isCard})
		} else if encoded := m.encodedSecretAt(view, i); encoded != "" {
			found = append(found, match{i, i + len(encoded), encoded, false})
		}
		if !isDigit(view[i]) {
			continue
		}
		if s, end := m.groupedAt(view, i, at.origin == byScript); s != nil &&
			!m.isGroupedByChance(s, occurrence{view, i, end}, at) {
			found = append(found, match{i, end, s.value, s.isCard})
			m.learnForm(view[i:end], s) // a reply may echo it
			if at.origin == byScript {
				s.noteJoined(occurrence{view, i, end})
			}
		}
		if card, end := cardAt(view, i); end > 0 && (isDecoded || isLast) && !(occurrence{view, i, end}).isInUUID() {
			found = append(found, match{i, end, card, true})
		}
	}
	return found
}

// percentDecode also returns where in text each decoded byte, and the end, came
// from; or nil if text has no escape.
func percentDecode(text string) (string, []int32) {
	if !strings.Contains(text, "%") {
		return text, nil
	}
	decoded, offsets := make([]byte, 0, len(text)), make([]int32, 0, len(text)+1)
	for i := 0; i < len(text); i++ {
		decoded = append(decoded, text[i])
		offsets = append(offsets, int32(i))
		if text[i] == '%' && i+2 < len(text) && !startsTrack(text[i:]) {
			if c, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				decoded[len(decoded)-1], i = byte(c), i+2
			}
		}
	}
	if len(decoded) == len(text) {
		return text, nil
	}
	return string(decoded), append(offsets, int32(len(text)))
}

// startsTrack reports whether text starts as a card's first magnetic track does, with %B and the number.
func startsTrack(text string) bool {
	return strings.HasPrefix(text, "%B") && len(text) >= 2+shortestCard && isDigits(text[2:2+shortestCard])
}

// secretAt returns the longest secret that starts at text[i] and must be masked there, and its end.
func (m *Masker) secretAt(text string, i int, at location, isDecoded bool) (found *secret, end int) {
	if !m.mayStart(text, i) {
		return nil, 0
	}
	var long []int
	if i+shortSecret <= len(text) {
		long = m.lengths[text[i:i+shortSecret]]
	}
	for _, lengths := range [...][]int{long, m.shortLengths} {
		for _, n := range slices.Backward(lengths) {
			if i+n > len(text) {
				continue
			}
			s := m.secretOf(text[i : i+n])
			// Digits read the same once the text is decoded, unless a % before them made them look like an escape.
			if s == nil || !isDecoded && isDigits(s.value) && !strings.Contains(text[max(i-2, 0):i], "%") {
				continue
			}
			if m.mustMask(s, occurrence{text, i, i + n}, at) {
				return s, i + n
			}
		}
	}
	return nil, 0
}

// encodedSecretAt returns the run of base64 at text[i], if that hides a secret.
func (m *Masker) encodedSecretAt(text string, i int) string {
	if encoded := base64At(text, i); len(encoded) >= m.shortestEncoded && m.hidesSecret(encoded) {
		return encoded
	}
	return ""
}

// base64At returns the run of base64 that starts at text[i], if it is long
// enough to hold a login.
func base64At(text string, i int) string {
	if i > 0 && classes[text[i-1]]&base64Byte != 0 {
		return ""
	}
	end := i
	for end < len(text) && classes[text[end]]&base64Byte != 0 {
		end++
	}
	if end-i < shortSecret {
		return ""
	}
	return text[i : len(text)-len(strings.TrimLeft(text[end:], "="))]
}

// hidesSecret reports whether encoded is a secret, or a login with one, in base64.
func (m *Masker) hidesSecret(encoded string) bool {
	decoded, err := base64.RawStdEncoding.AppendDecode(make([]byte, 0, 64), []byte(strings.TrimRight(encoded, "=")))
	if err != nil {
		return false
	}
	user, password, isLogin := bytes.Cut(decoded, []byte(":"))
	return m.secretOf(string(decoded)) != nil ||
		isLogin && (m.secretOf(string(user)) != nil || m.secretOf(string(password)) != nil)
}

// joiners continue a number when a digit stands on both sides: 202-555-0143, 12:30.
const joiners = " -.:"

func startsValue(text string, i int) bool {
	last, size := utf8.DecodeLastRuneInString(text[:i])
	joined := strings.ContainsRune(joiners, last) && isDigit(text[i]) && endsInDigit(text[:i-size])
	return !isWordRune(last) && last != '%' && last != '_' && !joined
}

func endsValue(text string, end int) bool {
	next, size := utf8.DecodeRuneInString(text[end:])
	joined := strings.ContainsRune(joiners, next) && endsInDigit(text[:end]) && end+size < len(text) &&
		isDigit(text[end+size])
	return !isWordRune(next) && next != '_' && !joined
}
