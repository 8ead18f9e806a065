package mask

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/callscript/internal/text/jsontext"
)

// A short secret occurs by chance in other values, and a mask there would give it
// away: in timeOutInMilliSeconds it could only be the number that the source has.
// So masking goes by where a value came from. What the script has made may hold a
// secret anywhere. What the author wrote, and what the run began with, cannot have
// come from one.

// Authored is what the author has written, as far as masking needs it.
type Authored struct {
	// Texts are the names and string literals of the source and the configuration.
	Texts []string
	// Values lists, by lower-case name, all that the source sets a property of that
	// name to. A name is left out if any of its values is computed.
	Values map[string][]Value
}

// Value is one that the source does not compute: a literal as text, a starting
// variable by its name, or the status code of a reply.
type Value struct {
	Literal, Variable string
	IsStatus          bool
}

// ReturnValue is the name in Authored.Values of what a script returns.
const ReturnValue = " return"

// ConsoleArgument is the name in Authored.Values of an argument of a console call on a line.
func ConsoleArgument(line, index int) string {
	return " console " + strconv.Itoa(line) + " " + strconv.Itoa(index)
}

// LearnRun tells the masker what the author wrote, where the run notes what it takes apart,
// and which variables, a JSON object, it began with. It learns the secrets among those.
func (m *Masker) LearnRun(authored *Authored, splits *Splits, vars string) {
	m.authored, m.splits, m.vars = authored, splits, vars
	m.learnOutside(vars)
}

// LearnRandom tells the masker what Math.random has returned. A trace has its seed, so a mask
// in one of these numbers would give the secret away.
func (m *Masker) LearnRandom(numbers []float64) {
	for _, number := range numbers {
		m.facts = append(m.facts, strconv.FormatFloat(number, 'f', -1, 64))
	}
}

// LearnResult tells a masker that is used before the run ends what a step has returned: JSON
// values, and secrets among them. Call it for each step in order.
func (m *Masker) LearnResult(outputs, secrets []string) {
	known := len(m.secrets)
	m.LearnSecret(secrets...)
	for _, s := range m.secrets[known:] {
		s.receivedBefore = len(m.received)
	}
	m.received = append(m.received, outputs...)
}

type origin uint8

const (
	fromOutside origin = iota // a reply, or a message of ours
	byScript
	startingVariable
	inSource
)

// location is where a text stands in a trace.
type location struct {
	origin     origin
	name       string // that it goes by
	secretName string // that name, or one above it, if that says secret
	isKey      bool   // it is a name itself
}

func (at *location) isSecret() bool { return at.secretName != "" }

// occurrence is a form of a secret at text[start:end].
type occurrence struct {
	text       string
	start, end int
}

func (o occurrence) isWhole() bool { return o.end-o.start == len(o.text) }

func (o occurrence) standsAlone() bool {
	return startsValue(o.text, o.start) && endsValue(o.text, o.end)
}

func (o occurrence) touchesDigit() bool {
	return endsInDigit(o.text[:o.start]) || o.end < len(o.text) && isDigit(o.text[o.end])
}

// number returns the decimal number that the occurrence lies in.
func (o occurrence) number() string {
	const inNumber, reach = digitCharacters + ".", 32
	before, after := o.text[max(o.start-reach, 0):o.start], o.text[o.end:min(o.end+reach, len(o.text))]
	start := o.start - len(before) + len(strings.TrimRight(before, inNumber))
	return o.text[start : o.end+len(after)-len(strings.TrimLeft(after, inNumber))]
}

// key returns the name in the name=value or name: value whose value this is, and the text before the name.
func (o occurrence) key() (name, before string) {
	text := strings.TrimRight(o.text[:o.start], ` "'`)
	if !strings.HasSuffix(text, "=") && !strings.HasSuffix(text, ":") || !o.standsAlone() {
		return "", ""
	}
	return nameAtEnd(strings.TrimRight(text[:len(text)-1], ` "'`))
}

var uuidPattern = regexp.MustCompile(`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)

func (o occurrence) isInUUID() bool {
	const length = 36
	from := max(o.end-length, 0)
	near := o.text[from:max(min(o.start+length, len(o.text)), from)]
	return len(near) >= length && uuidPattern.MatchString(near)
}

// surroundings is the text just before and after an occurrence.
type surroundings struct{ before, after string }

func (o occurrence) surroundings() surroundings {
	const reach = 8
	return surroundings{o.text[max(o.start-reach, 0):o.start], o.text[o.end:min(o.end+reach, len(o.text))]}
}

// word is the part of the surroundings that is joined to the occurrence.
func (o occurrence) word() surroundings {
	joins := func(r rune) bool { return isWordRune(r) || strings.ContainsRune("_-.:", r) }
	s := o.surroundings()
	return surroundings{
		s.before[len(strings.TrimRightFunc(s.before, joins)):],
		s.after[:len(s.after)-len(strings.TrimLeftFunc(s.after, joins))],
	}
}

func (o occurrence) isAmong(known []surroundings) bool {
	return slices.ContainsFunc(known, func(s surroundings) bool {
		return strings.HasSuffix(o.text[:o.start], s.before) && strings.HasPrefix(o.text[o.end:], s.after)
	})
}

// with adds s to a list that is kept short enough to search at each occurrence.
func with(list []surroundings, s surroundings) []surroundings {
	const maxLength = 256
	if s == (surroundings{}) || len(list) >= maxLength || slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

// noteJoined remembers what the script has joined the secret to, since a reply may echo that.
func (s *secret) noteJoined(o occurrence) {
	if !o.standsAlone() {
		s.joined = with(s.joined, o.word())
	}
}

// mayCoincide reports whether another value may well be equal to the secret.
func (s *secret) mayCoincide() bool {
	return s.isShort() || len(s.value) == shortSecret && isDigits(s.value)
}

// mustMask decides on one occurrence of a secret, and remembers what it has seen for later ones.
func (m *Masker) mustMask(s *secret, o occurrence, at location) bool {
	if isSlice := o.end-o.start < len(s.value); isSlice && slices.Contains(m.facts, o.number()) {
		return false
	}
	if !s.mayCoincide() && (s.isCard || !isDigits(s.value)) {
		return true
	}
	name, beforeName := o.key()
	switch {
	case at.isSecret() && (o.standsAlone() || !s.onlyUnderName), name != "" && m.isSecretKey(name, beforeName):
		return true
	case s.onlyUnderName:
		return false
	case m.followsSecretName(o):
		return true
	case at.origin == inSource:
		return !s.mayCoincide() || s.inSource && o.standsAlone()
	case m.isChance(s, o, at, name):
		return false
	case at.origin == byScript:
		s.noteJoined(o)
		return true
	case !s.isShort(), o.standsAlone(), o.isAmong(s.joined):
		return true
	}
	s.unrelated = with(s.unrelated, o.surroundings())
	return false
}

// followsSecretName reports whether digits are joined to a name that says secret, as in PIN7391.
func (m *Masker) followsSecretName(o occurrence) bool {
	before := o.text[max(o.start-20, 0):o.start]
	word := before[len(strings.TrimRightFunc(before, unicode.IsLetter)):]
	return word != "" && isDigit(o.text[o.start]) && !o.touchesDigit() && m.IsSecretName(word)
}

// isChance reports whether an occurrence lies in a value that cannot have come from the secret.
func (m *Masker) isChance(s *secret, o occurrence, at location, key string) bool {
	if o.isWhole() {
		key = at.name
	}
	if s.mayCoincide() {
		switch {
		case at.origin == startingVariable && o.isWhole():
			return s.fromOutside
		case m.isAuthored(key, s.value):
			return true
		case at.origin == fromOutside && m.isStatus(o, at.name):
			return true
		}
	}
	m.findUnrelated(s)
	return !o.isAmong(s.joined) && (o.isAmong(s.unrelated) || o.isInUUID())
}

// isStatus reports whether an occurrence is a reply's status code, alone or in our message about it.
func (m *Masker) isStatus(o occurrence, name string) bool {
	if name == "statusCode" {
		return o.isWhole() && len(o.text) == len("200")
	}
	return strings.HasSuffix(o.text[:o.start], " answered ") && slices.Contains(m.facts, o.text[o.start:o.end])
}

// isAuthored reports whether the source gives value under name, and nothing computed.
func (m *Masker) isAuthored(name, value string) bool {
	return slices.ContainsFunc(m.authored.Values[strings.ToLower(name)], func(g Value) bool {
		switch {
		case g.IsStatus:
			return slices.Contains(m.facts, value)
		case g.Variable == "":
			return g.Literal == value
		}
		s := m.secretOf(value)
		start, _ := jsontext.Child(m.vars, g.Variable)
		return s != nil && s.fromOutside && !m.IsSecretName(g.Variable) && jsontext.Plain(start) == value
	})
}

// findUnrelated notes where the source, the facts and what came before it hold the secret by chance.
func (m *Masker) findUnrelated(s *secret) {
	if s.hasUnrelated {
		return
	}
	s.hasUnrelated = true
	note := func(text string, mayStandAlone bool) {
		s.noteUnrelatedIn(text, func(o occurrence) bool {
			if !s.mayCoincide() {
				return o.touchesDigit()
			}
			return !o.standsAlone() || mayStandAlone && !m.showsSecret(text, s)
		})
	}
	for _, text := range slices.Concat(m.authored.Texts, m.facts) {
		note(text, true)
	}
	noteJSON := func(value string, mayStandAlone bool) {
		m.eachScalar(value, location{}, func(start, end int, at *location) {
			if !at.isSecret() {
				note(jsontext.Plain(value[start:end]), mayStandAlone)
			}
		})
	}
	noteJSON(m.vars, s.fromOutside)
	for _, value := range m.received[:s.receivedBefore] {
		if strings.Contains(value, s.value) {
			noteJSON(value, false)
		}
	}
}

func (s *secret) noteUnrelatedIn(text string, counts func(occurrence) bool) {
	for from := 0; ; from++ {
		i := strings.Index(text[from:], s.value)
		if i < 0 {
			return
		}
		from += i
		if o := (occurrence{text, from, from + len(s.value)}); counts(o) {
			s.unrelated = with(s.unrelated, o.surroundings())
		}
	}
}

// showsSecret reports whether text itself shows that it holds a secret, as "pin=1234" does.
func (m *Masker) showsSecret(text string, s *secret) bool {
	probe := New(Settings{})
	probe.rule = m.rule
	probe.LearnText(text)
	return probe.secretOf(s.value) != nil
}

// isGroupedByChance reports whether a short secret in groups is the author's own text, as in "Press 1, 2, 3",
// or a part of a UUID.
func (m *Masker) isGroupedByChance(s *secret, groups occurrence, at location) bool {
	if !s.mayCoincide() || at.isSecret() {
		return false
	}
	return at.origin == inSource || groups.isInUUID() || slices.ContainsFunc(m.authored.Texts, func(text string) bool {
		return strings.Contains(text, groups.text[groups.start:groups.end])
	})
}
