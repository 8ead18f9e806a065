package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/compile"
	"example.com/callscript/internal/clock"
	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/uuid"
	"example.com/callscript/trace"
)

const (
	// smallValue is the size up to which a value is kept even past the cap, so
	// that every step of a long run still shows its branch and its error.
	smallValue = 300
	// stepOverhead is about what a console step costs besides its arguments.
	stepOverhead = 200
)

// recorder keeps what a run did. It does so with or without a trace, because a
// secret found in any step must be masked in logs and errors too, but it only
// holds on to values: masking and positions wait until there is something to show.
type recorder struct {
	ctx     context.Context
	script  *Script
	contact *Contact
	started time.Time

	steps        []*step
	inputs       recordedInputs
	snapshot     []Field // of the variables, as last recorded
	finalChanges changes
	room         room // for values
	logRoom      room // for console steps, which large replies must not crowd out
	changeRoom   room // for the changes of variables, which a replay can do without
	hasLogs      bool
	hasFailures  bool

	// These go into the Outcome.
	taken     []Taken
	transient string
	writes    []string
	finalVars JSON

	splits       mask.Splits
	lazyMasker   *mask.Masker
	lending      sync.Mutex // of the masker, to calls
	learnedSteps int        // by the masker, when it was last lent
}

type step struct {
	action, caption, branch string
	stack                   compile.Stack
	position                trace.Position // of stack, once it has been needed
	start, duration, queued time.Duration
	inputs, outputs         []Field
	logged                  []JSON // of a console step
	attempts                []trace.Attempt
	notes, secrets, layouts []string
	setVars                 []Field
	changes                 changes
}

func (c *recorder) start(ctx context.Context, script *Script, contact *Contact) {
	c.ctx, c.script, c.contact = ctx, script, contact
	c.started = clock.Now(ctx)
	c.inputs = newRecordedInputs(ctx, contact.Replay)
	if j := c.inputs.journal; j != nil {
		c.started = j.Started
	}
	limit := script.engine.config.Limits.TraceBytes
	c.room.left, c.logRoom.left, c.changeRoom.left = limit, limit/4, limit
}

func (c *recorder) elapsed() time.Duration { return clock.Now(c.ctx).Sub(c.started) }

func (c *recorder) runID() string {
	if c.contact.ID == "" {
		c.contact.ID = uuid.New()
	}
	return c.contact.ID
}

func (c *recorder) action(v *invocation, outputs []Field) *step {
	result := &v.result
	s := &step{
		action:   v.action.Name,
		caption:  v.caption,
		branch:   result.Branch,
		stack:    v.stack,
		start:    v.started.Sub(c.started),
		duration: v.duration,
		queued:   result.Queued,
		inputs:   c.keepFields(&c.room, v.inputs),
		outputs:  c.keepFields(&c.room, outputs),
		attempts: c.keepAttempts(result.Attempts),
		setVars:  c.keepFields(&c.room, result.SetVars),
		notes:    result.Notes,
		secrets:  result.Secrets,
		layouts:  v.action.layouts,
	}
	c.steps = append(c.steps, s)
	c.hasFailures = c.hasFailures || result.Failure != nil
	if v.mayHaveWritten(c.ctx) {
		c.writes = append(c.writes, v.label)
	}
	if result.Failure != nil && result.Failure.Transient != "" && c.transient == "" {
		c.transient = v.label + ": " + result.Failure.Transient
	}
	if s.branch != "" {
		taken := Taken{Action: s.action, Caption: v.label, Branch: s.branch, Duration: s.duration}
		if c.contact.Substitute != nil || c.contact.wantsTrace() {
			taken.Position, taken.Slot = s.positionIn(c.script), v.slot
		}
		c.taken = append(c.taken, taken)
	}
	return s
}

func (c *recorder) log(action string, stack compile.Stack, arguments []JSON) {
	if c.logRoom.left < 0 {
		return
	}
	c.hasLogs = true
	c.logRoom.left -= stepOverhead
	for i, argument := range arguments {
		if !c.logRoom.take(len(argument.text)) {
			arguments[i] = c.drop(Field{Value: argument})
		}
	}
	s := &step{action: action, caption: action, stack: stack, start: c.elapsed(), logged: arguments}
	if c.logRoom.left < 0 {
		c.logRoom.isExceeded = true
		s.logged = append(s.logged, TextJSON("[later console output is not recorded]"))
	}
	c.steps = append(c.steps, s)
}

// hasReceived reports whether text came into the run as data: in a variable or a result.
func (c *recorder) hasReceived(text string) bool {
	fields := append([]Field{{Value: c.contact.Vars}}, c.contact.Tables...)
	for _, s := range c.steps {
		fields = append(fields, s.outputs...)
	}
	escaped := jsontext.Escape(text)
	return slices.ContainsFunc(fields, func(f Field) bool {
		return f.Name != "errorArgList" && strings.Contains(f.Value.text, escaped) // our messages quote placeholders
	})
}

// room is the bytes that a trace has left for one kind of value.
type room struct {
	left       int
	isExceeded bool // something has been left out
}

// take reports whether a value fits.
func (r *room) take(size int) bool {
	if size > max(r.left, smallValue) {
		r.isExceeded = true
		return false
	}
	r.left -= size
	return true
}

// keepFields returns fields, or a copy in which those that do not fit are dropped.
func (c *recorder) keepFields(room *room, fields []Field) []Field {
	kept := fields
	for i, field := range fields {
		if !room.take(len(field.Value.text)) {
			if &kept[0] == &fields[0] {
				kept = slices.Clone(fields)
			}
			kept[i].Value = c.drop(field)
		}
	}
	return kept
}

// drop returns the stand-in for a value, whose secrets must still be masked elsewhere.
func (c *recorder) drop(field Field) JSON {
	c.masker().LearnJSON(field.Name, field.Value.text)
	return TextJSON(notRecorded(len(field.Value.text)))
}

func notRecorded(size int) string { return fmt.Sprintf("[%d bytes not recorded]", size) }

func (c *recorder) keepAttempts(attempts []trace.Attempt) []trace.Attempt {
	for i := range attempts {
		a := &attempts[i]
		headerBytes := 0
		for name, values := range a.Headers {
			for _, value := range values {
				headerBytes += len(name) + len(value)
			}
		}
		keepURL := c.room.take(len(a.URL))
		keepHeaders := c.room.take(headerBytes)
		keepBody := c.room.take(len(a.Body))
		if !keepURL || !keepHeaders || !keepBody {
			c.masker().LearnAttempt(a)
		}
		if !keepURL {
			a.URL = notRecorded(len(a.URL))
		}
		if !keepHeaders {
			a.Headers = nil
		}
		if !keepBody {
			a.Body = notRecorded(len(a.Body))
		}
	}
	return attempts
}

func (c *recorder) masker() *mask.Masker {
	if c.lazyMasker == nil {
		c.lazyMasker = mask.For(c.script.engine)
		c.lazyMasker.LearnRun(c.script.authored, &c.splits, c.contact.Vars.text)
	}
	return c.lazyMasker
}

// noteSplit records that the script takes a text or number apart.
func (c *recorder) noteSplit(value goja.Value, results ...goja.Value) {
	step := len(c.steps)
	if goja.IsNumber(value) {
		step = 0 // a division may have given digits before
	}
	text := value.String()
	c.splits.Note(text, step)
	for _, result := range results {
		if len(text) <= mask.MaxReordered && goja.IsString(result) {
			c.splits.NoteParts(text, result.String())
		}
	}
}

// lendMasker passes use the masker, once that knows the secrets of the steps so far.
func (c *recorder) lendMasker(use func(*mask.Masker)) {
	c.lending.Lock()
	defer c.lending.Unlock()
	masker := c.masker()
	for _, s := range c.steps[c.learnedSteps:] {
		for _, field := range slices.Concat(s.inputs, s.outputs, s.setVars) {
			if !slices.Contains(s.layouts, field.Name) {
				masker.LearnJSON(field.Name, field.Value.text)
			}
		}
		outputs := make([]string, len(s.outputs))
		for i, field := range s.outputs {
			outputs[i] = field.Value.text
		}
		masker.LearnResult(outputs, s.secrets)
	}
	c.learnedSteps = len(c.steps)
	use(masker)
}

// needsTrace reports whether anything of the run will be shown.
func (c *recorder) needsTrace(failed bool) bool {
	return c.contact.Trace || c.hasLogs || failed || c.contact.TraceProblems && c.hasFailures
}

// finish makes the Outcome, and masks failure in place.
func (c *recorder) finish(output JSON, failure *Error) *Outcome {
	outcome := &Outcome{Output: output, Taken: c.taken, Vars: c.finalVars, Transient: c.transient, Writes: c.writes}
	outcome.Problem = c.hasFailures || failure.IsFailure()
	if !c.needsTrace(failure != nil) {
		return outcome
	}
	t := c.build(output, failure)
	masker := c.masker()
	for _, s := range c.steps {
		masker.LearnSecret(s.secrets...)
	}
	masker.LearnRandom(c.inputs.drawn)
	masker.Mask(t)
	for _, s := range t.Steps {
		if s.IsLog() {
			outcome.Logs = append(outcome.Logs, s)
		}
	}
	if c.contact.Trace || c.contact.TraceProblems && outcome.Problem {
		outcome.Trace, outcome.withSecrets = t, hidden.New(masker)
	}
	return outcome
}

func (c *recorder) build(output JSON, failure *Error) *trace.Trace {
	// The variables and the output have room of their own.
	c.room.left = 2 * MaxInputBytes
	vars := slices.Clone(c.contact.Tables)
	for name, value := range c.contact.Vars.Members() {
		vars = append(vars, Field{name, value})
	}
	t := &trace.Trace{
		Version:    trace.Version,
		ID:         c.runID(),
		Script:     c.script.Name(),
		ScriptHash: c.script.Hash(),
		ConfigHash: c.script.engine.configHash,
		StartedAt:  c.started.UTC(),
		Duration:   trace.Duration(c.elapsed()),
		Vars:       rawObject(c.keepFields(&c.room, vars)),
		Steps:      make([]trace.Step, len(c.steps)),
		Changes:    c.finalChanges.forTrace(),
		Output:     json.RawMessage(c.keepFields(&c.room, []Field{{Value: output}})[0].Value.text),
		Error:      failure,
		Replay:     c.inputs.recorded,
	}
	t.Truncated = c.room.isExceeded || c.logRoom.isExceeded || c.inputs.isCutShort
	if t.Replay.Clock == nil {
		t.Replay.Clock = [][2]int64{}
	}
	for i, s := range c.steps {
		t.Steps[i] = s.forTrace(c.script)
	}
	return t
}

func (s *step) positionIn(script *Script) trace.Position {
	if s.position.Line == 0 {
		s.position = script.program.Position(s.stack)
	}
	return s.position
}

func (s *step) forTrace(script *Script) trace.Step {
	recorded := trace.Step{
		Action:   s.action,
		Caption:  s.caption,
		Branch:   s.branch,
		Position: s.positionIn(script),
		Start:    trace.Duration(s.start),
		Duration: trace.Duration(s.duration),
		Queued:   trace.Duration(s.queued),
		Attempts: s.attempts,
		Changes:  s.changes.forTrace(),
		Notes:    s.notes,
		Layouts:  s.layouts,
	}
	if recorded.IsLog() {
		var arguments jsontext.Array
		for _, argument := range s.logged {
			arguments.Add(argument.orNull())
		}
		recorded.Inputs = json.RawMessage(arguments.String())
	} else {
		recorded.Inputs = rawObject(s.inputs)
		recorded.Outputs = rawObject(s.outputs)
	}
	if len(s.setVars) > 0 {
		recorded.VarsSet = rawObject(s.setVars)
	}
	return recorded
}
