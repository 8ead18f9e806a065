package mask

import (
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/placeholder"
	"example.com/callscript/internal/text/xmltext"
	"example.com/callscript/trace"
)

// secret is a value to mask, with what is known of where it came from.
type secret struct {
	value string
	id    int // its index in Masker.secrets
	// digits are those of a number, which may have marks as 219-09-9999 has, that is short enough to be scattered.
	digits string
	// isCard says that only its digits have shown it to be a card number.
	isCard bool
	// onlyUnderName says that it is a number below 100, such as a count of tokens, or a flag such
	// as Y. That can be no credential, so it is masked only under its secret name.
	onlyUnderName bool
	// fromOutside says that the script did not make it. A starting variable that
	// is equal to it is then so by chance.
	fromOutside bool
	// inSource says that a line of the source spells it out.
	inSource bool

	// joined holds the text that the script has joined it to, and unrelated the
	// text that holds it by chance.
	joined, unrelated []surroundings
	receivedBefore    int  // how many of Masker.received are known to have come before it
	hasUnrelated      bool // of the source and the starting variables
}

// LearnSecret makes each value a secret, also in its percent-encoded, JSON-escaped
// and XML-escaped forms and, if it is digits, spelled out.
func (m *Masker) LearnSecret(values ...string) {
	for _, value := range values {
		if s := m.learn(value); s != nil {
			s.isCard, s.onlyUnderName, s.fromOutside = false, false, true
		}
	}
}

// learn returns the secret of a value, which is new if none was known; or nil for no value.
func (m *Masker) learn(value string) *secret {
	value = strings.TrimSpace(value)
	if value == "" {
		return nil
	}
	s := m.secretOf(value)
	if s == nil || s.value != value {
		s = &secret{value: value, id: len(m.secrets), fromOutside: m.readsOutside}
		m.secrets = append(m.secrets, s)
		if isDigits(value) {
			m.longestNumber = max(m.longestNumber, len(value))
		}
		if digits := withoutMarks(value); len(digits) >= 2 && len(digits) <= maxScattered && isDigits(digits) {
			s.digits = digits
		}
		escaped := jsontext.Escape(value)
		for _, form := range []string{value, escaped, jsontext.Escape(escaped), strings.ReplaceAll(value, " ", "+")} {
			m.learnForm(form, s)
		}
		if !s.isShort() {
			m.learnForm(strings.ToLower(value), s)
			m.learnForm(strings.ToUpper(value), s)
		}
		if strings.ContainsAny(value, `&<>"'`) {
			if escaped, err := xmltext.Escape(value); err == nil {
				m.learnForm(escaped, s)
			}
			m.learnForm(html.EscapeString(value), s)
			m.learnForm(leastXML.Replace(value), s)
		}
		if isDigits(value) {
			m.learnPartsOfNumber(s)
		}
	}
	s.inSource = s.inSource || m.readsSource
	return s
}

// leastXML escapes only what an element's text must.
var leastXML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// learnPartsOfNumber learns what a script may keep of digits: the number without
// its leading zeros, and any slice of a card that shows more than its issuer.
func (m *Masker) learnPartsOfNumber(s *secret) {
	const minNumber, minSlice, issuerDigits = 3, 7, 8
	if number := strings.TrimLeft(s.value, "0"); number != s.value && len(number) >= minNumber {
		m.learn(number)
	}
	if len(s.value) < shortestCard || !isCard(s.value) {
		return
	}
	for end := issuerDigits + 1; end <= len(s.value); end++ {
		for start := 0; start+minSlice <= end; start++ {
			m.learnForm(s.value[start:end], s)
		}
	}
}

// learnNamed learns a value that its name shows to be secret.
func (m *Masker) learnNamed(value string) {
	if s := m.learn(value); s != nil {
		s.isCard = false
	}
}

func (m *Masker) learnNumber(digits string) {
	isNew := m.secretOf(digits) == nil
	m.learnNamed(digits)
	if number, err := strconv.ParseFloat(digits, 64); err == nil && strings.ContainsAny(digits, ".eE") {
		if plain := strconv.FormatFloat(number, 'f', -1, 64); plain != digits {
			m.learnNumber(plain) // as a script would write 4821.0
		}
	}
	if isNew && len(digits) <= 2 {
		m.secretOf(digits).onlyUnderName = true
	}
}

func (s *secret) isShort() bool { return utf8.RuneCountInString(s.value) < shortSecret }

func isDigits(text string) bool { return strings.Trim(text, digitCharacters) == "" }

// LearnJSON finds the secrets in a JSON value that goes by name, which may be empty.
func (m *Masker) LearnJSON(name, value string) {
	m.eachScalar(value, location{secretName: m.secretName(name, "")}, func(start, end int, at *location) {
		token := value[start:end]
		if at.isKey || token[0] > '9' { // true, false or null
			return
		}
		switch text := jsontext.Plain(token); {
		case !at.isSecret() && m.isMistypedCard(at.name, text):
			m.learnAsCard(withoutMarks(text), text)
		case token[0] == '"':
			m.learnString(at.secretName, text)
		case at.isSecret() && m.fitsName(at.secretName, text):
			m.learnNumber(text)
		default:
			m.learnCard(text)
		}
	})
}

// SecretsIn returns the values that texts show to be secret.
func SecretsIn(texts ...string) (secrets []string) {
	m := New(Settings{})
	for _, text := range texts {
		m.LearnText(text)
	}
	for _, s := range m.secrets {
		secrets = append(secrets, s.value)
	}
	return secrets
}

// SecretValues returns the texts and numbers in a JSON value that hold a secret. The value goes by name.
func (m *Masker) SecretValues(name, value string) (secrets []string) {
	m.LearnJSON(name, value)
	m.eachScalar(
		value,
		location{origin: byScript, name: name, secretName: m.secretName(name, "")},
		func(start, end int, at *location) {
			if text := jsontext.Plain(value[start:end]); !at.isKey && m.text(text, *at) != text {
				secrets = append(secrets, text)
			}
		},
	)
	return secrets
}

// IsSecretName reports whether the values that go by name are secret.
func (m *Masker) IsSecretName(name string) bool { return m.secretName(name, "") != "" }

// secretName returns name if it says secret, else inherited.
func (m *Masker) secretName(name, inherited string) string {
	switch m.rule.kindOf(name) {
	case alwaysSecret, secretIfCode:
		return name
	case neverSecret:
		return ""
	default:
		return inherited
	}
}

// fitsName reports whether a value is what its secret name stands for.
func (m *Masker) fitsName(name, value string) bool {
	return m.rule.kindOf(name) != secretIfCode || isDigits(value) && (len(value) == 3 || len(value) == 4)
}

func (m *Masker) learnString(secretName, text string) {
	if secretName == "" || !m.fitsName(secretName, text) {
		m.learnCard(text)
		m.LearnText(text)
		return
	}
	isNew := m.secretOf(text) == nil
	m.learnCredential(secretName, text)
	if s := m.secretOf(text); s != nil {
		isFlag := len(text) <= 2 && !hasClass(text, digitByte)
		s.onlyUnderName = isFlag && (isNew || s.onlyUnderName)
	}
}

// learnCredential learns a value that has a secret name, and the parts of it
// that may turn up alone.
func (m *Masker) learnCredential(name, value string) {
	if value == "true" || value == "false" || value == "null" || !m.fitsName(name, value) {
		return
	}
	scheme, credential, _ := strings.Cut(strings.TrimSpace(value), " ")
	if credential == "" && !strings.Contains(strings.ToLower(name), "type") {
		scheme = ""
	}
	switch strings.ToLower(scheme) {
	case "basic":
		if pair, err := base64.StdEncoding.DecodeString(credential); err == nil {
			m.learnLogin(string(pair))
		}
		fallthrough
	case "bearer", "token": // a scheme's name is no secret, even as a token_type
		m.learnNamed(credential)
		return
	}
	m.learnNamed(value)
	switch lower := strings.ToLower(name); {
	case strings.Contains(lower, "authorization"):
		m.learnLongPart(credential)
	case strings.Contains(lower, "cookie"):
		for pair := range strings.SplitSeq(value, ";") {
			_, cookie, _ := strings.Cut(pair, "=")
			m.learnLongPart(strings.Trim(cookie, `"`))
			if lower == "set-cookie" {
				break // attributes follow
			}
		}
	}
}

func (m *Masker) learnLongPart(part string) {
	if len(part) >= shortSecret {
		m.learnNamed(part)
	}
}

// learnLogin learns the password of "user:password", or a user that is an API key.
func (m *Masker) learnLogin(pair string) {
	user, password, _ := strings.Cut(pair, ":")
	if password == "" {
		m.learnLongPart(user)
	}
	m.learnNamed(password)
}

// LearnText finds the secrets in text: JSON, XML, a URL, a form, header lines, or
// name=value and "name": "value" anywhere in it.
func (m *Masker) LearnText(text string) {
	if !hasClass(text, hintByte) {
		return
	}
	if isJSONText(text) {
		m.LearnJSON("", text)
		return
	}
	m.learnXML(text)
	m.learnMultipart(text)
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] != ':' && text[i] != '=':
		case strings.HasPrefix(text[i:], "://"):
			m.learnEncoded("", passwordOf(text[i+3:]), url.PathUnescape)
		default:
			i += m.learnPair(text[:i], text[i], text[i+1:])
		}
	}
}

func asWritten(text string) (string, error) { return text, nil }

// passwordOf returns the password in what follows "://", even one that holds a
// character which makes the URL invalid.
func passwordOf(rest string) string {
	const longestLogin = 500
	rest = upTo(rest[:min(len(rest), longestLogin)], "\n")
	authority := upTo(rest, "/?# ")
	at := strings.LastIndexByte(authority, '@')
	if _, port, _ := strings.Cut(authority, ":"); at < 0 && strings.Trim(port, digitCharacters) != "" &&
		!strings.ContainsAny(port, "]{$") {
		at = strings.LastIndexByte(rest, '@')
	}
	_, password, _ := strings.Cut(rest[:max(at, 0)], ":")
	return password
}

// learnPair looks at the name before a separator and, if it says secret,
// learns the value after it. It returns the bytes of after that it has read.
func (m *Masker) learnPair(before string, separator byte, after string) int {
	beforeQuote := strings.TrimRight(before, ` "'`)
	name, beforeName := nameAtEnd(beforeQuote)
	if name == "" {
		return 0
	}
	value := strings.TrimLeft(after, " ")
	if !m.isSecretKey(name, beforeName) {
		// An object in a query or form is JSON text, percent-encoded.
		if separator == '=' && (strings.HasPrefix(after, "%7B") || strings.HasPrefix(after, "%5B")) {
			value = upTo(after, "&# \n")
			decoded, _ := url.QueryUnescape(value)
			m.LearnText(decoded)
			return len(value)
		}
		return 0
	}
	skipped, unescape := len(after)-len(value), asWritten
	lineStart := strings.TrimRight(beforeName, " \t")
	switch {
	case strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'"):
		value = strings.TrimSuffix(value[1:jsontext.StringEnd(value, 0)], value[:1])
	case separator == '=':
		// In a query or form, only & ends a value; in prose, a space or quote does.
		if beforeName == "" || strings.HasSuffix(beforeName, "&") || strings.HasSuffix(beforeName, "?") {
			m.learnEncoded(name, upTo(value[:min(len(value), 500)], "&\r\n"), url.QueryUnescape)
		}
		value, unescape = upTo(value, "&#\"' \t\r\n"), url.QueryUnescape
	case strings.ContainsAny(before[len(beforeQuote):], `"'`):
		value = upTo(value, ",} \t\r\n")
	case lineStart == "" || strings.HasSuffix(lineStart, "\n"):
		value = upTo(value, "\r\n")
	default:
		return 0 // prose, such as "invalid token: expired"
	}
	m.learnEncoded(name, value, unescape)
	return skipped + len(value)
}

// nameAtEnd returns the name that text ends with, decoded, or ""; and what comes before it.
func nameAtEnd(text string) (name, before string) {
	const longestName = 200
	start := max(len(text)-longestName, 0)
	start += len(strings.TrimRightFunc(text[start:], func(r rune) bool {
		return isWordRune(r) || strings.ContainsRune("_-.%[]", r)
	}))
	name, _ = url.QueryUnescape(text[start:])
	return name, text[:start]
}

// isSecretKey is IsSecretName for a name inside text, which may be a query.
func (m *Masker) isSecretKey(name, before string) bool {
	kind := m.rule.kindOf(name)
	return kind == alwaysSecret || kind == secretIfCode ||
		kind == secretInQuery && (strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&"))
}

// learnEncoded learns a value found inside text, as written and as meant.
func (m *Masker) learnEncoded(name, value string, unescape func(string) (string, error)) {
	if p, ok := placeholder.First(value); ok && strings.HasSuffix(value, p.Source) {
		m.learnNamed(p.Fallback)
		return // it stands for the secret, which the filled request shows
	}
	decoded, err := unescape(value)
	if err != nil {
		decoded = value
	}
	m.learnCredential(name, decoded)
	if m.secretOf(decoded) != nil {
		m.learnForm(value, m.secretOf(decoded))
	}
}

// namedLiteral matches a name with a literal after it: pin: 1234, token = "…", ("X-Api-Key", "…").
var namedLiteral = regexp.MustCompile(`([\w-]+)(?:["']?\s*[:=]|["']\s*,)\s*(?:(\d+)\b|"([^"]*)"|'([^']*)'|` +
	"`([^`$]*)`)")

var stringLiteral = regexp.MustCompile(`"[^"]*"|'[^']*'|` + "`[^`$]*`")

// LearnSource finds the secrets that a line of a script spells out.
func (m *Masker) LearnSource(line string) {
	m.readsSource = true
	defer func() { m.readsSource = false }()
	for _, found := range namedLiteral.FindAllStringSubmatch(line, -1) {
		if m.IsSecretName(found[1]) {
			m.learnEncoded(found[1], strings.Join(found[2:], ""), asWritten)
		}
	}
	for _, literal := range stringLiteral.FindAllString(line, -1) {
		m.LearnText(literal[1 : len(literal)-1])
	}
}

// Source masks the secrets in a script's string literals, and leaves it valid.
func (m *Masker) Source(source string) string {
	for _, found := range namedLiteral.FindAllStringSubmatch(source, -1) {
		if text := strings.Join(found[3:], ""); m.IsSecretName(found[1]) && len(text) >= shortSecret &&
			placeholder.Origin(text) == "" {
			m.LearnJSON(found[1], jsontext.Quote(text))
		}
	}
	lines := strings.SplitAfter(source, "\n")
	for _, line := range lines {
		for _, literal := range stringLiteral.FindAllString(line, -1) {
			m.LearnText(literal[1 : len(literal)-1])
		}
	}
	for i, line := range lines {
		lines[i] = m.text(line, location{origin: inSource})
	}
	return strings.Join(lines, "")
}

// LearnAttempt finds the secrets in a request.
func (m *Masker) LearnAttempt(a *trace.Attempt) {
	m.LearnMessage(a.Headers, append([]string{a.URL, a.Body}, a.Redirects...)...)
}

// LearnMessage finds the secrets in the headers, address and body of a request or a reply.
func (m *Masker) LearnMessage(headers map[string][]string, texts ...string) {
	for _, text := range texts {
		m.LearnText(text)
	}
	for name, values := range headers {
		for _, value := range values {
			m.learnString(m.secretName(name, ""), value)
		}
	}
}

func upTo(text, stops string) string {
	if i := strings.IndexAny(text, stops); i >= 0 {
		return text[:i]
	}
	return text
}

func isJSONText(text string) bool {
	if text != "" && text[0] <= ' ' {
		text = strings.TrimLeft(text, " \t\r\n")
	}
	return text != "" && (text[0] == '{' || text[0] == '[') && jsontext.Depth(text) <= jsontext.MaxDepth &&
		gjson.Valid(text)
}
