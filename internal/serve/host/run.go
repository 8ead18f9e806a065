package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"example.com/callscript/actions/calls"
	"example.com/callscript/engine"
	"example.com/callscript/internal/journal"
	"example.com/callscript/internal/serve/telemetry"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/store/journals"
	"example.com/callscript/internal/store/runs"
	"example.com/callscript/internal/uuid"
	"example.com/callscript/internal/yield"
	"example.com/callscript/trace"
)

// Why a run is not admitted.
var (
	ErrNoScript = errors.New("there is no such script")
	ErrOff      = errors.New("the script is switched off")
	ErrBusy     = errors.New("too many runs are under way")
	ErrDraining = errors.New("the server is stopping")
)

// maxBytes bounds the variables of all the runs under way, together.
const maxBytes = 128 << 20

// Admission is the right to one run. Release it, whether or not it is used.
type Admission struct {
	ID      string
	Version *Version
	// Journal is set by Open, and in a run that is resumed.
	Journal   *journals.Run
	host      *Host
	script    *Script
	bytes     int64
	isResumed bool
	// Runner is for Answer, which by default gives the script no line.
	Runner Runner
	// IsWanted says that somebody will look at the run, so it is stored unless none are.
	IsWanted bool
}

// Admit answers at once. The run's variables will take about bytes.
func (h *Host) Admit(name string, bytes int64) (*Admission, error) {
	v := h.Version()
	a := &Admission{Version: v, host: h, script: v.Scripts[name], bytes: bytes, Runner: (*engine.Script).Run}
	live, held := h.live.Add(1), h.bytes.Add(bytes)
	var err error
	var reason string
	switch {
	case h.draining.Load():
		err, reason = ErrDraining, "draining"
	case a.script == nil:
		err, reason = ErrNoScript, "no_script"
	case a.script.Off != "":
		err, reason = fmt.Errorf("%w: %s", ErrOff, a.script.Off), "off"
	case live > int64(v.Config.Server.MaxRuns) || held > maxBytes:
		err, reason = ErrBusy, "busy"
	default:
		a.ID = uuid.New()
		return a, nil
	}
	a.Release()
	h.Metrics.Refused.WithLabelValues(reason).Inc()
	return nil, err
}

// Release frees the admission.
func (a *Admission) Release() {
	a.host.bytes.Add(-a.bytes)
	a.host.live.Add(-1)
}

// Open makes the run's journal, with the Kind, Name, Family, Answer and State of row.
func (a *Admission) Open(row journals.Row, head journals.Head) *journals.Run {
	row.ID, row.Script = a.ID, a.script.Name
	a.Journal = a.host.Journals.New(row, head, a.script.source)
	return a.Journal
}

// Speaks reports whether the script may talk with a caller.
func (a *Admission) Speaks() bool { return sourceinfo.Of(a.script.Compiled).Speaks() }

// Runner runs a script: (*engine.Script).Run, or something that gives it a line.
type Runner func(*engine.Script, context.Context, engine.Contact) (*engine.Outcome, error)

// ErrSuspended says that a run has left this process unfinished.
var ErrSuspended = errors.New("the server is stopping or has lost the run, which goes on from its journal")

// Run runs the script, and counts, logs and stores the run. A traceparent is
// taken from header. The error is nil if the caller has hung up.
func (a *Admission) Run(run Runner, contact engine.Contact, header http.Header) (*engine.Outcome, error) {
	if a.Journal == nil {
		a.Open(journals.Row{Kind: journals.API}, journals.Head{Vars: contact.Vars.String()})
	}
	h, s, j, traces := a.host, a.script, &a.Journal.Journal, a.Version.Config.Traces
	j.Stopping = h.CallsLeave
	if a.Journal.Row().Kind == journals.API {
		j.Stopping = h.runsLeave
	}
	ctx := journal.With(h.lifetime, j)
	var endSpan func(*engine.Outcome)
	if h.spans != nil {
		ctx, endSpan = h.spans.Begin(ctx, s.Name, s.Sites, header)
	}
	contact.ID = a.ID
	contact.Trace = contact.Trace || traces.Keeps(a.IsWanted) || endSpan != nil
	contact.TraceProblems = true
	hadEnded := a.Journal.Row().Status == journals.Ended
	outcome, err := run(s.Compiled, ctx, contact)
	if !j.IsSuspended() && !hadEnded && a.Journal.IsJournaled() {
		a.saveEnd(outcome, err)
	}
	if j.IsSuspended() {
		return nil, ErrSuspended
	}
	yield.Now()
	if !hadEnded { // else only its trace was missing
		a.report(ctx, outcome, err)
		if endSpan != nil {
			endSpan(outcome)
		}
	}
	a.store(outcome)
	if isHangUp(err) {
		err = nil
	}
	return outcome, err
}

func isHangUp(err error) bool {
	failure, failed := errors.AsType[*engine.Error](err)
	return failed && failure.Kind == trace.KindHangUp
}

// saveEnd has the run's end on disk before anybody is told of it.
func (a *Admission) saveEnd(outcome *engine.Outcome, err error) {
	a.Journal.Save(func(row *journals.Row) {
		row.Status = journals.Ended
		if row.Kind == journals.API && row.Name != "" {
			row.State = withReply(row.State, ReplyOf(a.ID, outcome, err, a.Journal.Head.IsTraced))
		}
	})
}

// store erases the journal once the trace is stored. Until then the journal is the only record.
func (a *Admission) store(outcome *engine.Outcome) {
	j, traces := a.Journal, a.Version.Config.Traces
	var done func(tryAgain bool)
	if j.IsJournaled() {
		done = func(tryAgain bool) {
			row := j.Row()
			if age := time.Since(row.Started); tryAgain && age < traces.MaxAge {
				j.Postpone(max(age, 10*time.Second))
			} else {
				j.Finish(keptFor(row))
			}
		}
	}
	if outcome.Trace != nil && traces.Keeps(outcome.Problem || a.IsWanted) {
		a.host.Runs.Add(runs.Run{
			Trace: outcome.Trace, Name: a.script.Name, Problem: outcome.Problem, Sources: a.script.Sources,
			MayBeStored: a.isResumed, Done: done,
		})
	} else if done != nil {
		done(false)
	}
}

// keptFor is how long a run that has ended is remembered, for requests that are repeated.
func keptFor(row journals.Row) time.Duration {
	switch {
	case row.Kind == journals.Twilio:
		return 5 * time.Minute
	case row.Kind == journals.Asterisk, row.Name != "": // a channel may come back after hours in a queue
		return 24 * time.Hour
	}
	return 0
}

// report counts and logs a run.
func (a *Admission) report(ctx context.Context, outcome *engine.Outcome, err error) {
	h, s := a.host, a.script
	run := telemetry.Run{
		Script: s.Name, Outcome: "finished", Problem: outcome.Problem, Took: time.Since(a.Journal.Journal.Started),
		Actions: outcome.Taken,
	}
	if isHangUp(err) {
		run.Outcome = "hangup"
	} else if err != nil {
		run.Outcome, run.Error = "failed", err.Error()
		h.Log.Error("a run failed", "script", s.Name, "run", a.ID, "error", err.Error())
	}
	for i := 0; outcome.Problem && i < len(outcome.Trace.Steps); i++ {
		step := &outcome.Trace.Steps[i]
		if code, reason := step.Failure(); code == calls.CodeLineError {
			h.Log.Warn("the line could not do an action", "script",
				s.Name, "run", a.ID, "action", step.Caption, "reason", reason)
		}
	}
	for i := range outcome.Logs {
		h.Log.Log(ctx, logLevels[outcome.Logs[i].Action], outcome.Logs[i].Action,
			"script", s.Name, "run", a.ID, "text", outcome.Logs[i].Message())
	}
	h.Metrics.Count(run)
}

var logLevels = map[string]slog.Level{"console.warn": slog.LevelWarn, "console.error": slog.LevelError}

// Sources is the masked source that the run has.
func (a *Admission) Sources() map[string]string { return a.script.Sources }
