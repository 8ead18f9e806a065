package mask

// This file masks the pieces of a split number wherever they stand, as in "Digit 1 is 8, digit 2
// is 6". It reads text in which all else has been masked. A counter cannot be told from a piece,
// and to mask only the numbers that the secret holds would show which those are. So if the
// script's numbers spell the secret in order, every one that is as short as a piece is masked.

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"example.com/callscript/internal/text/placeholder"
	"example.com/callscript/trace"
)

const (
	// maxScattered is the most digits of a secret that is looked for.
	maxScattered = 32
	// commonNumber is the most digits of a piece that other numbers are often equal to.
	commonNumber = 2
)

// scatter is one search for the pieces of the secrets that a script has split.
type scatter struct {
	*Masker
	literals map[string][]surroundings // of the numbers in the author's texts
	places   map[string][]int          // of each number, among all that have been read
	count    int
	byLength [commonNumber + 1]*secret // whose piece any number of that length may be
	byValue  map[string]*secret
}

// numberEdit returns what to put in place of a number, or "" to leave it.
type numberEdit func(number string) string

// newScatter returns nil if the script has split no secret.
func (m *Masker) newScatter() *scatter {
	if len(m.findSplit().all) == 0 {
		return nil
	}
	s := &scatter{
		Masker: m, literals: map[string][]surroundings{}, places: map[string][]int{}, byValue: map[string]*secret{},
	}
	// The 1 of "digits/1" is not taken for the author's if the script may have joined it to "digits/".
	isJoinable := func(text string) bool {
		_, found := slices.BinarySearch(m.authored.Texts, text)
		return found && text != ""
	}
	for _, text := range m.authored.Texts {
		for start, end := range numbersIn(text) {
			around := surroundings{text[:start], text[end:]}
			if strings.ContainsFunc(text, unicode.IsLetter) && !isJoinable(around.before) && !isJoinable(around.after) {
				s.literals[text[start:end]] = append(s.literals[text[start:end]], around)
			}
		}
	}
	return s
}

// maskScattered masks a trace from the step at which a secret was first split.
func (m *Masker) maskScattered(t *trace.Trace) {
	s := m.newScatter()
	if s == nil {
		return
	}
	steps := t.Steps[min(m.split.firstStep, len(t.Steps)):]
	for i := range steps {
		s.editMade(&steps[i], s.read)
	}
	s.editEnd(t, s.read)
	if !s.findPieces() {
		return
	}
	for i := range steps {
		hasPieces := false
		hide := func(number string) string {
			mask := s.maskOf(number)
			hasPieces = hasPieces || mask != ""
			return mask
		}
		s.editMade(&steps[i], hide)
		if hasPieces {
			s.editReply(&steps[i], s.maskOf)
		}
	}
	s.editEnd(t, s.maskOf)
}

// maskScatteredIn is maskScattered for one text.
func (m *Masker) maskScatteredIn(text string) string {
	s := m.newScatter()
	if s == nil {
		return text
	}
	if s.editText(text, s.read); !s.findPieces() {
		return text
	}
	return s.editText(text, s.maskOf)
}

func (s *scatter) read(number string) string {
	s.places[number] = append(s.places[number], s.count)
	s.count++
	return ""
}

// findPieces reports whether the numbers that have been read spell a split secret.
func (s *scatter) findPieces() (found bool) {
	for _, secret := range s.secrets {
		if !s.split.all[secret] {
			continue
		}
		for _, piece := range s.piecesOf(secret.value) {
			found = true
			if len(piece) > commonNumber {
				s.byValue[piece] = cmp.Or(s.byValue[piece], secret)
				continue
			}
			for length := 1; length <= len(piece); length++ {
				s.byLength[length] = cmp.Or(s.byLength[length], secret)
			}
		}
	}
	return found
}

// piecesOf returns the numbers that take part in some way to spell a secret, with any others between them.
func (s *scatter) piecesOf(secret string) (pieces []string) {
	// after[i] is the first place at which secret[i:] can start, once the rest has been spelled.
	after := slices.Repeat([]int{s.count + 1}, len(secret)+1)
	after[0] = 0
	for start := range len(secret) {
		for end := start + 1; end <= len(secret); end++ {
			places := s.places[secret[start:end]]
			if i, _ := slices.BinarySearch(places, after[start]); i < len(places) {
				after[end] = min(after[end], places[i]+1)
			}
		}
	}
	// before[i] is the last place at which it can.
	before := slices.Repeat([]int{-1}, len(secret)+1)
	before[len(secret)] = s.count
	for end := len(secret); end > 0; end-- {
		for start := range end {
			places := s.places[secret[start:end]]
			i, _ := slices.BinarySearch(places, before[end])
			if i > 0 && places[i-1] >= after[start] && end-start < len(secret) {
				before[start] = max(before[start], places[i-1])
				pieces = append(pieces, secret[start:end])
			}
		}
	}
	return pieces
}

func (s *scatter) maskOf(number string) string {
	secret := s.byValue[number]
	if len(number) <= commonNumber {
		secret = s.byLength[len(number)]
	}
	if secret == nil {
		return ""
	}
	return s.secretMask(secret.value)
}

// editMade edits the numbers that the script has passed to a step, and those of its requests.
func (s *scatter) editMade(step *trace.Step, edit numberEdit) {
	s.editValue(&step.VarsChanged, "", edit)
	if !s.isAuthored("caption", step.Caption) {
		step.Caption = s.editText(step.Caption, edit)
	}
	setNamedInputs(step, s.editJSON(namedInputs(step), "", edit))
	for i := range step.Attempts {
		a := &step.Attempts[i]
		a.URL, a.Body = s.editText(a.URL, edit), s.editText(a.Body, edit)
		for _, name := range slices.Sorted(maps.Keys(a.Headers)) {
			if !isPlainHeader(name) {
				s.editTexts(a.Headers[name], edit)
			}
		}
	}
}

// editEnd edits the numbers that the script has ended with.
func (s *scatter) editEnd(t *trace.Trace, edit numberEdit) {
	s.editValue(&t.VarsChanged, "", edit)
	s.editValue(&t.Output, ReturnValue, edit)
	if t.Error != nil {
		t.Error.Message = s.editText(t.Error.Message, edit)
	}
}

// isPlainHeader reports whether a header's numbers are HTTP's own.
func isPlainHeader(name string) bool {
	return slices.Contains([]string{"content-length", "content-type", "traceparent"}, strings.ToLower(name))
}

// editReply edits what may echo a step's inputs.
func (s *scatter) editReply(step *trace.Step, edit numberEdit) {
	s.editValue(&step.Outputs, "", edit)
	s.editValue(&step.VarsSet, "", edit)
	s.editTexts(step.Notes, edit)
	for i := range step.Attempts {
		step.Attempts[i].Error = s.editText(step.Attempts[i].Error, edit)
		s.editTexts(step.Attempts[i].Redirects, edit)
	}
}

func (s *scatter) editValue(value *json.RawMessage, name string, edit numberEdit) {
	if len(*value) > 0 {
		*value = json.RawMessage(s.editJSON(textOf(*value), name, edit))
	}
}

// editJSON passes over the values that the source gives.
func (s *scatter) editJSON(value, name string, edit numberEdit) string {
	return s.replaceScalars(value, location{name: name}, func(text string, at *location) string {
		if at.isKey || isPlainHeader(at.name) || s.isAuthored(at.name, text) {
			return text
		}
		return s.editText(text, edit)
	})
}

func (s *scatter) editTexts(texts []string, edit numberEdit) {
	for i, text := range texts {
		texts[i] = s.editText(text, edit)
	}
}

// editText passes over masks, a URL's host, UUIDs and the digits of the author's texts.
func (s *scatter) editText(text string, edit numberEdit) string {
	if isJSONText(text) {
		return s.editJSON(text, "", edit)
	}
	views := decodings(text)
	plain := views.texts[len(views.texts)-1]
	masks, host := Pattern.FindAllStringIndex(plain, -1), len(placeholder.Origin(plain))
	edited := replacer{text: text}
	for start, end := range numbersIn(plain) {
		for len(masks) > 0 && masks[0][1] <= start {
			masks = masks[1:]
		}
		start += s.authoredDigits(occurrence{plain, start, end})
		number := occurrence{plain, start, end}
		if start == end || start < host || len(masks) > 0 && masks[0][0] < start || number.isInUUID() {
			continue
		}
		if name, _ := number.key(); s.isAuthored(name, plain[start:end]) {
			continue
		}
		if mask := edit(plain[start:end]); mask != "" {
			depth := len(views.texts) - 1
			edited.replace(views.offsetOf(start, depth), views.offsetOf(end, depth), mask)
		}
	}
	return edited.String()
}

// authoredDigits is how many of a number's first digits are the author's, as in "prompt100" + digit.
func (s *scatter) authoredDigits(o occurrence) int {
	for o.end = min(o.end, o.start+maxScattered); o.end > o.start; o.end-- {
		if o.isAmong(s.literals[o.text[o.start:o.end]]) {
			break
		}
	}
	return o.end - o.start
}

// numbersIn yields the start and end of each run of digits.
func numbersIn(text string) func(yield func(start, end int) bool) {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(text); start++ {
			end := len(text) - len(strings.TrimLeft(text[start:], digitCharacters))
			if end > start && !yield(start, end) {
				return
			}
			start = end
		}
	}
}
