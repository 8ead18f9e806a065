package mask

// Most replies echo nothing, and a replay needs them whole. So a reply loses only
// the numbers that can be seen to repeat the pieces of a secret which were sent.

import (
	"slices"
	"strings"

	"example.com/callscript/internal/text/placeholder"
)

// sentValue is one that has had pieces masked.
type sentValue struct{ name, text string }

// isEchoedBy reports whether a reply's value holds it. A bare number must have the same name.
func (s sentValue) isEchoedBy(name, text string) bool {
	if isDigits(s.text) {
		return name == s.name && text == s.text
	}
	return strings.Contains(text, s.text)
}

// maskExchange masks the pieces in what was sent, and their echoes in its reply.
func (m *Masker) maskExchange(editSent, editReply func(textEdit)) {
	const maxSent = 64
	if m.scattered.all == nil {
		return
	}
	var sent []sentValue
	echoesAll := m.spellsScattered(editSent) && m.spellsScattered(editReply)
	editSent(func(name, text string) string {
		masked := m.maskPiecesIn(name, text)
		if masked != text && len(sent) < maxSent {
			sent = append(sent, sentValue{name, strings.TrimPrefix(decoded(text), placeholder.Origin(text))})
		}
		return masked
	})
	if sent == nil {
		return
	}
	editReply(func(name, text string) string {
		plain := decoded(text)
		if echoesAll || slices.ContainsFunc(sent, func(s sentValue) bool { return s.isEchoedBy(name, plain) }) {
			return m.maskPiecesIn(name, text)
		}
		return text
	})
}

func (m *Masker) spellsScattered(editAll func(textEdit)) bool {
	var numbers places
	editAll(m.readInto(&numbers))
	return slices.ContainsFunc(m.scattered.all, func(s *secret) bool {
		return numbers.piecesOf(s.digits, 1, nil) != nil || numbers.reordered(s.digits, m.splits.parts[s.digits]) != nil
	})
}

func decoded(text string) string {
	views := decodings(text)
	return views.texts[len(views.offsets)]
}
