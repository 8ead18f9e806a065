// Package flow follows the ways that runs take through a script's actions. It counts
// them, finds those that none took, and draws them as a map.
//
//	counts := flow.Counts{}
//	counts.Add(flow.PathOf(record, sources))
//	svg := flow.Map{Counts: counts}.SVG()
package flow

import (
	"path"
	"strconv"
	"strings"
	"time"

	"example.com/callscript/internal/bundle"
	"example.com/callscript/trace"
)

// The steps that are no actions.
const (
	Start  = "(start)"
	End    = "(end)"
	Failed = "(failed)"
)

// The branches of an action that a run ended in.
const (
	HangUp  = "hang-up"
	Stopped = "stopped"
)

// Edge leads from a step, by a branch, to the next. It is stored with each run.
type Edge struct {
	From, Action, Branch, To string
	// Cause is why the action failed, or "".
	Cause string
}

// Move is an edge that a run took, after some time in the step that it leaves.
type Move struct {
	Edge
	Time time.Duration
}

// Name names a step by its caption, if the sources have that. One that is computed may
// be a caller's data, so the step then goes by its action and line, as with no caption.
func Name(action, caption string, at trace.Position, sources map[string]string) string {
	for file, source := range sources {
		if caption != "" && caption != action && !bundle.InPackage(file) && strings.Contains(source, caption) {
			return caption
		}
	}
	return action + " at " + path.Base(strings.ReplaceAll(at.File, `\`, "/")) + ":" + strconv.Itoa(at.Line)
}

// PathOf returns a run's moves, from Start to its end.
func PathOf(t *trace.Trace, sources map[string]string) []Move {
	moves := append(make([]Move, 0, len(t.Steps)+1), Move{Edge: Edge{From: Start}})
	for i := range t.Steps {
		s := &t.Steps[i]
		if s.IsLog() {
			continue
		}
		edge := Edge{
			From:   Name(s.Action, s.Caption, s.Position, sources),
			Action: s.Action,
			Branch: s.Branch,
			Cause:  s.Cause(),
		}
		if s.Branch == "" && t.Error.IsFailure() {
			edge.Branch = Stopped
		} else if s.Branch == "" {
			edge.Branch = HangUp
		}
		moves[len(moves)-1].To = edge.From
		moves = append(moves, Move{edge, time.Duration(s.Duration)})
	}
	moves[len(moves)-1].To = End
	if t.Error.IsFailure() {
		moves[len(moves)-1].To = Failed
	}
	return moves
}

// Tally is how often an edge was taken, by how many runs, and the time before it in all.
type Tally struct {
	Times, Runs int
	Time        time.Duration
}

// Plus returns the sum of two tallies.
func (t Tally) Plus(other Tally) Tally {
	return Tally{t.Times + other.Times, t.Runs + other.Runs, t.Time + other.Time}
}

// Counts sums up the paths of many runs.
type Counts map[Edge]Tally

// Add counts one run.
func (c Counts) Add(moves []Move) {
	seen := make(map[Edge]bool, len(moves))
	for _, move := range moves {
		tally := Tally{Times: 1, Time: move.Time}
		if !seen[move.Edge] {
			seen[move.Edge], tally.Runs = true, 1
		}
		c[move.Edge] = c[move.Edge].Plus(tally)
	}
}

// Runs is how many have been added.
func (c Counts) Runs() (runs int) {
	for edge, tally := range c {
		if edge.From == Start {
			runs += tally.Runs
		}
	}
	return runs
}
