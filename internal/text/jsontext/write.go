package jsontext

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Quote returns text as a JSON string, escaped as JSON.stringify escapes it.
// Bytes that are not UTF-8 become U+FFFD.
func Quote(text string) string { return string(AppendQuote(make([]byte, 0, len(text)+2), text)) }

// Escape is Quote without the surrounding quotes.
func Escape(text string) string {
	quoted := Quote(text)
	return quoted[1 : len(quoted)-1]
}

// AppendQuote appends Quote(text) to out.
func AppendQuote(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	isPlain := func(c byte) bool { return c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' }
	plain := 0
	for plain < len(text) && isPlain(text[plain]) {
		plain++
	}
	out = append(out, text[:plain]...)
	for _, r := range text[plain:] {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r >= ' ':
			out = utf8.AppendRune(out, r)
		case r >= '\b' && r <= '\r' && r != '\v':
			out = append(out, '\\', "btn-fr"[r-'\b'])
		default:
			out = append(out, '\\', 'u', '0', '0', hex[r>>4], hex[r&0xf])
		}
	}
	return append(out, '"')
}

// Object builds a JSON object member by member. The zero value is empty.
type Object struct{ text []byte }

// Add appends a member whose value is JSON text.
func (o *Object) Add(name, value string) {
	o.text = append(o.startMember(name), value...)
}

// AddString appends a member whose value is a string.
func (o *Object) AddString(name, value string) {
	o.text = AppendQuote(o.startMember(name), value)
}

func (o *Object) startMember(name string) []byte {
	out := o.text
	if out == nil {
		out = make([]byte, 0, 128)
	} else {
		out = append(out, ',')
	}
	return append(AppendQuote(out, name), ':')
}

func (o *Object) String() string { return "{" + string(o.text) + "}" }

// Array builds a JSON array item by item. The zero value is empty.
type Array struct{ text []byte }

// Add appends an item that is JSON text.
func (a *Array) Add(item string) {
	if a.text != nil {
		a.text = append(a.text, ',')
	}
	a.text = append(Reserve(a.text, len(item)+1), item...)
}

func (a *Array) String() string { return "[" + string(a.text) + "]" }

// Reserve makes room for size more bytes by doubling. append grows a large
// slice by a quarter, and so would copy a table five times over.
func Reserve(text []byte, size int) []byte {
	if cap(text)-len(text) >= size {
		return text
	}
	return slices.Grow(text, max(size, len(text)))
}

// Spaced writes JSON on one line, with a space after each colon and comma.
func Spaced(value string) string {
	var out strings.Builder
	for token := range Tokens(value) {
		out.WriteString(token)
		if token == ":" || token == "," {
			out.WriteString(" ")
		}
	}
	return out.String()
}

// QuoteAll returns texts as a JSON array.
func QuoteAll(texts []string) string {
	var array Array
	for _, text := range texts {
		array.Add(Quote(text))
	}
	return array.String()
}
