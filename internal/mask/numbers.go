package mask

// This file goes through the numbers of a trace that may be pieces of a secret.

import (
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/callscript/internal/text/placeholder"
	"example.com/callscript/trace"
)

// textEdit returns what to put in place of a text or number that goes by a name, which may be empty.
type textEdit func(name, text string) string

// editMade edits what the script has passed to a step, and its requests.
func (m *Masker) editMade(step *trace.Step, edit textEdit) {
	m.editValue(&step.VarsChanged, "", edit)
	if !m.isAuthored("caption", step.Caption) {
		step.Caption = m.editText(step.Caption, "", edit)
	}
	setNamedInputs(step, m.editJSON(namedInputs(step), "", edit))
	for i := range step.Attempts {
		a := &step.Attempts[i]
		a.URL, a.Body = m.editText(a.URL, "", edit), m.editText(a.Body, "", edit)
		for _, name := range slices.Sorted(maps.Keys(a.Headers)) {
			if !isPlainHeader(name) {
				m.editTexts(a.Headers[name], edit)
			}
		}
	}
}

// isPlainHeader reports whether a header's numbers are HTTP's own.
func isPlainHeader(name string) bool {
	return slices.Contains([]string{"content-length", "content-type", "date", "traceparent"}, strings.ToLower(name))
}

// editEnd edits what the script has ended with.
func (m *Masker) editEnd(t *trace.Trace, edit textEdit) {
	m.editValue(&t.VarsChanged, "", edit)
	m.editValue(&t.Output, ReturnValue, edit)
	if t.Error != nil {
		t.Error.Message = m.editText(t.Error.Message, "", edit)
	}
}

// editReply edits what may echo a step's inputs.
func (m *Masker) editReply(step *trace.Step, edit textEdit) {
	m.editValue(&step.Outputs, "", edit)
	m.editValue(&step.VarsSet, "", edit)
	m.editTexts(step.Notes, edit)
	for i := range step.Attempts {
		step.Attempts[i].Error = m.editText(step.Attempts[i].Error, "", edit)
		m.editTexts(step.Attempts[i].Redirects, edit)
	}
}

func (m *Masker) editValue(value *json.RawMessage, name string, edit textEdit) {
	plain := textOf(*value)
	if edited := m.editJSON(plain, name, edit); edited != plain {
		*value = json.RawMessage(edited)
	}
}

// editJSON passes over the values that the source gives.
func (m *Masker) editJSON(value, name string, edit textEdit) string {
	return m.replaceScalars(value, location{name: name}, func(text string, at *location) string {
		if at.isKey || isPlainHeader(at.name) || m.isAuthored(at.name, text) {
			return text
		}
		return m.editText(text, at.name, edit)
	})
}

func (m *Masker) editTexts(texts []string, edit textEdit) {
	for i, text := range texts {
		texts[i] = m.editText(text, "", edit)
	}
}

func (m *Masker) editText(text, name string, edit textEdit) string {
	if isJSONText(text) {
		return m.editJSON(text, name, edit)
	}
	return edit(name, text)
}

// wholeValue matches what has numbers that are no pieces: a mask, a UUID, a time or an amount; or a date, as group 1.
var wholeValue = regexp.MustCompile(Pattern.String() + "|" + uuidPattern.String() +
	`|\b(\d{4}-\d\d-\d\d)(?:T[\d:.]+)?|\b\d\d?:\d\d(?::\d\d)?\b|\b\d+\.\d\d\b`)

// replaceNumbers puts in place of each number what mask returns for it, unless that is "".
// A date is one number. It passes over other whole values, a URL's host and the digits of the author's texts.
func (m *Masker) replaceNumbers(text string, mask func(number string) string) string {
	if !hasClass(text, digitByte) {
		return text
	}
	views := decodings(text)
	depth := len(views.offsets)
	plain := views.texts[depth]
	wholes, host := wholeValue.FindAllStringSubmatchIndex(plain, -1), len(placeholder.Origin(plain))
	edited := replacer{text: text}
	for start, end := range numbersIn(plain) {
		for len(wholes) > 0 && wholes[0][1] <= start {
			wholes = wholes[1:]
		}
		switch {
		case len(wholes) == 0 || start < wholes[0][0]:
			start += m.authoredDigits(occurrence{plain, start, end})
		case start == wholes[0][2]:
			end = wholes[0][3]
		default:
			continue
		}
		if start == end || start < host {
			continue
		}
		if name, _ := (occurrence{plain, start, end}).key(); m.isAuthored(name, plain[start:end]) {
			continue
		}
		if masked := mask(withoutMarks(plain[start:end])); masked != "" {
			edited.replace(views.offsetOf(start, depth), views.offsetOf(end, depth), masked)
		}
	}
	return edited.String()
}

// authoredDigits is how many of a number's first digits are the author's, as in "prompt100" + digit.
func (m *Masker) authoredDigits(o occurrence) int {
	if m.authoredNumbers == nil {
		m.authoredNumbers = m.authored.numbers()
	}
	for o.end = min(o.end, o.start+maxScattered); o.end > o.start; o.end-- {
		if o.isAmong(m.authoredNumbers[o.text[o.start:o.end]]) {
			break
		}
	}
	return o.end - o.start
}

// numbers returns what stands around each number in the author's texts. It leaves out the 1 of "digits/1"
// if the script may have joined it to "digits/", or picked that text from a table with one for each digit.
func (a *Authored) numbers() map[string][]surroundings {
	const minTable = 9
	isJoinable := func(text string) bool {
		_, found := slices.BinarySearch(a.Texts, text)
		return found || text == ""
	}
	alike := map[surroundings][]string{}
	for _, text := range a.Texts {
		for start, end := range numbersIn(text) {
			around := surroundings{text[:start], text[end:]}
			if strings.ContainsFunc(text, unicode.IsLetter) && (!isJoinable(around.before) || !isJoinable(around.after)) {
				alike[around] = append(alike[around], text[start:end])
			}
		}
	}
	byNumber := map[string][]surroundings{}
	for around, numbers := range alike {
		for _, number := range numbers {
			if len(numbers) < minTable {
				byNumber[number] = append(byNumber[number], around)
			}
		}
	}
	return byNumber
}

// numbersIn yields the start and end of each run of digits.
func numbersIn(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(text); start++ {
			end := start
			for end < len(text) && isDigit(text[end]) {
				end++
			}
			if end > start && !yield(start, end) {
				return
			}
			start = end
		}
	}
}
