package calls

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/clock"
	"example.com/callscript/internal/text/suggest"
)

// The branches of Hours.
const (
	Open    = "Open"
	Closed  = "Closed"
	Holiday = "Holiday"
)

// Profile is when a team works.
type Profile struct {
	Zone   *time.Location
	Weekly [7][]Span // by time.Weekday
	// Holidays holds dates as 2026-12-25, and yearly ones as 12-25.
	Holidays []string
}

// Span is from one minute of the day, by the wall clock, up to another. One that
// ends before it begins runs into the next day.
type Span struct{ From, To int }

// At returns the branch at a moment.
func (p *Profile) At(moment time.Time) string {
	local := moment.In(p.Zone)
	if slices.Contains(p.Holidays, local.Format(time.DateOnly)) || slices.Contains(p.Holidays, local.Format("01-02")) {
		return Holiday
	}
	minute, today := 60*local.Hour()+local.Minute(), local.Weekday()
	isOpen := func(s Span) bool { return minute >= s.From && (minute < s.To || s.To < s.From) }
	isStillOpen := func(s Span) bool { return s.To < s.From && minute < s.To }
	if slices.ContainsFunc(p.Weekly[today], isOpen) || slices.ContainsFunc(p.Weekly[(today+6)%7], isStillOpen) {
		return Open
	}
	return Closed
}

func hours(profiles map[string]*Profile) engine.Action {
	return engine.Action{
		Name: "Hours", Doc: "Tells whether a team is at work now.",
		Properties: []engine.Property{{
			Name: "profile", Kinds: engine.Text, Required: true, Doc: "A name under hours in the configuration.",
		}},
		Branches: []string{Open, Closed, Holiday}, InvalidBranch: Closed,
		FaultBranch: Closed, Offline: true, NoWrites: true,
		FailureCodes: map[string]string{Closed: ""},
		Prepare: func(in *engine.Input) engine.Call {
			name := in.Text("profile")
			profile := profiles[name]
			if profile == nil {
				in.RejectGiven("profile", fmt.Errorf("the configuration's hours have no %q%s",
					name, suggest.HintKey(name, profiles)))
			}
			return func(ctx context.Context) (engine.Result, error) {
				return engine.Result{Branch: profile.At(clock.Today(ctx))}, nil
			}
		},
	}
}
