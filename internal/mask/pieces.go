package mask

// This file finds a secret that a script has split over several values, as password.split("") does.

import (
	"encoding/json"
	"slices"
	"strings"

	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/trace"
)

// piece is a short value in JSON text, at text[start:end], or the one digit in a longer value.
type piece struct {
	start, end    int
	text          string
	before, after string // the rest of that value
}

func wholePiece(text string) (p piece, ok bool) {
	const maxPiece = 6
	return piece{text: text}, text != "" && len(text) <= maxPiece
}

func digitPiece(text string) (p piece, ok bool) {
	i := strings.IndexAny(text, digitCharacters)
	if i < 0 || i != strings.LastIndexAny(text, digitCharacters) || Pattern.MatchString(text) {
		return piece{}, false
	}
	return piece{text: text[i : i+1], before: text[:i], after: text[i+1:]}, true
}

// maskPieces masks the values in a row that together spell a secret. Values that the source gives are passed over.
func (m *Masker) maskPieces(value string, root location) string {
	value = m.maskRow(value, root, wholePiece)
	if m.longestNumber > 0 {
		value = m.maskRow(value, root, digitPiece)
	}
	return value
}

func (m *Masker) maskRow(value string, root location, pieceOf func(string) (piece, bool)) string {
	const maxToken, maxForm = 100, 2 << 10
	var row []piece
	m.eachScalar(value, root, func(start, end int, at *location) {
		if end-start > maxToken || at.isKey {
			return
		}
		text := jsontext.Plain(value[start:end])
		if p, ok := pieceOf(text); ok && !m.isAuthored(at.name, text) {
			p.start, p.end = start, end
			row = append(row, p)
		}
	})
	masked := replacer{text: value}
	for first := 0; first < len(row); first++ {
		s, pieces := m.spelledBy(row[first:])
		if s == nil {
			continue
		}
		mask := m.secretMask(s.value)
		for _, p := range pieces {
			masked.replace(p.start, p.end, jsontext.Quote(p.before+mask+p.after))
		}
		if m.pieceMasks == nil {
			m.pieceMasks = map[string]bool{}
		}
		m.pieceMasks[mask] = true
		// The same JSON may stand inside a form.
		if form := value[pieces[0].start:pieces[len(pieces)-1].end]; len(form) <= maxForm {
			m.learnForm(strings.Trim(form, `"`), s)
		}
		first += len(pieces) - 1
	}
	return masked.String()
}

// maskPiecesAcross finds a secret that goes out a piece to a step, as in a loop of prompts.
func (m *Masker) maskPiecesAcross(steps []trace.Step) {
	if len(steps) < 2 || len(m.secrets) == 0 {
		return
	}
	var all jsontext.Array
	for i := range steps {
		all.Add(namedInputs(&steps[i]))
	}
	inputs := all.String()
	if masked := m.maskPieces(inputs, location{origin: byScript}); masked != inputs {
		for i, value := range slices.Collect(jsontext.Items(masked)) {
			setNamedInputs(&steps[i], value)
		}
	}
}

// namedInputs returns a step's inputs as an object. A console step's go by their names in Authored.Values.
func namedInputs(s *trace.Step) string {
	if !s.IsLog() {
		return string(s.Inputs)
	}
	var named jsontext.Object
	for index, argument := range slices.Collect(jsontext.Items(string(s.Inputs))) {
		named.Add(ConsoleArgument(s.Line, index), argument)
	}
	return named.String()
}

func setNamedInputs(s *trace.Step, inputs string) {
	if s.IsLog() {
		var arguments jsontext.Array
		for _, argument := range jsontext.Members(inputs) {
			arguments.Add(argument)
		}
		inputs = arguments.String()
	}
	s.Inputs = json.RawMessage(inputs)
}

// spelledBy returns the secret that the most pieces from the first on spell, and those pieces; or nil.
func (m *Masker) spelledBy(row []piece) (found *secret, pieces []piece) {
	const maxPieces = 64
	if m.starts[row[0].text[0]] == 0 {
		return nil, nil
	}
	joined := make([]byte, 0, 32)
	for i, p := range row[:min(len(row), maxPieces)] {
		joined = append(joined, p.text...)
		s := m.secretOf(string(joined))
		switch {
		case s == nil || i == 0 || s.onlyUnderName:
		case m.isSplit(s) && (s.mayCoincide() || len(joined) < len(s.digits)):
			// It may be chance or a part, and other pieces would then stay. See maskScattered.
		case !s.mayCoincide() || !s.isRegular():
			found, pieces = s, row[:i+1]
		}
		if len(joined) >= shortSecret && m.lengths[string(joined[:shortSecret])] == nil {
			break
		}
	}
	return found, pieces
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
