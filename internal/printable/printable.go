// Package printable keeps untrusted text from acting on a terminal.
package printable

import (
	"fmt"
	"strings"
	"unicode"
)

// Line writes control characters, line breaks and the marks that reorder text
// as JSON escapes. JSON on one line stays the same JSON.
func Line(text string) string {
	if !strings.ContainsFunc(text, acts) {
		return strings.ToValidUTF8(text, "\ufffd")
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case acts(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func acts(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
