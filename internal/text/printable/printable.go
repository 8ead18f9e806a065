// Package printable makes untrusted text safe to show in a message or on a terminal.
//
// Pass each line through Line, and a value in a message through Quote.
package printable

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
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

// Quote returns text in quotes for a message or, if it is long, only its length:
// cut short, a secret in it could no longer be masked.
func Quote(text string) string {
	const longest = 100
	if length := utf8.RuneCountInString(text); length > longest {
		return fmt.Sprintf("a text of %d characters", length)
	}
	return strconv.Quote(text)
}

func acts(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Count writes a number of things: "1 row", "2 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
