package trace

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/callscript/internal/jsontext"
)

// shortSecret is the length below which a secret is masked only as a whole value.
const shortSecret = 6

// Masker learns which values are secret and replaces them with numbered masks,
// equal for equal values. Learn everything first, then mask. One Masker serves
// one run, on one goroutine.
type Masker struct {
	rule          nameRule
	verdicts      map[string]bool   // of rule, by name
	secrets       map[string]string // each form of a secret, to the secret
	lengths       map[string][]int  // of the forms that start with these shortSecret bytes
	shortLengths  []int             // of the forms of short secrets
	longestNumber int               // of the secrets that are digits
	numbers       map[string]int    // of the masks
}

// NewMasker returns a Masker for which names say secret too, besides the usual ones.
func NewMasker(names []string) *Masker {
	return &Masker{
		rule:     newNameRule(names),
		verdicts: map[string]bool{},
		secrets:  map[string]string{},
		lengths:  map[string][]int{},
		numbers:  map[string]int{},
	}
}

// Mask learns the secrets that t holds anywhere, then masks them throughout.
// It writes into t, its steps and its error, and into nothing they refer to.
func (m *Masker) Mask(t *Trace) {
	for _, value := range []json.RawMessage{t.Vars, t.VarsChanged, t.Output} {
		m.LearnJSON("", string(value))
	}
	for i := range t.Steps {
		m.learnStep(&t.Steps[i])
		for j := range t.Steps[i].Attempts {
			m.LearnAttempt(&t.Steps[i].Attempts[j])
		}
	}
	if t.Error != nil {
		m.LearnText(t.Error.Message)
		m.LearnSource(t.Error.Source)
	}

	t.eachValue(func(value *json.RawMessage) { *value = json.RawMessage(m.JSON(string(*value))) })
	for i := range t.Steps {
		step := &t.Steps[i]
		step.Caption, step.Notes = m.Text(step.Caption), m.texts(step.Notes)
		attempts := make([]Attempt, len(step.Attempts))
		for j, attempt := range step.Attempts {
			attempts[j] = m.attempt(attempt)
		}
		step.Attempts = attempts
	}
	t.Replay.UUIDs = m.texts(t.Replay.UUIDs)
	if t.Error != nil {
		m.Error(t.Error)
	}
}

func (m *Masker) learnStep(s *Step) {
	m.LearnJSON("", string(s.Outputs))
	m.LearnJSON("", string(s.VarsSet))
	m.LearnJSON("", string(s.VarsChanged))
	if s.Layouts == nil {
		m.LearnJSON("", string(s.Inputs))
		return
	}
	for name, value := range jsontext.Members(string(s.Inputs)) {
		if !slices.Contains(s.Layouts, name) {
			m.LearnJSON(name, value)
		}
	}
}

func (t *Trace) eachValue(visit func(*json.RawMessage)) {
	values := []*json.RawMessage{&t.Vars}
	for i := range t.Steps {
		values = append(values, &t.Steps[i].Inputs, &t.Steps[i].Outputs, &t.Steps[i].VarsSet, &t.Steps[i].VarsChanged)
	}
	for _, value := range append(values, &t.VarsChanged, &t.Output) {
		if len(*value) > 0 {
			visit(value)
		}
	}
}

func (m *Masker) attempt(a Attempt) Attempt {
	a.URL, a.Body, a.Error, a.Redirects = m.Text(a.URL), m.Text(a.Body), m.Text(a.Error), m.texts(a.Redirects)
	headers := make(map[string][]string, len(a.Headers))
	for _, name := range slices.Sorted(maps.Keys(a.Headers)) {
		headers[name] = m.texts(a.Headers[name])
	}
	a.Headers = headers
	return a
}

// Error masks e's message and source line.
func (m *Masker) Error(e *Error) {
	e.Message = m.Text(e.Message)
	source := m.Text(e.Source)
	e.Caret = min(len(m.Text(e.Source[:min(e.Caret, len(e.Source))])), len(source))
	e.Source = source
}

func (m *Masker) texts(texts []string) []string {
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = m.Text(text)
	}
	return masked
}

// JSON masks valid JSON text. A number that holds a secret becomes a string.
func (m *Masker) JSON(value string) string {
	return jsontext.MapScalars(value, func(token string) string {
		if token == "true" || token == "false" || token == "null" {
			return token
		}
		text := jsontext.Plain(token)
		if masked := m.Text(text); masked != text {
			return jsontext.Quote(masked)
		}
		return token
	})
}

// Text masks the secrets learned so far, and payment card numbers.
func (m *Masker) Text(text string) string {
	if secret, ok := m.secrets[text]; ok {
		return m.secretMask(secret)
	}
	if isJSONText(text) {
		return m.JSON(text)
	}
	var out strings.Builder
	done := 0
	for _, found := range m.findAll(text) {
		if found.end <= done {
			continue
		}
		// A match that overlaps the one before gets a mask too, so no tail shows.
		out.WriteString(text[done:max(done, found.start)])
		if found.isCard {
			fmt.Fprintf(&out, "[card %d …%s]", m.number(found.value), found.value[len(found.value)-4:])
		} else {
			out.WriteString(m.secretMask(found.value))
		}
		done = found.end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// match is a secret or card number at text[start:end].
type match struct {
	start, end int
	value      string
	isCard     bool
}

// mostEncodings allows for a URL in the query of a URL in a form.
const mostEncodings = 4

// findAll looks in text as it stands and as it reads after each percent-decoding,
// however much of it was encoded. The longest match at a place comes first.
func (m *Masker) findAll(text string) (found []match) {
	inText := func(i int) int { return i }
	for view, decodings := text, 0; ; decodings++ {
		decoded, offsets := percentDecode(view)
		for i := range len(view) {
			if secret, end := m.secretAt(view, i); end > 0 {
				found = append(found, match{inText(i), inText(end), secret, false})
			}
			if end := m.spelledAt(view, i); end > 0 {
				found = append(found, match{inText(i), inText(end), view[i:end], false})
			}
			if card, end := cardAt(view, i); end > 0 && (decodings > 0 || offsets == nil) {
				found = append(found, match{inText(i), inText(end), card, true})
			}
		}
		if offsets == nil || decodings == mostEncodings {
			break
		}
		outer := inText
		view, inText = decoded, func(i int) int { return outer(int(offsets[i])) }
	}
	slices.SortStableFunc(found, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end) })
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
		decoded, offsets = append(decoded, text[i]), append(offsets, int32(i))
		if text[i] == '%' && i+2 < len(text) {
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

// secretAt returns the longest secret that starts at text[i], and its end.
func (m *Masker) secretAt(text string, i int) (secret string, end int) {
	if len(m.secrets) == 0 {
		return "", 0
	}
	if i+shortSecret <= len(text) {
		for _, n := range slices.Backward(m.lengths[text[i:i+shortSecret]]) {
			if secret, ok := m.secrets[text[i:min(i+n, len(text))]]; ok && i+n <= len(text) {
				return secret, i + n
			}
		}
	}
	if encoded := base64At(text, i); encoded != "" && m.hidesSecret(encoded) {
		return encoded, i + len(encoded)
	}
	if len(m.shortLengths) > 0 && startsValue(text, i) {
		for _, n := range slices.Backward(m.shortLengths) {
			if secret, ok := m.secrets[text[i:min(i+n, len(text))]]; ok && i+n <= len(text) && endsValue(text, i+n) {
				return secret, i + n
			}
		}
	}
	return "", 0
}

// base64At returns the run of base64 that starts at text[i], if it is long
// enough to hold a login.
func base64At(text string, i int) string {
	inAlphabet := func(r rune) bool { return r < utf8.RuneSelf && isWordRune(r) || r == '+' || r == '/' }
	if i > 0 && inAlphabet(rune(text[i-1])) {
		return ""
	}
	rest := strings.TrimLeftFunc(text[i:], inAlphabet)
	if len(text)-len(rest)-i < shortSecret {
		return ""
	}
	return text[i : len(text)-len(strings.TrimLeft(rest, "="))]
}

// hidesSecret reports whether encoded is a secret, or a login with one, in base64.
func (m *Masker) hidesSecret(encoded string) bool {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return false
	}
	user, password, _ := strings.Cut(string(decoded), ":")
	return m.secrets[string(decoded)] != "" || m.secrets[user] != "" || m.secrets[password] != ""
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
	joined := strings.ContainsRune(joiners, next) && endsInDigit(text[:end]) && end+size < len(text) && isDigit(text[end+size])
	return !isWordRune(next) && next != '_' && !joined
}

func (m *Masker) secretMask(secret string) string {
	return fmt.Sprintf("[secret %d]", m.number(secret))
}

func (m *Masker) number(value string) int {
	if m.numbers[value] == 0 {
		m.numbers[value] = len(m.numbers) + 1
	}
	return m.numbers[value]
}
