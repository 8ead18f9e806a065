// Package placeholder fills {name} placeholders, encoding each value for the
// place where it stands. Values go in once and are never scanned again.
package placeholder

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/xmltext"
)

// Vars returns the JSON of the variable at a dotted path, or "" if there is none.
type Vars func(path string) string

// Placeholder is one {path} or {path|fallback}, in single or double braces.
type Placeholder struct {
	Source      string // as written
	Path        string
	Fallback    string
	HasFallback bool
}

// MissingError reports a placeholder with no value and no fallback.
type MissingError struct {
	Placeholder Placeholder
	Similar     string // the path of a variable that may have been meant, or ""
}

func (e *MissingError) Error() string {
	p := e.Placeholder
	if p.Path == "" {
		return p.Source + " is undefined or null"
	}
	if e.Similar != "" {
		return fmt.Sprintf("%s has no value: vars.%s is missing, but there is a variable %s; did you mean {%[3]s}?",
			p.Source, p.Path, e.Similar)
	}
	return fmt.Sprintf("%s has no value: vars.%s is missing or null; set it, or give a fallback as in {%s|none}",
		p.Source, p.Path, p.Path)
}

// Parts yields each stretch of plain text with the placeholder that follows
// it. The last stretch comes with the zero Placeholder.
func Parts(text string) iter.Seq2[string, Placeholder] {
	return func(yield func(string, Placeholder) bool) {
		start := 0
		for i := 0; i < len(text); i++ {
			if text[i] != '{' {
				continue
			}
			if p, ok := Leading(text[i:]); ok {
				if !yield(text[start:i], p) {
					return
				}
				start = i + len(p.Source)
				i = start - 1
			}
		}
		yield(text[start:], Placeholder{})
	}
}

// First returns the first placeholder in text.
func First(text string) (first Placeholder, ok bool) {
	for _, first = range Parts(text) {
		break
	}
	return first, first.Source != ""
}

// In reports whether text has a placeholder.
func In(text string) bool {
	_, found := First(text)
	return found
}

// Leading returns the placeholder that text starts with.
func Leading(text string) (Placeholder, bool) {
	if strings.HasPrefix(text, "{{") {
		p, ok := single(text[1:])
		if !ok || !strings.HasPrefix(text[1+len(p.Source):], "}") {
			return Placeholder{}, false
		}
		p.Source = text[:len(p.Source)+2]
		return p, true
	}
	return single(text)
}

func single(text string) (Placeholder, bool) {
	if !strings.HasPrefix(text, "{") {
		return Placeholder{}, false
	}
	if first, _ := utf8.DecodeRuneInString(text[1:]); !startsName(first) {
		return Placeholder{}, false
	}
	rest := strings.TrimLeftFunc(text[1:], continuesPath)
	path := text[1 : len(text)-len(rest)]
	if strings.HasSuffix(path, ".") || strings.Contains(path, "..") {
		return Placeholder{}, false
	}
	if strings.HasPrefix(rest, "}") {
		return Placeholder{Source: text[:len(path)+2], Path: path}, true
	}
	if end := closingBrace(rest); end >= 0 {
		return Placeholder{Source: text[:len(path)+end+2], Path: path, Fallback: rest[1:end], HasFallback: true}, true
	}
	return Placeholder{}, false
}

func startsName(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) }

func continuesPath(r rune) bool {
	return startsName(r) || r == '.' || r == '-' || unicode.IsDigit(r) || unicode.IsMark(r)
}

// closingBrace finds the end of "|fallback}". A fallback may hold braces in
// pairs; bounding their depth keeps the scan of any text linear.
func closingBrace(text string) int {
	const maxDepth = 8
	if !strings.HasPrefix(text, "|") {
		return -1
	}
	for i, depth := 1, 0; i < len(text) && depth <= maxDepth; i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth < 0 {
				return i
			}
		}
	}
	return -1
}

// lookUp returns the variable's JSON, or "" if the fallback applies.
func (p Placeholder) lookUp(vars Vars) (string, error) {
	value := vars(p.Path)
	missing := value == "" || value == "null"
	switch {
	case p.HasFallback && (missing || value == `""`):
		return "", nil
	case missing:
		return "", &MissingError{Placeholder: p}
	}
	return value, nil
}

// Text is the placeholder's value as text; an object becomes JSON.
func (p Placeholder) Text(vars Vars) (string, error) {
	value, err := p.lookUp(vars)
	if value == "" {
		return p.Fallback, err
	}
	return jsontext.Plain(value), nil
}

// JSON is the placeholder's value with its type. A fallback is JSON if it
// parses, else a string.
func (p Placeholder) JSON(vars Vars) (string, error) {
	value, err := p.lookUp(vars)
	switch {
	case value != "" || err != nil:
		return value, err
	case jsontext.Check(p.Fallback) == nil:
		return jsontext.Trim(p.Fallback), nil
	}
	return jsontext.Quote(p.Fallback), nil
}

// Text fills text with values as they are.
func Text(text string, vars Vars) (string, error) {
	return fill(text, vars, func(_, value string) (string, error) { return value, nil })
}

// Form fills form text, such as a={x}&b=1, with percent-encoded values.
func Form(text string, vars Vars) (string, error) {
	return fill(text, vars, func(_, value string) (string, error) { return Escape(value), nil })
}

// XML fills XML text with escaped values. A CDATA section is closed around one, since it would show the escapes.
func XML(text string, vars Vars) (string, error) {
	const opening, closing = "<![CDATA[", "]]>"
	isInCDATA := false
	return fill(text, vars, func(before, value string) (string, error) {
		if opens, closes := strings.LastIndex(before, opening), strings.LastIndex(before, closing); opens != closes {
			isInCDATA = opens > closes
		}
		value, err := xmltext.Escape(value)
		if isInCDATA {
			value = closing + value + opening
		}
		return value, err
	})
}

// fill passes encode each value, with the plain text since the last.
func fill(text string, vars Vars, encode func(before, value string) (string, error)) (string, error) {
	var out strings.Builder
	for plain, p := range Parts(text) {
		out.WriteString(plain)
		if p.Source == "" {
			break
		}
		value, err := p.Text(vars)
		if err != nil {
			return "", err
		}
		if value, err = encode(plain, value); err != nil {
			return "", fmt.Errorf("%s: %w", p.Source, err)
		}
		out.WriteString(value)
	}
	return out.String(), nil
}
