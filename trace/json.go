package trace

import (
	"errors"
	"io"
	"slices"

	"github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"

	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/printable"
)

// WriteJSON writes the trace as one line of JSON. It fails if a raw value in it is not JSON.
func (t *Trace) WriteJSON(w io.Writer) error {
	text := string(t.AppendJSON(nil))
	if !gjson.Valid(text) {
		return errors.New("the trace holds a value that is not JSON")
	}
	_, err := io.WriteString(w, printable.Line(jsontext.Compact(text))+"\n")
	return err
}

// AppendJSON appends the trace as JSON. Values that are JSON already are copied unchecked,
// with their white space, where encoding/json would parse each again.
func (t *Trace) AppendJSON(out []byte) []byte {
	size := 500 + len(t.Vars) + len(t.Output)
	for i := range t.Steps {
		s := &t.Steps[i]
		size += 250 + len(s.Inputs) + len(s.Outputs) + len(s.VarsChanged) + 400*len(s.Attempts)
	}
	out, _ = json.Append(slices.Grow(out, size), t, json.TrustRawMessage|json.SortMapKeys) // plain data
	return out
}
