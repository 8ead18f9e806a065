package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/callscript/engine"
	"example.com/callscript/internal/project/access"
	"example.com/callscript/internal/serve/host"
	"example.com/callscript/internal/store/journals"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/yield"
)

var jsonType = []string{"application/json"}

func (s server) run(w http.ResponseWriter, r *http.Request) {
	traced, bare, err := readRunOptions(r)
	size := r.ContentLength
	if size < 0 {
		size = engine.MaxInputBytes
	}
	switch {
	case err != nil:
		problem(w, http.StatusBadRequest, err.Error())
		return
	case traced && !s.role(r).May(access.Admin):
		problem(w, http.StatusForbidden, "a trace needs the role admin")
		return
	case size > engine.MaxInputBytes:
		problem(w, http.StatusRequestEntityTooLarge, errTooLarge.Error())
		return
	}
	request := &host.Request{Script: r.PathValue("name"), IsTraced: traced, Header: r.Header}
	request.Key = strings.Trim(r.Header.Get("Idempotency-Key"), `"`) // the header's draft standard has quotes
	if request.Key == "" && r.Header["Idempotency-Key"] != nil {
		problem(w, http.StatusBadRequest, "the Idempotency-Key is empty")
		return
	}
	admission, refusal := s.Admit(request.Script, size)
	if refusal == nil {
		defer admission.Release()
	} else if request.Key == "" || errors.Is(refusal, host.ErrBusy) {
		refuse(w, refusal)
		return
	}
	var status int
	if request.Vars, status, err = readVars(r); err != nil {
		problem(w, status, err.Error())
		return
	}

	// The server's own deadlines are for slow clients, and a run may take longer than those.
	controller := http.NewResponseController(w)
	_ = controller.SetWriteDeadline(time.Time{})
	var ran host.Reply
	if refusal == nil {
		ran, err = admission.Answer(r.Context(), request)
	} else if ran, err = s.Repeat(r.Context(), request); errors.Is(err, journals.ErrNotFound) {
		err = refusal
	}
	_ = controller.SetWriteDeadline(time.Now().Add(slowClient))
	if err != nil {
		refuse(w, err)
		return
	}
	writeReply(w, ran, traced, bare)
	yield.Now() // net/http sends the reply next
}

func writeReply(w http.ResponseWriter, ran host.Reply, traced, bare bool) {
	if !traced {
		ran.Trace = ""
	}
	header := w.Header()
	header["Callscript-Run-Id"] = []string{ran.ID}
	if ran.Error != "" {
		problemDetails{
			Status: http.StatusInternalServerError, Detail: ran.Error, ID: ran.ID, Trace: json.RawMessage(ran.Trace),
		}.write(w)
		return
	}
	reply := ran.Output
	if ran.Trace != "" {
		reply += `,"trace":` + ran.Trace
	}
	if !bare {
		reply = `{"id":"` + ran.ID + `","output":` + reply + "}"
	}
	header["Content-Type"] = jsonType
	_, _ = io.WriteString(w, reply) // the client has gone
}

func readRunOptions(r *http.Request) (traced, bare bool, err error) {
	if r.URL.RawQuery == "" {
		return false, false, nil
	}
	query := r.URL.Query()
	traced, traceErr := strconv.ParseBool(cmp.Or(query.Get("trace"), "0"))
	bare = query.Get("output") == "only"
	if traceErr != nil || !bare && query.Get("output") != "" || traced && bare {
		return false, false, errors.New("the query takes trace=1 or output=only, and not both")
	}
	return traced, bare, nil
}

func refuse(w http.ResponseWriter, err error) {
	status := host.StatusOf(err)
	if status == http.StatusServiceUnavailable && !errors.Is(err, host.ErrOff) {
		w.Header().Set("Retry-After", "1")
	}
	problem(w, status, err.Error())
}

var errTooLarge = errors.New("the variables are over the limit of 1 MB")

// isForm does not go by the content type alone, since curl -d gives JSON that of a form.
func isForm(r *http.Request, body string) bool {
	return !strings.ContainsAny(jsontext.Trim(body)[:1], `{["`) && strings.Contains(body, "=") &&
		strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "application/x-www-form-urlencoded")
}

// readForm makes text of each field, and a list of one that is repeated.
func readForm(body string) (engine.JSON, error) {
	form, err := url.ParseQuery(strings.ReplaceAll(strings.TrimRight(body, "\r\n"), ";", "%3B"))
	var object jsontext.Object
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if !utf8.ValidString(name + "=" + strings.Join(form[name], "&")) {
			err = errors.New("a field is not UTF-8")
		}
		if len(form[name]) == 1 {
			object.AddString(name, form[name][0])
		} else {
			object.Add(name, jsontext.QuoteAll(form[name]))
		}
	}
	if err == nil && len(object.String()) > engine.MaxInputBytes {
		err = errTooLarge
	}
	return engine.MustJSON(object.String()), err
}

func readVars(r *http.Request) (vars engine.JSON, status int, err error) {
	var body []byte
	if r.ContentLength >= 0 {
		body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, body)
	} else {
		body, err = io.ReadAll(io.LimitReader(r.Body, engine.MaxInputBytes+1))
	}
	text := strings.TrimPrefix(string(body), "\ufeff")
	switch {
	case err != nil:
		return vars, http.StatusRequestTimeout, errors.New("the body did not arrive whole, and in time")
	case len(body) > engine.MaxInputBytes:
		return vars, http.StatusRequestEntityTooLarge, errTooLarge
	case !utf8.ValidString(text):
		return vars, http.StatusBadRequest, errors.New("the body is not UTF-8")
	case jsontext.Trim(text) == "":
		return vars, 0, nil
	case isForm(r, text):
		if vars, err = readForm(text); err != nil {
			return vars, http.StatusBadRequest, fmt.Errorf("the body is not a form: %w", err)
		}
		return vars, 0, nil
	}
	if vars, err = engine.ParseJSON(text); err != nil {
		return vars, http.StatusBadRequest, fmt.Errorf("the body is not JSON: %w", err)
	}
	if vars.Kind() != engine.Object {
		return vars, http.StatusBadRequest, fmt.Errorf("the body must be an object of variables, not %s", vars.Kind())
	}
	return vars, 0, nil
}
