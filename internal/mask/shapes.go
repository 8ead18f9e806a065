package mask

// This file keeps the shapes of masked values, and makes stand-ins of those shapes for a replay.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/trace"
)

// Pattern matches a mask, plain or percent-encoded.
var Pattern = regexp.MustCompile(
	`\[(?:secret \d+|card \d+ …\d{4})\]|%5B(?:secret%20\d+|card%20\d+%20%E2%80%A6\d{4})%5D`)

// noteShape keeps the shape of a value that a replay will feed to the script.
func (m *Masker) noteShape(mask, value, written string) {
	if !m.readsOutside || m.shapes[mask].Form != "" || slices.Contains(m.configured, value) {
		return
	}
	if m.shapes == nil {
		m.shapes = map[string]trace.Shape{}
	}
	if withoutMarks(written) == value { // it stands in groups
		value = written
	}
	m.shapes[mask] = trace.Shape{Form: formOf(value)}
}

func (m *Masker) noteNumber(mask, name string) {
	if shape := m.shapes[mask]; m.readsOutside && shape.Form != "" && !slices.Contains(shape.NumberIn, name) {
		shape.NumberIn = append(shape.NumberIn, name)
		m.shapes[mask] = shape
	}
}

// marks may stand in a number.
const marks = " -./+*"

func withoutMarks(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(marks, r) {
			return -1
		}
		return r
	}, text)
}

func formOf(value string) string {
	const maxLength = 200
	digits := withoutMarks(value)
	if len(value) > maxLength || !isDigits(digits) {
		return strings.Repeat("x", min(utf8.RuneCountInString(value), maxLength))
	}
	shown := strings.Repeat("#", len(digits))
	if len(digits) >= shortestCard && isCard(digits) {
		prefix := issuerOf(digits).first
		shown = prefix + shown[len(prefix)+4:] + digits[len(digits)-4:]
	}
	form := []byte(value)
	for i := range form {
		if isDigit(form[i]) {
			form[i], shown = shown[0], shown[1:]
		}
	}
	return string(form)
}

// StandInJSON is JSON with made-up values of the same shapes in place of masks, for the reply to a request.
func (m *Masker) StandInJSON(request *trace.Attempt, value string) string {
	masked := json.RawMessage(value)
	m.maskOutside(&masked, location{})
	m.maskExchange(
		func(edit textEdit) { m.editTexts([]string{request.URL, request.Body}, edit) },
		func(edit textEdit) { m.editValue(&masked, "", edit) },
	)
	filled, _ := NewStandIns(&trace.Trace{Shapes: m.shapes}).Fill(string(masked))
	return filled
}

// StandIns holds a made-up value for each mask in what a trace fed its script.
type StandIns struct {
	shapes map[string]trace.Shape
	values map[string]string // by mask
}

// NewStandIns gives equal traces equal values. A mask with no shape stands for itself.
func NewStandIns(t *trace.Trace) *StandIns {
	s := &StandIns{shapes: t.Shapes, values: map[string]string{}}
	for mask, shape := range t.Shapes {
		var number int
		_, _ = fmt.Sscanf(mask, "%s %d", new(string), &number) // each mask has one
		s.values[mask] = standIn(shape.Form, max(number-1, 0))
	}
	return s
}

// standIn returns the nth value of a form. Its digits pass for an expiry or a date of birth.
func standIn(form string, n int) string {
	blanks := strings.Count(form, "#")
	if blanks == 0 && !strings.Contains(form, "x") {
		return form
	}
	if blanks == 0 {
		letters := strings.Map(func(r rune) rune { return r + 'a' - '0' }, strconv.Itoa(n))
		text := strings.Repeat("standin", len(form)/len("standin")+1) + letters
		return text[len(text)-len(form):]
	}
	digits := "12111984" + strings.Repeat("7391", blanks/4)
	switch blanks {
	case 3:
		digits = "739"
	case 4:
		digits = "1237"
	}
	head := min(blanks, len("12111984"))
	first, _ := strconv.Atoi(digits[:head])
	digits = strconv.Itoa(first+n) + digits[head:]
	filled := []byte(form)
	for i := range blanks {
		filled[bytes.IndexByte(filled, '#')] = digits[i]
	}
	isCard := strings.ContainsAny(form, digitCharacters) && isDigits(withoutMarks(string(filled)))
	for last := strings.LastIndexByte(form, '#'); isCard && !passesLuhn(withoutMarks(string(filled))); {
		filled[last] = '0' + (filled[last]-'0'+1)%10
	}
	return string(filled)
}

// Fill puts the stand-ins into JSON, and also returns those that it has used.
func (s *StandIns) Fill(value string) (filled string, used []string) {
	if len(s.values) == 0 || !Pattern.MatchString(value) {
		return value, nil
	}
	out := replacer{text: value}
	New(Settings{}).eachScalar(value, location{}, func(start, end int, at *location) {
		token := value[start:end]
		text := Pattern.ReplaceAllStringFunc(token, func(mask string) string {
			if standIn, found := s.values[mask]; found {
				used = append(used, standIn)
				return standIn
			}
			return mask
		})
		if bare := jsontext.Plain(text); text != token && !at.isKey && jsontext.Check(bare) == nil &&
			slices.Contains(s.shapes[jsontext.Plain(token)].NumberIn, at.name) {
			text = bare
		}
		out.replace(start, end, text)
	})
	return out.String(), used
}

// Holds reports whether text is a part of some stand-in.
func (s *StandIns) Holds(text string) bool {
	for _, value := range s.values {
		if strings.Contains(withoutMarks(value), text) {
			return true
		}
	}
	return false
}

// Hide puts the masks back.
func (s *StandIns) Hide(text string) string {
	masks := slices.SortedFunc(maps.Keys(s.values), func(a, b string) int { return len(s.values[b]) - len(s.values[a]) })
	for _, mask := range masks {
		text = strings.ReplaceAll(text, s.values[mask], mask)
	}
	return text
}
