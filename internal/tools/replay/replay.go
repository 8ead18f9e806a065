// Package replay runs a script again on what traces recorded, offline.
//
// Load reads a trace, Run compares, and Report.SaveTest keeps the run as a test case.
// Many replays stored runs, and groups the differences.
package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/clock"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/tools/scripttest"
	"example.com/callscript/trace"
)

// Verdict is the answer of a replay.
type Verdict int

// The verdicts.
const (
	Same Verdict = iota
	Differs
	Inconclusive
)

// Report is what a replay found.
type Report struct {
	Verdict Verdict
	Reason  string // for Inconclusive
	// StandIns is how many masked values were made up for the replay.
	StandIns int
	// Change is the first difference, or nil.
	Change  *Change
	Outcome *engine.Outcome
	Err     error // of the replayed run

	standIns *mask.StandIns
	vars     string
	fed      []fedResult
}

// fedResult is a recorded result that the script was fed.
type fedResult struct {
	number  int // of the action, from 0
	caption string
	inputs  string // not masked
	result  scripttest.Forced
}

func actionsOf(t *trace.Trace) []trace.Step {
	return slices.DeleteFunc(slices.Clone(t.Steps), func(s trace.Step) bool { return s.IsLog() })
}

// play feeds the script the trace's variables and results, with stand-ins for what is masked.
func play(ctx context.Context, t *trace.Trace, script *engine.Script) *Report {
	report, steps := &Report{standIns: mask.NewStandIns(t)}, actionsOf(t)
	data := func(raw json.RawMessage, secrets *[]string) engine.JSON {
		filled, used := report.standIns.Fill(string(raw))
		*secrets = append(*secrets, used...)
		if filled == "" {
			return engine.JSON{}
		}
		value, _ := engine.ParseJSON(filled) // it was read as JSON
		return value
	}
	call := func(ctx context.Context, pending *engine.Pending) (engine.Result, error) {
		if scripttest.IsInvalid(pending) {
			return pending.Real(ctx)
		}
		if pending.Number >= len(steps) || steps[pending.Number].Action != pending.Action.Name {
			return engine.Result{}, engine.Abort(errors.New("the trace has no result for this action"))
		}
		step := steps[pending.Number]
		if step.Branch == "" && (t.Error == nil || t.Error.Kind == trace.KindHangUp || pending.Number < len(steps)-1) {
			report.fed = append(report.fed, fedResult{
				pending.Number, pending.Label, "", scripttest.Forced{Branch: scripttest.HangUp},
			})
			return engine.Result{}, engine.ErrHungUp
		}
		if step.Branch == "" {
			return engine.Result{}, engine.Abort(errors.New(t.Error.Message))
		}
		var secrets []string
		forced := scripttest.Forced{
			Branch: step.Branch, Outputs: data(step.Outputs, &secrets),
			Vars: data(step.VarsSet, &secrets), Delay: time.Duration(step.Duration),
		}
		report.fed = append(report.fed, fedResult{pending.Number, pending.Label, pending.Inputs.String(), forced})
		result, err := forced.Result(ctx, pending.Action)
		result.Secrets = secrets
		return result, err
	}
	ctx, _ = clock.WithVirtual(ctx, t.StartedAt)
	contact := engine.Contact{
		ID: t.ID, Vars: data(t.Vars, new([]string)), Trace: true, Substitute: call, Replay: &t.Replay,
	}
	report.vars = contact.Vars.String()
	if len(report.vars) > engine.MaxInputBytes {
		for name, value := range contact.Vars.Members() {
			contact.Tables = append(contact.Tables, engine.Field{Name: name, Value: value})
		}
		contact.Vars = engine.JSON{}
	}
	report.Outcome, report.Err = script.Run(ctx, contact)
	return report
}

// Run replays t on script. Original is the script that t recorded, or nil if that is lost.
//
// What a script computes from a stand-in is not what it computed in the run. So a new
// script is compared with the original on the same stand-ins, once that has been seen
// to take the recorded path with them.
func Run(ctx context.Context, t *trace.Trace, script, original *engine.Script) *Report {
	report := play(ctx, t, script)
	report.StandIns = countMasks(t)
	equal := equalButForMasks
	hasMasks := report.StandIns > 0 || sourceinfo.Of(script).Uses("secret")
	if hasMasks {
		equal = equalButForDerived(report.standIns, sourceinfo.Of(cmp.Or(original, script)).Strings)
	}
	report.Change = compare(t, report.Outcome.Trace, equal)
	if original != nil && (hasMasks || original.Hash() != script.Hash() && sendsMasks(t)) {
		baseline := report
		if original.Hash() != script.Hash() {
			baseline = play(ctx, t, original)
		}
		// Masking may have changed the stored source, which then computes other values than it did.
		isWhole := original.Hash() == t.ScriptHash
		switch stray := compare(t, baseline.Outcome.Trace, equal); {
		case stray == nil && isWhole:
			report.Change = report.compareWith(baseline)
		case stray != nil && report.Change != nil && hasMasks && !t.Truncated &&
			t.ConfigHash == report.Outcome.Trace.ConfigHash:
			report.Change = stray
			return report.inconclusive(strayed)
		}
	}
	switch {
	case report.Change == nil:
		return report
	case t.Truncated:
		return report.inconclusive("the run outgrew the trace's cap, so some of what the script saw was not recorded")
	case t.Error != nil && t.Error.Kind == trace.KindCancelled:
		return report.inconclusive("the recorded run was cancelled while the script was computing")
	}
	report.Verdict = Differs
	return report
}

const strayed = "with stand-ins for the masked values, the recorded script itself leaves the recorded path"

func (r *Report) inconclusive(reason string) *Report {
	r.Verdict, r.Reason = Inconclusive, reason
	return r
}

// compareWith tells one masked value from another where the two replays have not done the same.
func (r *Report) compareWith(baseline *Report) *Change {
	change := compare(baseline.Outcome.Trace, r.Outcome.Trace, equalButForMasks)
	if change != nil {
		return change
	}
	change, steps := &Change{}, actionsOf(r.Outcome.Trace)
	found := jsontext.Diff("output", baseline.Outcome.Output.String(), r.Outcome.Output.String())
	for i := range slices.Backward(r.fed[:min(len(r.fed), len(baseline.fed))]) {
		if inputs := jsontext.Diff("inputs", baseline.fed[i].inputs, r.fed[i].inputs); inputs != nil {
			found, change.Step, change.Now = inputs, r.fed[i].number+1, stepAt(steps, r.fed[i].number)
		}
	}
	if found == nil {
		return nil
	}
	change.Differences = []jsontext.Difference{
		{Path: found[0].Path, Left: "the recorded one", Right: "another masked value"},
	}
	return change
}

func sendsMasks(t *trace.Trace) bool {
	return mask.Pattern.Match(t.Output) ||
		slices.ContainsFunc(t.Steps, func(s trace.Step) bool { return mask.Pattern.Match(s.Inputs) })
}

// countMasks counts the masked values that a replay feeds the script.
func countMasks(t *trace.Trace) int {
	masks := map[string]bool{}
	note := func(value json.RawMessage) {
		for _, found := range mask.Pattern.FindAll(value, -1) {
			masks[string(found)] = true
		}
	}
	note(t.Vars)
	for i := range t.Steps {
		note(t.Steps[i].Outputs)
		note(t.Steps[i].VarsSet)
	}
	return len(masks)
}
