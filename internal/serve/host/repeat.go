package host

// This file answers a request for a run, and its repeats under one Idempotency-Key.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/store/journals"
	"example.com/callscript/internal/text/jsontext"
)

// ErrOtherVars refuses a request that has another's Idempotency-Key.
var ErrOtherVars = errors.New("this Idempotency-Key has been used with other variables")

// Reply is what came of a run: Output or Error, and perhaps its Trace. Both of those are JSON text.
type Reply struct{ ID, Output, Error, Trace string }

// ReplyOf makes a Reply of what Admission.Run has returned.
func ReplyOf(id string, outcome *engine.Outcome, err error, isTraced bool) Reply {
	reply := Reply{ID: id, Output: outcome.Output.String()}
	if err != nil {
		reply.Error = err.Error()
	}
	if isTraced {
		var text strings.Builder
		_ = outcome.Trace.WriteJSON(&text) // the engine made it, and this is memory
		reply.Trace = jsontext.Trim(text.String())
	}
	return reply
}

// keyState is the State of a run that has a key. Its JSON is a stored format.
type keyState struct {
	VarsHash string
	Reply    *Reply
}

func withReply(state []byte, reply Reply) []byte {
	var s keyState
	_ = json.Unmarshal(state, &s) // one that cannot be read matches any variables
	s.Reply = &reply
	state, _ = json.Marshal(s) // plain data
	return state
}

// hashOf is the same for variables that differ only in spacing, escapes or the order of names.
func hashOf(vars engine.JSON) string {
	value := map[string]any{}
	decoder := json.NewDecoder(strings.NewReader(vars.String()))
	decoder.UseNumber()
	_ = decoder.Decode(&value)     // it is an object, or undefined
	text, _ := json.Marshal(value) // plain data
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// Request asks for a run. Key is its Idempotency-Key, or "".
type Request struct {
	Script, Key string
	Vars        engine.JSON
	IsTraced    bool
	Header      http.Header
}

func (r *Request) name() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(r.Script+"\n"+r.Key))) }

// Answer runs the script for a request, whose client has gone when ctx ends. With a
// Key, that client may come back: the run goes on, and a repeat gets its reply.
func (a *Admission) Answer(ctx context.Context, r *Request) (Reply, error) {
	contact := engine.Contact{Vars: r.Vars, Trace: r.IsTraced}
	if r.Key == "" {
		contact.HangUp = ctx
		return a.reply(contact, r.Header)
	}
	state, _ := json.Marshal(keyState{VarsHash: hashOf(r.Vars)}) // plain data
	for {
		if reply, err := a.host.Repeat(ctx, r); !errors.Is(err, journals.ErrNotFound) {
			return reply, err
		}
		row := journals.Row{Kind: journals.API, Name: r.name(), State: state}
		if a.Open(row, journals.Head{Vars: r.Vars.String(), IsTraced: r.IsTraced}).Begin() {
			return a.reply(contact, r.Header)
		}
		if err := engine.Sleep(ctx, 10*time.Millisecond); err != nil { // another request has just begun it
			return Reply{}, err
		}
	}
}

// Repeat waits for the reply of the run that has the request's Key. If there is none,
// its error is journals.ErrNotFound.
func (h *Host) Repeat(ctx context.Context, r *Request) (Reply, error) {
	for varsHash := hashOf(r.Vars); ; {
		row, err := h.Journals.Named(r.name())
		var state keyState
		switch _ = json.Unmarshal(row.State, &state); {
		case errors.Is(err, journals.ErrNotFound):
			return Reply{}, err
		case err != nil:
			return Reply{}, errors.New("the journal cannot be read, so it is not known whether this key has been used")
		case row.Status == journals.Done && row.IsDue:
			return Reply{}, cmp.Or(h.Journals.Erase([]string{row.ID}, 0), journals.ErrNotFound)
		case state.VarsHash != varsHash && state.VarsHash != "":
			return Reply{}, ErrOtherVars
		case state.Reply != nil:
			return *state.Reply, nil
		case row.Status == journals.Done:
			return Reply{ID: row.ID, Error: "the first run's reply cannot be decrypted"}, nil
		case h.runsLeave.Err() != nil:
			return Reply{}, ErrDraining
		}
		if err := engine.Sleep(ctx, 50*time.Millisecond); err != nil {
			return Reply{}, err
		}
	}
}

func (a *Admission) reply(contact engine.Contact, header http.Header) (Reply, error) {
	outcome, err := a.Run(a.Runner, contact, header)
	if outcome == nil {
		return Reply{}, err
	}
	return ReplyOf(a.ID, outcome, err, contact.Trace), nil
}
