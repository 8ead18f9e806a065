package mask

// This file finds a secret that a script has split over several values, as pin.split("") does.

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/trace"
)

// scalar is a value in JSON text, with the pieces of secrets that it has been found to hold.
type scalar struct {
	start, end int
	text       string
	found      []match
}

// piece is the part of a value, at in.text[start:end], that may be a part of a secret.
type piece struct {
	in         *scalar
	start, end int
}

func (p piece) text() string { return p.in.text[p.start:p.end] }

// column names the numbers that stand at the same place in values with the same name and words.
type column struct {
	name, words string
	index       int
}

// readings are the rows of pieces in which a secret may be spelled.
type readings struct {
	short   []piece // values, whole
	groups  []piece // the same, but of any value with one short number, that number
	digits  []piece // the same, for a number of one digit
	numbers []piece // all that the values hold
	columns map[column][]piece
}

// read adds a value's pieces to the rows that they belong in.
func (m *Masker) read(r *readings, in *scalar, name string) {
	const maxShort = 6
	numbers := m.numbersIn(in)
	number, hasOne := onlyNumber(numbers)
	add := func(row *[]piece, maxDigits int) {
		if hasOne && len(number.text()) <= maxDigits {
			*row = append(*row, number)
		} else if in.text != "" && len(in.text) <= maxShort {
			*row = append(*row, piece{in, 0, len(in.text)})
		}
	}
	add(&r.short, 0)
	add(&r.groups, maxShort)
	add(&r.digits, 1)
	if m.longestNumber == 0 || numbers == nil {
		return
	}
	r.numbers = append(r.numbers, numbers...)
	words := strings.Join(strings.FieldsFunc(in.text, func(c rune) bool { return !unicode.IsLetter(c) }), "")
	for index, number := range numbers {
		key := column{name, words, index}
		r.columns[key] = append(r.columns[key], number)
	}
}

// onlyNumber returns a value's one number. Beside it, one in a word, as in mp3 or 300ms, does not count.
func onlyNumber(numbers []piece) (only piece, ok bool) {
	if len(numbers) == 1 {
		return numbers[0], true
	}
	for _, p := range numbers {
		before, _ := utf8.DecodeLastRuneInString(p.in.text[:p.start])
		after, _ := utf8.DecodeRuneInString(p.in.text[p.end:])
		if unicode.IsLetter(before) || unicode.IsLetter(after) {
			continue
		}
		if ok {
			return piece{}, false
		}
		only, ok = p, true
	}
	return only, ok
}

// numbersIn returns the runs of digits in a value, but for those of masks.
func (m *Masker) numbersIn(in *scalar) (numbers []piece) {
	for i := 0; i < len(in.text); i++ {
		if length := m.pieceMaskAt(in.text[i:]); length > 0 {
			i += length - 1
		} else if length := len(in.text[i:]) - len(strings.TrimLeft(in.text[i:], digitCharacters)); length > 0 {
			numbers = append(numbers, piece{in, i, i + length})
			i += length - 1
		}
	}
	return numbers
}

// maskPieces masks the parts of values that together spell a secret. Values that the source gives are passed over.
func (m *Masker) maskPieces(value string, root location) string {
	const maxValue = 100
	var scalars []*scalar
	r := readings{columns: map[column][]piece{}}
	m.eachScalar(value, root, func(start, end int, at *location) {
		if end-start > maxValue || at.isKey {
			return
		}
		if text := jsontext.Plain(value[start:end]); !m.isAuthored(at.name, text) {
			scalars = append(scalars, &scalar{start: start, end: end, text: text})
			m.read(&r, scalars[len(scalars)-1], at.name)
		}
	})
	m.findSpelled(value, r.short, false)
	m.findSpelled(value, r.groups, false)
	m.findSpelled(value, r.digits, false)
	m.findSpelled(value, r.numbers, true)
	for _, row := range r.columns {
		m.findSpelled(value, row, true)
	}
	masked := replacer{text: value}
	for _, in := range scalars {
		if in.found != nil {
			masked.replace(in.start, in.end, jsontext.Quote(m.maskFound(in)))
		}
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

// findSpelled notes the secrets that pieces of value spell. A table's numbers often spell
// a short secret by chance, so with isLoose the row must spell nothing else, and not be regular.
func (m *Masker) findSpelled(value string, row []piece, isLoose bool) {
	const maxForm = 2 << 10
	var only *secret
	for first := 0; first < len(row); first++ {
		s, pieces := m.spelledBy(row[first:])
		if first == 0 && s != nil && spellsOnly(row, s.value) && !isRegular(s.value) {
			only = s
		}
		if s == nil || isLoose && s.mayCoincide() && s != only {
			continue
		}
		for _, p := range pieces {
			p.in.found = append(p.in.found, match{start: p.start, end: p.end, value: s.value})
		}
		// The same JSON may stand inside a form.
		if form := value[pieces[0].in.start:pieces[len(pieces)-1].in.end]; len(form) <= maxForm {
			m.learnForm(strings.Trim(form, `"`), s)
		}
		first += len(pieces) - 1
	}
}

// spellsOnly reports whether a row is a secret, once or again and again.
func spellsOnly(row []piece, secret string) bool {
	var joined strings.Builder
	for _, p := range row {
		joined.WriteString(p.text())
	}
	return strings.ReplaceAll(joined.String(), secret, "") == ""
}

// spelledBy returns the secret that the most pieces from the first on spell, in
// more than one value, and those pieces; or nil.
func (m *Masker) spelledBy(row []piece) (found *secret, pieces []piece) {
	const maxPieces = 64
	if m.starts[row[0].text()[0]] == 0 {
		return nil, nil
	}
	joined := make([]byte, 0, 32)
	for i, p := range row[:min(len(row), maxPieces)] {
		joined = append(joined, p.text()...)
		if s := m.secretOf(string(joined)); s != nil && !s.onlyUnderName && p.in != row[0].in {
			found, pieces = s, row[:i+1]
		}
		if len(joined) >= shortSecret && m.lengths[string(joined[:shortSecret])] == nil {
			break
		}
	}
	return found, pieces
}

func (m *Masker) maskFound(in *scalar) string {
	if m.pieceMasks == nil {
		m.pieceMasks = map[string]bool{}
	}
	slices.SortFunc(in.found, byPosition)
	masked := replacer{text: in.text}
	for _, found := range in.found {
		if found.end > masked.done {
			mask := m.secretMask(found.value)
			m.pieceMasks[mask] = true
			masked.replace(max(masked.done, found.start), found.end, mask)
		}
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
