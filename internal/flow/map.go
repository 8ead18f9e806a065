package flow

// This file decides what a map shows.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/callscript/internal/text/printable"
	"example.com/callscript/trace"
)

// maxEdges bounds a map. The rarest of more are left out.
const maxEdges = 300

// Map is a drawing of a script's flow.
type Map struct {
	Counts Counts
	// Actions and Sources, if set, add what nobody took.
	Actions []*Covered
	Sources map[string]string
	// Path, if set, is one run's, to mark.
	Path []Move
	// Link, if set, returns the address of the runs that took an edge. For a box, only From is set.
	Link func(Edge) string
	// ForTests counts cases, and leaves out times.
	ForTests bool
}

// line is a line of text, with a class of the style sheet and perhaps a link.
type line struct{ text, class, link string }

type box struct {
	vertex
	name, action, class string
	lines               []line
	loops               []line // the labels of the arrows that lead back to it at once
	total               Tally
	taken               []string
	hangUps             int
}

type arrow struct {
	route
	from, to *box
	class    string
	lines    []line
	runs     int
}

type drawing struct {
	Map
	runs   int
	onPath Counts
	boxes  []*box
	byName map[string]*box
	arrows []*arrow
	unseen []*box
}

func (m Map) draw() *drawing {
	d := &drawing{Map: m, runs: m.Counts.Runs(), onPath: Counts{}, byName: map[string]*box{}}
	d.onPath.Add(m.Path)
	d.box(Start)
	edges := slices.SortedFunc(maps.Keys(m.Counts), func(a, b Edge) int {
		return cmp.Or(m.Counts[b].Runs-m.Counts[a].Runs, cmp.Compare(a.From, b.From), cmp.Compare(a.Branch, b.Branch),
			cmp.Compare(a.To, b.To), cmp.Compare(a.Cause, b.Cause))
	})
	for _, edge := range reachable(edges[:min(len(edges), maxEdges)]) {
		d.addEdge(edge)
	}
	for _, edge := range edges {
		if b := d.byName[edge.From]; b != nil {
			b.action, b.total, b.taken = edge.Action, b.total.Plus(m.Counts[edge]), append(b.taken, edge.Branch)
			if edge.Branch == HangUp {
				b.hangUps += m.Counts[edge].Runs
			}
		}
	}
	for _, b := range d.boxes {
		d.describe(b)
	}
	d.addUntaken()
	return d
}

// reachable leaves out the edges that only a dropped one leads to.
func reachable(edges []Edge) []Edge {
	isReached := map[string]bool{Start: true}
	for before := 0; before != len(isReached); {
		before = len(isReached)
		for _, edge := range edges {
			if isReached[edge.From] {
				isReached[edge.To] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(edges), func(edge Edge) bool { return !isReached[edge.From] })
}

func (d *drawing) box(name string) *box {
	if d.byName[name] == nil {
		d.byName[name] = &box{name: name, class: "step"}
		d.boxes = append(d.boxes, d.byName[name])
	}
	return d.byName[name]
}

func (d *drawing) addEdge(edge Edge) {
	from, toName := d.box(edge.From), edge.To
	if edge.Branch == HangUp && toName == End {
		return // its box says so
	}
	if toName == End || toName == Failed {
		toName += edge.From // each step has its own, which saves long arrows
	}
	to, label := d.box(toName), d.label(edge)
	if toName != edge.To {
		to.name = edge.To
	}
	isOnPath := d.onPath[edge].Times > 0
	if isOnPath {
		from.class, to.class, label.class = "step on", "step on", label.class+" on"
	}
	if from == to {
		from.loops = append(from.loops, label)
		return
	}
	i := slices.IndexFunc(d.arrows, func(a *arrow) bool { return a.from == from && a.to == to })
	if i < 0 {
		i, d.arrows = len(d.arrows), append(d.arrows, &arrow{from: from, to: to, class: strings.Fields(label.class)[0]})
	}
	a := d.arrows[i]
	a.runs += d.Counts[edge].Runs
	if edge.From != Start || d.Counts[edge].Runs < d.runs {
		a.lines = append(a.lines, label)
	}
	if isOnPath {
		a.class = "on"
	}
}

func (d *drawing) label(edge Edge) line {
	label := line{text: edge.Branch, class: "plain", link: d.link(edge)}
	switch {
	case edge.Cause != "":
		label.text, label.class = edge.Branch+" ("+edge.Cause+")", "bad"
	case edge.Branch == HangUp:
		label.class = "wait"
	case edge.To == Failed:
		label.class = "bad"
	}
	label.text = strings.TrimPrefix(label.text+" · "+d.share(d.Counts[edge].Runs), " · ")
	return label
}

func (d *drawing) link(edge Edge) string {
	if d.Link == nil {
		return ""
	}
	return d.Link(edge)
}

// share never rounds some to none, or to all.
func (d *drawing) share(runs int) string {
	switch percent := 100 * float64(runs) / float64(d.runs); {
	case d.ForTests:
		return printable.Count(runs, "case")
	case percent < 1:
		return fmt.Sprintf("<1%% (%d)", runs)
	case runs < d.runs:
		return fmt.Sprintf("%.0f%% (%d)", min(percent, 99), runs)
	}
	return fmt.Sprintf("100%% (%d)", runs)
}

func (d *drawing) describe(b *box) {
	switch b.name {
	case Start:
		b.lines = []line{{printable.Count(d.runs, map[bool]string{true: "case", false: "run"}[d.ForTests]), "name", ""}}
		b.class += " round"
	case End:
		b.lines, b.class = []line{{"End", "faint", ""}}, b.class+" round"
	case Failed:
		b.lines, b.class = []line{{"The script fails", "bad", ""}}, b.class+" round failed"
	default:
		facts := b.action
		if !d.ForTests && b.total.Times > 0 {
			facts += " · " + trace.Duration(b.total.Time/time.Duration(b.total.Times)).String()
		}
		b.lines = append(wrap(b.name, "name", d.link(Edge{From: b.name})), line{facts, "faint", ""})
		if b.hangUps > 0 {
			b.lines = append(
				b.lines,
				line{d.share(b.hangUps) + " hang up", "wait", d.link(Edge{From: b.name, Branch: HangUp})},
			)
		}
	}
}

func (d *drawing) addUntaken() {
	lead, missed := "not taken: ", map[*box][]string{}
	if d.ForTests {
		lead = "untested: "
	}
	for _, action := range d.Actions {
		name := Name(action.Action, action.Caption, action.Position, d.Sources)
		b := d.byName[name]
		if b == nil {
			b = &box{
				class: "step unseen",
				lines: append(wrap(name, "name", ""), line{action.Action + " · not reached", "faint", ""}),
			}
			d.byName[name], d.unseen = b, append(d.unseen, b)
		}
		for _, branch := range action.MissedBy(b.taken) {
			if b.taken != nil && !slices.Contains(missed[b], branch) {
				missed[b] = append(missed[b], branch)
			}
		}
	}
	for b, branches := range missed {
		b.lines = append(b.lines, wrap(lead+strings.Join(branches, ", "), "untaken", "")...)
		b.class += " partly"
	}
}

// wrap breaks text into a few short lines.
func wrap(text, class, link string) (lines []line) {
	const maxLength, maxLines = 20, 5
	for word := range strings.FieldsSeq(text) {
		if runes := []rune(word); len(runes) > 2*maxLength {
			word = string(runes[:2*maxLength-1]) + "…"
		}
		switch last := len(lines) - 1; {
		case last >= 0 && len([]rune(lines[last].text+word)) < maxLength:
			lines[last].text += " " + word
		case len(lines) == maxLines:
			lines[last].text += "…"
			return lines
		default:
			lines = append(lines, line{word, class, link})
		}
	}
	return lines
}
