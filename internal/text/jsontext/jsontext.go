// Package jsontext checks, reads and writes JSON as text, so that key order
// and every digit of a number survive.
//
// Call Check on text from outside. The other functions take only valid JSON.
package jsontext

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// MaxDepth is the deepest nesting of objects and arrays that Check accepts.
const MaxDepth = 128

// ErrTooDeep reports nesting beyond MaxDepth.
var ErrTooDeep = fmt.Errorf("the JSON nests deeper than %d levels", MaxDepth)

// SyntaxError says where and why text is not JSON.
type SyntaxError struct {
	Line, Column int
	Reason       string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s at line %d, column %d", e.Reason, e.Line, e.Column)
}

// Check returns nil, ErrTooDeep or a *SyntaxError. Every function here that
// reads JSON text expects it to have passed: gjson finds values in anything.
func Check(text string) error {
	if strings.Count(text, "{")+strings.Count(text, "[") > MaxDepth && Depth(text) > MaxDepth {
		return ErrTooDeep
	}
	if gjson.Valid(text) {
		return nil
	}
	offset, reason := len(text), "invalid JSON"
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		offset = max(int(syntax.Offset)-1, 0)
		reason = syntax.Error()
	}
	before := text[:offset]
	return &SyntaxError{
		Line:   strings.Count(before, "\n") + 1,
		Column: utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1,
		Reason: reason,
	}
}

// Depth is how deep objects and arrays nest: 0 for a scalar. It takes any text.
func Depth(text string) int {
	depth, deepest := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = StringEnd(text, i) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
	}
	return deepest
}

// StringEnd is the index after the string whose opening quote is at start.
func StringEnd(text string, start int) int {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case quote:
			return i + 1
		}
	}
	return len(text)
}

// Trim removes the white space that JSON allows around a value.
func Trim(text string) string { return strings.Trim(text, " \t\r\n") }

// Compact removes the white space between tokens.
func Compact(text string) string { return string(pretty.Ugly([]byte(text))) }

// Plain is what a value becomes in text: a string's characters, else its JSON.
func Plain(text string) string {
	switch {
	case len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' && strings.IndexByte(text, '\\') < 0:
		return text[1 : len(text)-1]
	case strings.HasPrefix(text, `"`):
		return gjson.Parse(text).Str
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "["):
		return Compact(text)
	}
	return text
}

// Members yields an object's names and values. As in JavaScript, a repeated
// name keeps its first place and takes its last value.
func Members(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if !strings.HasPrefix(text, "{") {
			return
		}
		var names []string
		values := map[string]string{}
		for name, value := range gjson.Parse(text).ForEachRaw {
			if _, repeated := values[name]; !repeated {
				names = append(names, name)
			}
			values[name] = value
		}
		for _, name := range names {
			if !yield(name, values[name]) {
				return
			}
		}
	}
}

// Items yields an array's elements.
func Items(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if strings.HasPrefix(text, "[") {
			gjson.Parse(text).ForEachRaw(func(_, item string) bool { return yield(item) })
		}
	}
}

// Tokens yields each name, scalar value and punctuation mark as it is written, and no white space.
func Tokens(text string) iter.Seq[string] {
	const space, punctuation = " \t\r\n", "{}[],:"
	return func(yield func(string) bool) {
		for rest := Trim(text); rest != ""; {
			end := len(rest)
			if rest[0] == '"' {
				end = StringEnd(rest, 0)
			} else if i := strings.IndexAny(rest, punctuation+space); i >= 0 {
				end = max(i, 1)
			}
			if !yield(rest[:end]) {
				return
			}
			rest = strings.TrimLeft(rest[end:], space)
		}
	}
}

// Strings returns the text of every string, names included.
func Strings(value string) (texts []string) {
	for token := range Tokens(value) {
		if token[0] == '"' {
			texts = append(texts, Plain(token))
		}
	}
	return texts
}
