package delivery

import (
	"fmt"
	"strings"

	"example.com/callscript/engine"
	"example.com/callscript/internal/template"
)

// Text is an address or header value in which secrets stand by name, so that
// they are not stored, and a rotated one applies to what waits.
type Text []Part

// Part is plain text, or the name of a secret.
type Part struct {
	Text    string `json:"text,omitempty"`
	Secret  string `json:"secret,omitempty"`
	Encoded bool   `json:"encoded,omitempty"` // the secret is percent-encoded
}

type secrets = map[string]engine.Setting[string]

// withReferences finds the secrets in text. In an address, isAddress, it also
// finds them percent-encoded.
func withReferences(text string, all secrets, isAddress bool) Text {
	var parts Text
	for text != "" {
		start, size, found := len(text), 0, Part{}
		for name, secret := range all {
			for _, part := range []Part{{Secret: name, Encoded: isAddress}, {Secret: name}} {
				form := part.form(secret.Value)
				if i := indexOfSecret(text, form); secret.Err == nil && i >= 0 && (i < start || i == start && len(form) > size) {
					start, size, found = i, len(form), part
				}
			}
		}
		if start > 0 {
			parts = append(parts, Part{Text: text[:start]})
		}
		if size > 0 {
			// Only a query says for sure how a secret with no special character was meant.
			if found.Encoded && all[found.Secret].Value == text[start:start+size] && !strings.HasSuffix(text[:start], "=") {
				found.Encoded = false
			}
			parts = append(parts, found)
		}
		text = text[start+size:]
	}
	return parts
}

// indexOfSecret takes a short secret only where it is a whole value: a chance
// match would be changed by the next rotation.
func indexOfSecret(text, secret string) int {
	const short = 6
	for from := 0; secret != ""; {
		i := strings.Index(text[from:], secret)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(secret)
		if len(secret) >= short || (start == 0 || strings.ContainsAny(text[start-1:start], "= ")) && (end == len(text) || text[end] == '&') {
			return start
		}
		from = start + 1
	}
	return -1
}

func (p Part) form(secret string) string {
	if p.Encoded {
		return template.Escape(secret)
	}
	return secret
}

// resolve returns the text with today's secrets in it.
func (t Text) resolve(all secrets) (string, error) {
	var text strings.Builder
	for _, part := range t {
		secret, found := all[part.Secret]
		switch {
		case part.Secret == "":
			text.WriteString(part.Text)
		case !found:
			return "", fmt.Errorf("the configuration no longer has the secret %q", part.Secret)
		case secret.Err != nil:
			return "", engine.Abort(secret.Err)
		default:
			text.WriteString(part.form(secret.Value))
		}
	}
	return text.String(), nil
}
