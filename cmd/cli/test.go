package cli

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/callscript/engine"
	"example.com/callscript/internal/flow"
	"example.com/callscript/internal/project"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/text/printable"
	"example.com/callscript/internal/tools/scripttest"
)

// suite is a file of cases, with its script. It is also its JUnit element.
type suite struct {
	File     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"` // cases whose script failed, and was not expected to
	Results  []caseResult `xml:"testcase"`

	project *project.Project
	script  *engine.Script
	cases   []*scripttest.Case
	counts  flow.Counts // nil unless it is to be drawn
}

type caseResult struct {
	Name    string `xml:"name,attr"`
	File    string `xml:"classname,attr"`
	Failure string `xml:"failure,omitempty"`
	Error   string `xml:"error,omitempty"`
}

func (s *suite) add(name string, result scripttest.Result) {
	entry, problems := caseResult{Name: name, File: s.File}, strings.Join(result.Problems, "\n")
	switch {
	case problems == "":
	case result.Crashed:
		entry.Error = problems
		s.Errors++
	default:
		entry.Failure = problems
		s.Failures++
	}
	s.Results = append(s.Results, entry)
	s.Tests++
}

func (a *app) testCommand() *cobra.Command {
	var pattern, junit, graph string
	var minCoverage float64
	command := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the cases in each NAME.test.yaml against NAME.js or NAME.ts, offline",
		Example: "  callscript test\n  callscript test route.test.yaml --run gold\n  callscript test --min-coverage " +
			"100 --junit report.xml",
		RunE: func(command *cobra.Command, paths []string) error {
			picks, err := regexp.Compile(pattern)
			if err != nil || minCoverage < 0 || minCoverage > 100 {
				return usageError(command, "--run takes a regular expression, and --min-coverage a percentage")
			}
			var coverage flow.Coverage
			suites, err := a.loadSuites(paths, &coverage)
			if err != nil {
				return err
			}
			drawn := slices.DeleteFunc(slices.Clone(suites), func(s *suite) bool { return scripttest.IsLibrary(s.script) })
			if graph != "" && len(drawn) != 1 {
				return usageError(
					command,
					"--graph draws one script; name it, as in callscript test route.js --graph route.svg",
				)
			} else if graph != "" {
				drawn[0].counts = flow.Counts{}
			}
			passed, failed := a.runSuites(command.Context(), suites, picks, &coverage)
			if passed+failed == 0 {
				return errors.New("there is no case to run; cases for NAME.js go in NAME" + scripttest.Suffix)
			}
			percent := a.printCoverage(&coverage)
			a.printf("%d passed, %d failed", passed, failed)
			err = errors.Join(writeJUnit(junit, suites), command.Context().Err())
			if graph != "" {
				picture := flow.Map{
					Counts:   drawn[0].counts,
					Actions:  flow.ActionsAt(drawn[0].script.Check().Sites),
					Sources:  drawn[0].script.Sources(),
					ForTests: true,
				}
				err = errors.Join(err, os.WriteFile(graph, []byte(picture.File()), 0o644))
			}
			switch {
			case err != nil:
				return failure{err}
			case failed > 0:
				return errReported
			case percent < minCoverage:
				return failure{fmt.Errorf("branch coverage is below --min-coverage %v", minCoverage)}
			}
			return nil
		},
	}
	command.Flags().StringVar(&pattern, "run", "",
		"run only the cases whose names match the regular expression `PATTERN`")
	command.Flags().StringVar(&junit, "junit", "", "write a JUnit report to `FILE`")
	command.Flags().StringVar(&graph, "graph", "", "draw the ways that one script's cases take, as SVG in `FILE`")
	command.Flags().Float64Var(&minCoverage, "min-coverage", 0,
		"exit 1 if less than `N` percent of the branches were taken")
	return command
}

// loadSuites reads everything before anything runs. A script with no cases counts toward coverage too.
func (a *app) loadSuites(paths []string, coverage *flow.Coverage) (suites []*suite, err error) {
	scripts, scriptsErr := filesUnder(paths, project.ScriptFiles)
	caseFiles, casesErr := filesUnder(paths, scripttest.Files)
	if err := cmp.Or(scriptsErr, casesErr); err != nil {
		return nil, err
	}
	projects, seen := a.offline(), map[string]bool{}
	for _, file := range append(caseFiles, scripts...) {
		name := sourceinfo.ScriptName(strings.TrimSuffix(filepath.Clean(file), scripttest.Suffix))
		if seen[name] {
			continue
		}
		seen[name] = true
		if _, err := os.Stat(name + ".test.yml"); err == nil {
			return nil, fmt.Errorf("%s.test.yml: its cases would not be run; name it %[1]s%s", name, scripttest.Suffix)
		}
		s := &suite{File: name + scripttest.Suffix}
		var problem error
		s.project, problem = projects.at(filepath.Dir(file))
		if problem != nil {
			return nil, problem
		}
		script, report := scripttest.Compile(s.project, project.FileOf(name))
		s.script, problem = script, report.Err()
		if problem == nil && !scripttest.IsLibrary(script) {
			coverage.AddSites(report.Sites)
		}
		if problem == nil {
			s.cases, problem = scripttest.Load(s.File, s.project.Config.TimeZone)
			if errors.Is(problem, os.ErrNotExist) {
				continue
			}
		}
		suites = append(suites, s)
		err = errors.Join(err, problem)
	}
	return suites, err
}

func (a *app) runSuites(
	ctx context.Context, suites []*suite, picks *regexp.Regexp, coverage *flow.Coverage,
) (passed, failed int) {
	for _, s := range suites {
		useZoneOf(s.project.Config)
		actions := s.project.Engine.Actions()
		for _, c := range s.cases {
			if !picks.MatchString(c.Name) || ctx.Err() != nil {
				continue
			}
			c.IsTraced = s.counts != nil
			result := c.Run(ctx, s.project, s.script)
			if scripttest.IsLibrary(s.script) {
				coverage.AddKnown(result.Outcome)
			} else {
				coverage.Add(result.Outcome, actions)
			}
			if c.IsTraced {
				s.counts.Add(flow.PathOf(result.Outcome.Trace, s.script.Sources()))
			}
			s.add(c.Name, result)
			if len(result.Problems) == 0 {
				continue
			}
			a.printf("FAIL %s:%d  %s", s.File, c.Line, c.Name)
			for _, line := range result.Problems {
				a.printf("  %s", line)
			}
			a.printf("")
			_ = result.Outcome.Trace.WriteText(a.stdout, inColour(a.stdout))
			a.printf("")
		}
		bad := s.Failures + s.Errors
		if s.Tests > 0 && bad == 0 {
			a.printf("ok   %s  %s", s.File, printable.Count(s.Tests, "case"))
		}
		passed, failed = passed+s.Tests-bad, failed+bad
	}
	return passed, failed
}

// printf writes one line of a report on stdout.
func (a *app) printf(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stdout, printable.Line(fmt.Sprintf(format, args...)))
}

func (a *app) printCoverage(coverage *flow.Coverage) (percent float64) {
	taken, total := 0, 0
	for _, action := range coverage.Actions() {
		taken, total = taken+action.Total()-len(action.Missed()), total+action.Total()
	}
	percent = 100
	if total > 0 {
		percent = 100 * float64(taken) / float64(total)
	}
	a.printf("Branch coverage: %d of %d (%d%%)", taken, total, int(percent))
	for _, action := range coverage.Actions() {
		if missed := action.Missed(); len(missed) > 0 {
			a.printf("  %s:%d  %s: no case took %s", action.File, action.Line,
				cmp.Or(action.Caption, action.Action), strings.Join(missed, ", "))
		}
	}
	return percent
}

func writeJUnit(path string, suites []*suite) error {
	if path == "" {
		return nil
	}
	report := struct {
		XMLName  xml.Name `xml:"testsuites"`
		Tests    int      `xml:"tests,attr"`
		Failures int      `xml:"failures,attr"`
		Errors   int      `xml:"errors,attr"`
		Suites   []*suite `xml:"testsuite"`
	}{Suites: suites}
	for _, s := range suites {
		report.Tests += s.Tests
		report.Failures += s.Failures
		report.Errors += s.Errors
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(text)+"\n"), 0o644)
}
