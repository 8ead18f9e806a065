// Package mask finds secrets and payment card numbers, and replaces them with
// numbered masks in traces, logs and errors.
//
// A Masker first learns which values are secret, from their names, from the
// configuration and from their form. It then masks them wherever they occur:
//
//	masker := mask.For(engine)
//	masker.LearnJSON("", `{"pin":"7391"}`)
//	masker.Text("you entered 7391") // you entered [secret 1]
package mask

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/placeholder"
	"example.com/callscript/trace"
)

// shortSecret is the length below which a secret is likely to occur by chance.
const shortSecret = 6

// Masker learns which values are secret and replaces them with numbered masks,
// equal for equal values. Learn everything first, then mask. One Masker serves
// one run, on one goroutine.
type Masker struct {
	rule *nameRule

	secrets []*secret
	*forms
	sharesForms   bool
	longestNumber int            // of the secrets that are digits
	numbers       map[string]int // of the masks

	shapes     map[string]trace.Shape
	configured []string

	// These say what is being learned from, or masked.
	readsOutside, readsSource bool

	// pieceMasks are those of the secrets that the script has split, whose pieces a reply may echo.
	pieceMasks map[string]bool

	splits          *Splits  // or nil
	received        []string // the JSON that the run has been given
	scattered       scattered
	authoredNumbers map[string][]surroundings // once they are needed

	authored *Authored
	vars     string   // the starting variables, as JSON
	facts    []string // statuses, clock readings and random numbers
}

// Settings say what is secret besides the usual names and card numbers.
type Settings struct {
	Names  []string // that say secret
	Unmask []string // names that do not
	Values []string

	learned *Masker // or nil; it knows these, and is only copied
}

// Shared returns settings whose maskers share the work of learning them.
func (s Settings) Shared() Settings {
	s.learned = &Masker{
		rule: newNameRule(s.Names, s.Unmask), forms: newForms(), authored: &Authored{}, configured: s.Values,
	}
	s.learned.LearnSecret(s.Values...)
	return s
}

// For returns a new Masker with the settings of an engine.
func For(engine hidden.Owner[Settings]) *Masker { return New(hidden.Of(engine)) }

// Lender is a run that lends its Masker, which knows the run's secrets so far.
type Lender interface {
	// Lend is called on the run's goroutine. Its result may be called on any, during the next action.
	Lend() func(use func(*Masker))
}

// OfRun borrows the Masker of the run that an action's input belongs to.
func OfRun(input hidden.Owner[Lender]) func(use func(*Masker)) {
	if run := hidden.Of(input); run != nil {
		return run.Lend()
	}
	return nil
}

// New returns a Masker that knows only the settings.
func New(settings Settings) *Masker {
	if settings.learned == nil {
		return settings.Shared().learned
	}
	m := *settings.learned
	m.secrets, m.sharesForms = slices.Clone(m.secrets), true
	for i, s := range m.secrets {
		m.secrets[i] = new(*s)
	}
	return &m
}

// Mask learns the secrets that t holds anywhere, then masks them throughout.
// It writes into t, its steps and its error, and into nothing they refer to.
func (m *Masker) Mask(t *trace.Trace) {
	m.learnTrace(t)
	for _, s := range m.secrets {
		s.joined = nil // what a delivery has shown is no reason to mask the steps before it
	}
	made := location{origin: byScript}
	m.maskOutside(&t.Vars, location{origin: startingVariable})
	m.maskPiecesAcross(t.Steps)
	// Steps go in order, because what a value can have come from lies before it.
	for i := range t.Steps {
		m.maskStep(&t.Steps[i])
	}
	m.maskJSON(&t.VarsChanged, made)
	m.maskJSON(&t.Output, location{origin: byScript, name: ReturnValue})
	t.Replay.UUIDs = m.texts(t.Replay.UUIDs, location{})
	t.Shapes = m.shapes
	if t.Error != nil {
		m.Error(t.Error)
	}
	m.maskScattered(t)
}

func (m *Masker) learnTrace(t *trace.Trace) {
	m.learnOutside(textOf(t.Vars))
	for i := range t.Steps {
		m.learnStep(&t.Steps[i])
	}
	m.LearnJSON("", textOf(t.VarsChanged))
	m.LearnJSON("", textOf(t.Output))
	if t.Error != nil {
		m.LearnText(t.Error.Message)
		m.LearnSource(t.Error.Source)
	}
	for _, reading := range t.Replay.Clock {
		m.facts = append(m.facts, strconv.FormatInt(reading[0], 10))
	}
}

func (m *Masker) learnOutside(value string) {
	if m.splits != nil && value != "" {
		m.received = append(m.received, value)
	}
	m.readsOutside = true
	m.LearnJSON("", value)
	m.readsOutside = false
}

func (m *Masker) learnStep(s *trace.Step) {
	if s.Layouts == nil {
		m.LearnJSON("", textOf(s.Inputs))
	} else {
		for name, value := range jsontext.Members(string(s.Inputs)) {
			if !slices.Contains(s.Layouts, name) {
				m.LearnJSON(name, value)
			}
		}
	}
	for i := range s.Attempts {
		m.LearnAttempt(&s.Attempts[i])
		m.facts = append(m.facts, strconv.Itoa(s.Attempts[i].Status))
	}
	m.learnOutside(textOf(s.Outputs))
	m.learnOutside(textOf(s.VarsSet))
	m.LearnJSON("", textOf(s.VarsChanged))
}

func (m *Masker) maskStep(s *trace.Step) {
	made := location{origin: byScript}
	s.Caption = m.text(s.Caption, location{origin: byScript, name: "caption"})
	if s.IsLog() {
		m.maskArguments(s)
	} else {
		m.maskJSON(&s.Inputs, made)
	}
	attempts := make([]trace.Attempt, len(s.Attempts))
	for i, attempt := range s.Attempts {
		attempts[i] = m.attempt(attempt)
	}
	s.Attempts = attempts
	m.maskOutside(&s.Outputs, location{})
	m.maskOutside(&s.VarsSet, location{})
	m.maskJSON(&s.VarsChanged, made)
	s.Notes = m.texts(s.Notes, location{})
}

func (m *Masker) maskArguments(s *trace.Step) {
	named := namedInputs(s)
	if len(m.secrets) > 0 {
		named = m.maskPieces(named, location{origin: byScript})
	}
	var arguments jsontext.Array
	for name, argument := range jsontext.Members(named) {
		arguments.Add(m.json(argument, location{origin: byScript, name: name}))
	}
	s.Inputs = json.RawMessage(arguments.String())
}

func (m *Masker) attempt(a trace.Attempt) trace.Attempt {
	a.URL = m.address(a.URL)
	a.Body = m.madeText(a.Body)
	headers := make(map[string][]string, len(a.Headers))
	names := slices.AppendSeq(make([]string, 0, 16), maps.Keys(a.Headers))
	slices.Sort(names)
	for _, name := range names {
		at := location{origin: byScript, name: name, secretName: m.secretName(name, "")}
		if name == "Traceparent" {
			at.origin = fromOutside
		}
		headers[name] = m.texts(a.Headers[name], at)
	}
	a.Headers = headers
	a.Error = m.Text(a.Error)
	a.Redirects = m.texts(a.Redirects, location{})
	return a
}

// address masks a URL. A script hardly joins a secret to a host or port, where digits abound.
func (m *Masker) address(address string) string {
	origin := placeholder.Origin(address)
	if len(m.shortLengths) > 0 {
		for _, s := range m.secrets {
			s.noteUnrelatedIn(origin, func(o occurrence) bool { return s.isShort() && !o.standsAlone() })
		}
	}
	return m.madeText(address)
}

// Error masks e's message and source line.
func (m *Masker) Error(e *trace.Error) {
	if e.Kind == trace.KindException || e.Kind == trace.KindAborted {
		e.Message = m.madeText(e.Message)
	} else {
		e.Message = m.Text(e.Message)
	}
	at := location{origin: inSource}
	source := m.text(e.Source, at)
	e.Caret = min(len(m.text(e.Source[:min(e.Caret, len(e.Source))], at)), len(source))
	e.Source = source
}

func (m *Masker) texts(texts []string, at location) []string {
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = m.text(text, at)
	}
	return masked
}

func (m *Masker) maskJSON(value *json.RawMessage, at location) {
	if len(*value) == 0 {
		return
	}
	plain := textOf(*value)
	if masked := m.json(plain, at); masked != plain {
		*value = json.RawMessage(masked)
	}
}

// textOf reads a value of a trace without copying it. Nothing writes into one.
func textOf(value json.RawMessage) string { return unsafe.String(unsafe.SliceData(value), len(value)) }

// maskOutside masks what the script was given, and keeps the shapes.
func (m *Masker) maskOutside(value *json.RawMessage, at location) {
	m.readsOutside = true
	m.maskJSON(value, at)
	m.readsOutside = false
}

// JSON masks valid JSON text as Text does. A number that holds a secret becomes a string.
func (m *Masker) JSON(value string) string { return m.json(value, location{}) }

func (m *Masker) json(value string, root location) string {
	if root.origin == byScript && len(m.secrets) > 0 || m.pieceMasks != nil {
		value = m.maskPieces(value, root)
	}
	// Text inside may be JSON of pieces, which shows here by its escaped quotes or as digits.
	if !m.mayHold(value) {
		return value
	}
	return m.replaceScalars(value, root, func(text string, at *location) string { return m.text(text, *at) })
}

// replaceScalars puts in place of each name, text and number what mask returns for it.
func (m *Masker) replaceScalars(value string, root location, mask func(text string, at *location) string) string {
	masked := replacer{text: value}
	m.eachScalar(value, root, func(start, end int, at *location) {
		token := value[start:end]
		if token == "true" || token == "false" || token == "null" {
			return
		}
		text := jsontext.Plain(token)
		if hidden := mask(text, at); hidden != text {
			masked.replace(start, end, jsontext.Quote(hidden))
			if token[0] != '"' {
				m.noteNumber(hidden, at.name)
			}
		}
	})
	return masked.String()
}

// Text masks the secrets learned so far, and payment card numbers, in text from
// outside the script. There a short secret counts only where it stands alone.
func (m *Masker) Text(text string) string { return m.text(text, location{}) }

// ScriptText is Text for what a script may have put together. There a secret
// counts however short it is, and whatever it is joined to.
func (m *Masker) ScriptText(text string) string { return m.maskScatteredIn(m.madeText(text)) }

func (m *Masker) madeText(text string) string { return m.text(text, location{origin: byScript}) }

func (m *Masker) text(text string, at location) string {
	if isJSONText(text) && m.secretOf(text) == nil {
		return m.json(text, at)
	}
	if !m.mayHold(text) {
		return text
	}
	masked := replacer{text: text}
	for _, found := range m.findAll(text, at) {
		if found.end <= masked.done {
			continue
		}
		// A match that overlaps the one before gets a mask too, so no tail shows.
		mask := m.secretMask(found.value)
		if found.isCard {
			mask = fmt.Sprintf("[card %d …%s]", m.number(found.value), found.value[len(found.value)-4:])
		}
		m.noteShape(mask, found.value, text[found.start:found.end])
		masked.replace(max(masked.done, found.start), found.end, mask)
	}
	return masked.String()
}

func (m *Masker) secretMask(secret string) string {
	return fmt.Sprintf("[secret %d]", m.number(secret))
}

func (m *Masker) number(value string) int {
	if m.numbers == nil {
		m.numbers = map[string]int{}
	}
	if m.numbers[value] == 0 {
		m.numbers[value] = len(m.numbers) + 1
	}
	return m.numbers[value]
}

// replacer copies text with some stretches replaced, from left to right.
type replacer struct {
	text string
	out  strings.Builder
	done int
}

func (r *replacer) replace(start, end int, with string) {
	r.out.WriteString(r.text[r.done:start])
	r.out.WriteString(with)
	r.done = end
}

func (r *replacer) String() string {
	if r.done == 0 {
		return r.text
	}
	return r.out.String() + r.text[r.done:]
}
