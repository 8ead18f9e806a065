package cli

// This file is replay --last.

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"example.com/callscript/internal/project"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/store/runs"
	"example.com/callscript/internal/text/printable"
	"example.com/callscript/internal/tools/replay"
)

func (a *app) replayLast(ctx context.Context, file string, f *replayFlags, filters url.Values) error {
	if sourceinfo.ScriptName(file) == file {
		file = project.FileOf(file)
	}
	store, closeStore, err := a.openRuns(filepath.Dir(file), f.server)
	if err != nil {
		return err
	}
	defer closeStore()
	a.ignoreEnvironment = true
	p, err := a.offline().at(filepath.Dir(file))
	if err != nil {
		return err
	}
	script, report := p.Compile(cmp.Or(f.script, file))
	if err := report.Err(); err != nil {
		return explainMissingConfig(p, err)
	}
	filter, err := runs.ParseFilter(filters, p.Config.TimeZone)
	if err != nil {
		return err
	}
	filter.Script = sourceinfo.ScriptName(p.PathOf(file))
	ids, err := replay.Last(ctx, store, filter, f.last)
	if err != nil {
		return err
	}
	if len(ids) == 0 && len(filters) > 0 {
		return fmt.Errorf("no stored run of %s passes these filters", filter.Script)
	} else if len(ids) == 0 {
		return fmt.Errorf("no run of %s is stored; serve stores them, and --server reads those of another machine",
			filter.Script)
	}
	progress, finish := func() {}, func() {}
	if isTerminal(a.stderr) {
		bar := newBar(a.stderr, len(ids), "runs")
		progress, finish = func() { _ = bar.Add(1) }, func() { _ = bar.Finish() }
	}
	summary, err := replay.Many(ctx, store, ids, p.Engine, script, progress)
	finish()
	switch {
	case err != nil:
		return failure{err}
	case f.asJSON:
		err = printable.WriteJSON(a.stdout, summary)
	default:
		a.printSummary(summary, filter.Script, script.Name(), f)
	}
	if err == nil && (summary.Differs > 0 || summary.Same == 0) {
		return errReported
	}
	return err
}

func (a *app) printSummary(s *replay.Summary, name, file string, f *replayFlags) {
	const maxGroups = 20
	number := func(n int) string { return message.NewPrinter(language.English).Sprint(n) }
	which, versions := "the last "+number(s.Runs)+" runs", ""
	if s.Runs == 1 {
		which = "the last run"
	}
	if s.Versions > 1 {
		versions = fmt.Sprintf(" They ran on %d versions of it.", s.Versions)
	}
	a.printf("Replayed %s of %s on %s.%s", which, name, file, versions)
	width := len(number(max(s.Differs, s.Inconclusive)))
	printGroup := func(g *replay.Group, text string) {
		lead := fmt.Sprintf("  %*s of %s ", width, number(g.Count), number(s.Runs))
		indent := strings.Repeat(" ", len(lead))
		a.printf("")
		a.printf("%s%s", lead, text)
		if g.Line > 0 {
			a.printf("%sat %s:%d", indent, g.File, g.Line)
		}
		a.printf("%ssuch as %s", indent, strings.Join(g.Examples[:min(len(g.Examples), 2)], ", "))
	}
	for _, g := range s.Groups[:min(len(s.Groups), maxGroups)] {
		printGroup(g, g.Text)
	}
	if more := len(s.Groups) - maxGroups; more > 0 {
		a.printf("")
		a.printf("  --json lists %s more.", printable.Count(more, "smaller group"))
	}
	for _, g := range s.Reasons {
		printGroup(g, "cannot be judged: "+g.Text)
	}
	a.printf("")
	a.printf("%s the same, %s different, %s inconclusive.", number(s.Same), number(s.Differs), number(s.Inconclusive))
	if s.StandIns > 0 {
		a.printf("For %s of them the verdict rests on stand-ins for masked values.", number(s.StandIns))
	}
	if s.Differs > 0 {
		command := "callscript replay " + s.Groups[0].Examples[0] + " --script " + file
		if f.server != "" {
			command += " --server " + f.server
		}
		a.printf("To see one: %s --trace", command)
	}
}
