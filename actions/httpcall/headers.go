package httpcall

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"example.com/callscript/engine"
	"example.com/callscript/internal/printable"
	"example.com/callscript/internal/template"
)

// readHeaders puts the "headers" property on top of header.
func readHeaders(in *engine.Input, header http.Header, allowLines bool) error {
	value := in.Value("headers")
	object := value.JSON
	if value.Kind() == engine.Text {
		if allowLines && !looksLikeJSON(value) {
			return readHeaderLines(in, value, header)
		}
		var err error
		if object, err = fillJSON(in, value); err != nil {
			return err
		}
	}
	if object.Kind()&^engine.Object != 0 {
		return fmt.Errorf("it must be an object of names and values, not %s", object.Kind())
	}
	for name, member := range object.Members() {
		if member.Kind()&(engine.Text|engine.Number|engine.Boolean) == 0 {
			return fmt.Errorf("the value of %s must be text, a number, true or false, not %s", printable.Quote(name), member.Kind())
		}
		text := member.Text()
		if err := CheckHeader(name, text); err != nil {
			return err
		}
		header.Set(name, strings.TrimSpace(text))
	}
	return nil
}

// readHeaderLines splits before it fills, so that no value can start a line.
func readHeaderLines(in *engine.Input, value engine.Value, header http.Header) error {
	given := http.Header{}
	for i, line := range strings.Split(value.Text(), "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if value.Origin == engine.Authored {
			var err error
			if line, err = template.Text(line, variables(in)); err != nil {
				return err
			}
		}
		name, text, found := strings.Cut(line, ":")
		if !found && line != "" {
			return fmt.Errorf(`line %d is not "Name: value"`, i+1)
		}
		if name = strings.Trim(name, " \t"); found {
			if err := CheckHeader(name, text); err != nil {
				return err
			}
			given.Add(name, strings.TrimSpace(text))
		}
	}
	maps.Copy(header, given)
	return nil
}

// CheckHeader refuses a header that cannot be sent as it is. Its error never
// quotes the value.
func CheckHeader(name, value string) error {
	switch {
	case name == "":
		return errors.New("a header has no name")
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%s is not a valid header name", printable.Quote(name))
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the value of header %s holds a line break or another control character", printable.Quote(name))
	}
	switch http.CanonicalHeaderKey(name) {
	case "Host", "Content-Length", "Transfer-Encoding", "Connection":
		return fmt.Errorf("the header %s belongs to the connection and cannot be set", name)
	}
	return nil
}
