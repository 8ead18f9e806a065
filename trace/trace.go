// Package trace is the record of one run of a script: its steps, its requests
// and its error.
//
// A host gets a Trace from the engine, with its secrets masked already. It shows
// one to a person with [Trace.WriteText], and stores one with [Trace.WriteJSON].
// encoding/json reads a stored one back.
package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"example.com/callscript/internal/text/jsontext"
)

// Version is the version of the JSON form.
const Version = 1

// Trace is the record of one run.
type Trace struct {
	Version    int    `json:"version"`
	ID         string `json:"id"`
	Row        int    `json:"row,omitempty"` // in a batch
	Script     string `json:"script"`
	ScriptHash string `json:"scriptHash"`
	// ConfigHash changes with the configuration's settings and templates. It is "" if there are none.
	ConfigHash string          `json:"configHash,omitempty"`
	StartedAt  time.Time       `json:"startedAt"`
	Duration   Duration        `json:"durationMs"`
	Vars       json.RawMessage `json:"vars"` // as the run began
	Steps      []Step          `json:"steps"`
	Changes                    // after the last action
	Output     json.RawMessage `json:"output"`
	Error      *Error          `json:"error"`
	Replay     Replay          `json:"replay"`
	// Shapes describes, by mask, the masked values that the script was given.
	Shapes map[string]Shape `json:"shapes,omitempty"`
	// Sources holds the files that ran, masked, by path. Only a stored trace has them.
	Sources map[string]string `json:"sources,omitempty"`
	// Truncated says that the run outgrew the trace's cap: some values stand
	// as "[N bytes not recorded]", or later console steps are missing. Changes to
	// variables have a cap of their own, which does not set it.
	Truncated bool `json:"truncated,omitempty"`
}

// Shape is what a replay needs to make up a value in place of a masked one.
type Shape struct {
	// Form has # for each digit of a number, and x for each character of other text.
	// Of a card it keeps the start of its issuer's range, and the last four digits.
	Form string `json:"form"`
	// NumberIn lists the names under which it was a number, and not text.
	NumberIn []string `json:"numberIn,omitempty"`
}

// Step is one action, or one call of console.log, .warn or .error.
type Step struct {
	Action  string `json:"action"`
	Caption string `json:"caption"`
	Position
	Start    Duration `json:"startMs"` // since the run began
	Duration Duration `json:"durationMs"`
	Queued   Duration `json:"queuedMs"`
	// Inputs is an action's object of properties, or a console step's array of arguments.
	Inputs   json.RawMessage `json:"inputs"`
	Branch   string          `json:"branch"`
	Outputs  json.RawMessage `json:"outputs,omitempty"`
	VarsSet  json.RawMessage `json:"varsSet,omitempty"` // by the action itself
	Attempts []Attempt       `json:"attempts"`
	Changes                  // since the action before, by the script or by this action
	Notes    []string        `json:"notes,omitempty"`
	// Layouts names the inputs that describe data and hold none, so that the path
	// in { token: "data.id" } is not taken for a token.
	Layouts []string `json:"-"`
}

// IsLog reports whether the step is a console call and not an action.
func (s *Step) IsLog() bool { return strings.HasPrefix(s.Action, "console.") }

// Message is a console step's arguments, joined by spaces.
func (s *Step) Message() string {
	var words []string
	for argument := range jsontext.Items(string(s.Inputs)) {
		words = append(words, jsontext.Plain(argument))
	}
	return strings.Join(words, " ")
}

// Failed reports whether the step is an action with a failure in its errorArgList.
func (s *Step) Failed() bool {
	failure := s.failure()
	return failure.Exists() && failure.Raw != "{}"
}

func (s *Step) failure() gjson.Result {
	if bytes.HasSuffix(s.Outputs, []byte(`"errorArgList":{}}`)) { // as in most steps, whose replies need not be read
		return gjson.Result{}
	}
	return gjson.GetBytes(s.Outputs, "errorArgList")
}

// Failure returns the code and message in the step's errorArgList, or "" for each.
func (s *Step) Failure() (code, message string) {
	failure := s.failure()
	return failure.Get("code").String(), failure.Get("message").String()
}

// Cause says in a word why the step failed, such as 503 or timeout; or is "".
func (s *Step) Cause() string {
	failure := s.failure()
	return cmp.Or(failure.Get("statusCode").String(), strings.ReplaceAll(failure.Get("code").String(), "_", " "))
}

// Changes tells which variables were set or deleted.
type Changes struct {
	VarsChanged json.RawMessage `json:"varsChanged,omitempty"`
	VarsRemoved []string        `json:"varsRemoved,omitempty"`
}

// Attempt is one try of a request, as it was sent.
type Attempt struct {
	Method    string              `json:"method"`
	URL       string              `json:"url"`
	Headers   map[string][]string `json:"headers"`
	Body      string              `json:"body,omitempty"`
	Redirects []string            `json:"redirects,omitempty"` // the URLs that it was led on to
	Status    int                 `json:"status,omitempty"`
	Error     string              `json:"error,omitempty"`
	Start     Duration            `json:"startMs"` // since the step began
	Duration  Duration            `json:"durationMs"`
}

// Position is a point in a script. Lines and columns count from 1, columns in
// characters; the zero Line means that none is known.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Replay is what a script learned from outside, besides variables and results.
type Replay struct {
	// Clock holds the times that the script read, as pairs of Unix
	// milliseconds and how many times in a row it read that value.
	Clock [][2]int64 `json:"clock"`
	// RandomSeed seeds the PCG generator behind Math.random, as both its words. It is 0 if that was not used.
	RandomSeed uint64   `json:"randomSeed,string"`
	UUIDs      []string `json:"uuids"`
	Release    *Release `json:"release,omitempty"`
}

// AppendTime adds a reading to the Clock of a Replay.
func AppendTime(clock [][2]int64, now time.Time) [][2]int64 {
	if last := len(clock) - 1; last >= 0 && clock[last][0] == now.UnixMilli() {
		clock[last][1]++
		return clock
	}
	return append(clock, [2]int64{now.UnixMilli(), 1})
}

// Release is what the onRelease handlers were told.
type Release struct {
	Cause   string `json:"cause"`
	Seconds int    `json:"durationSeconds"`
}

// The causes of a release.
const (
	CauseReturn       = "return"
	CauseError        = "error"
	CauseCallerHangUp = "caller_hangup"
	CauseScriptHangUp = "script_hangup"
	CauseExpired      = "expired"
	CauseMoved        = "moved"
)

// Duration is written in JSON as milliseconds, to the microsecond.
type Duration time.Duration

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(make([]byte, 0, 16), float64(time.Duration(d).Microseconds())/1000, 'f', -1, 64), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(text []byte) error {
	milliseconds, err := strconv.ParseFloat(string(text), 64)
	*d = Duration(math.Round(milliseconds*1000)) * Duration(time.Microsecond)
	return err
}
