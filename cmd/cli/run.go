package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"

	"example.com/callscript/actions/delivery"
	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/clock"
	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/project"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/terminal"
	"example.com/callscript/internal/text/isotime"
	"example.com/callscript/internal/text/printable"
	"example.com/callscript/internal/text/suggest"
	"example.com/callscript/internal/text/textfile"
	"example.com/callscript/internal/tools/mock"
	"example.com/callscript/internal/tools/rows"
	"example.com/callscript/trace"
)

// runFlags are the flags of run.
type runFlags struct {
	vars, varsFiles, tables, mocks, resume, failOn []string
	traceFile, record, now, each, form, keys       string
	encoding                                       encoding.Encoding // of --each and --table; nil for UTF-8
	hasKeys                                        bool
	trace, testEvents                              bool
	parallel                                       int
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run SCRIPT",
		Short: "Run a script for one contact, or for each row of a file",
		Long: `Run a script for one contact, or for each row of a file.

Stdout is the script's output as JSON and nothing else. The exit code is 0 if
the script finished, whichever branches it took; 1 if it failed while running;
2 if nothing ran, because of bad usage, configuration or syntax; and 3 if rows
of a batch are incomplete, because an action failed for a cause that may pass.`,
		Example: `  # One contact, with the trace on stderr
  callscript run route-caller.js --var ani=+12025550143 --trace

  # Offline, against canned replies
  callscript run route-caller.js --var ani=+12025550143 --mock crm.mock.yaml

  # A batch, and the rest of it after an interruption
  callscript run remind.js --each customers.csv > done.jsonl
  callscript run remind.js --each customers.csv --resume done.jsonl >> done.jsonl

  # A table in, and a table out
  callscript run score.js --table contacts=contacts.csv --output csv`,
		Args: arguments(1, 1, "one argument, the script"),
		RunE: func(command *cobra.Command, args []string) error {
			f.hasKeys = command.Flags().Changed("keys")
			if err := f.check(); err != nil {
				return usageError(command, "%v", err)
			}
			return a.run(command.Context(), args[0], &f)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.vars, "var", nil, "set one variable, as `name=text`; repeatable")
	flags.StringArrayVar(&f.varsFiles, "vars", nil,
		"read variables from the JSON object in `FILE`; - is stdin; repeatable")
	flags.StringArrayVar(&f.tables, "table", nil,
		"set a variable to the rows of a CSV or JSON Lines file, as `name=FILE`; repeatable")
	flags.BoolVar(&f.trace, "trace", false, "print the trace on stderr")
	flags.StringVar(&f.traceFile, "trace-file", "", "write the JSON trace to `FILE`, readable by its owner only")
	flags.StringArrayVar(&f.mocks, "mock", nil,
		"answer requests from the YAML `FILE`, so that nothing leaves the machine; repeatable")
	flags.StringVar(&f.record, "record", "", "write the real replies to `FILE` as a mock, masked")
	flags.StringVar(&f.now, "now", "", "start the script's clock at `TIME`, such as \"2026-03-02 09:30\"")
	flags.Func("each", "run one contact for each row of the CSV or JSON Lines `FILE`; - is stdin",
		func(path string) error {
			if f.each != "" {
				return errors.New("a batch has one file; run each on its own")
			}
			f.each = path
			return nil
		})
	flags.Func("encoding", "read --each and --table in the encoding `NAME`, such as windows-1252 (default UTF-8)",
		func(name string) (err error) {
			f.encoding, err = rows.Encoding(name)
			return err
		})
	flags.IntVar(&f.parallel, "parallel", 50, "with --each, run `N` contacts at once")
	flags.StringArrayVar(&f.resume, "resume", nil,
		"with --each, skip the rows that are done in `FILE`, the stdout of an earlier run; repeatable")
	flags.StringArrayVar(&f.failOn, "fail-on", nil, "exit 1 if any action takes `BRANCH`; repeatable")
	flags.StringVar(&f.form, "output", "json", "print the output as `FORMAT`: json, or csv for a row or rows")
	flags.StringVar(&f.keys, "keys", "",
		"what the caller presses or says at each prompt, as in `12345#,1`; by default, lines typed at the terminal")
	flags.BoolVar(&f.testEvents, "test-events", false,
		"send each Webhook once, at once, as a Test event, and show the reply")
	return command
}

func (f *runFlags) check() error {
	const maxParallel = 100_000
	switch {
	case f.parallel < 1 || f.parallel > maxParallel:
		return fmt.Errorf("--parallel must be from 1 to %d", maxParallel)
	case f.resume != nil && f.each == "":
		return errors.New("--resume goes with --each")
	case f.record != "" && (f.each != "" || f.mocks != nil):
		return errors.New("--record takes the real replies of one contact, so it goes with neither --each nor --mock")
	case f.form != "json" && f.form != "csv":
		return fmt.Errorf("--output must be json or csv, not %q", f.form)
	case f.each == "-" && slices.Contains(f.varsFiles, "-"):
		return errors.New("--each and --vars cannot both read stdin")
	}
	return nil
}

// session is one use of run, from the moment that all its input has been read.
type session struct {
	*app
	flags    *runFlags
	project  *project.Project
	script   *engine.Script
	isCall   bool
	contact  engine.Contact
	traces   *os.File // or nil
	recorder mock.Recorder
	table    *rows.CSVWriter          // or nil
	bar      *progressbar.ProgressBar // or nil
	counts   map[engine.Taken]int
}

func (a *app) run(ctx context.Context, file string, f *runFlags) error {
	c, err := a.loadConfig(filepath.Dir(file), false)
	if err != nil {
		return err
	}
	tuneCollector(c.Limits)
	options := a.onOwnMachine()
	options.TestEvents = f.testEvents
	if f.mocks != nil {
		if options.Transport, err = mock.Load(f.mocks...); err != nil {
			return err
		}
	}
	s := &session{app: a, flags: f, counts: map[engine.Taken]int{}}
	if f.record != "" {
		options.Observe = s.recorder.Observe
	}
	if f.each != "" {
		options.Batch = &httpcall.Batch{OnPause: func(reason string) {
			s.tell("Waiting: " + mask.For(s.project.Engine).Text(reason) + ".")
		}}
	}
	if s.project, err = project.Open(c, options); err != nil {
		return err
	}
	defer s.project.Close()
	if err := s.checkFailOn(); err != nil {
		return err
	}
	script, report := s.project.Compile(file)
	if err := report.Err(); err != nil {
		return err
	}
	if f.mocks == nil && !f.testEvents && sourceinfo.Of(script).Uses(delivery.Webhook, delivery.CallAPI) {
		if err := s.project.Location().CheckKey(); err != nil {
			return err
		}
	}
	if err := terminal.CheckEntries(terminal.Split(f.keys), script); err != nil {
		return fmt.Errorf("--keys: %w", err)
	}
	s.script, s.isCall = script, sourceinfo.Of(script).UsesLine()
	if s.contact, err = a.readContact(f); err != nil {
		return err
	}
	if f.now != "" {
		now, ok := isotime.Parse(f.now, c.TimeZone)
		if !ok {
			return errors.New(`--now takes a date and time, such as "2026-03-02 09:30"`)
		}
		ctx = clock.WithCalendar(ctx, now)
	}
	if f.form == "csv" {
		if s.table, err = rows.NewCSVWriter(); err != nil {
			return err
		}
		defer s.table.Close()
	}
	if f.each != "" {
		return s.runEach(ctx)
	}
	return s.runOne(ctx)
}

// checkFailOn refuses a branch that no action has, which could never fail the job.
func (s *session) checkFailOn() error {
	var branches []string
	for _, action := range s.project.Engine.Actions() {
		branches = append(branches, action.Branches...)
	}
	slices.Sort(branches)
	for _, branch := range s.flags.failOn {
		if !slices.Contains(branches, branch) {
			return fmt.Errorf("--fail-on: no action has a branch %q%s",
				branch, suggest.Hint(branch, slices.Compact(branches)))
		}
	}
	return nil
}

func (s *session) runOne(ctx context.Context) error {
	if err := s.openTraceFile(); err != nil {
		return err
	}
	old, _ := textfile.ReadFile(s.flags.record, math.MaxInt32)
	if old != "" && !strings.HasPrefix(old, mock.RecordedHeading) {
		return fmt.Errorf("--record would overwrite %s, which is not a recording", s.flags.record)
	}
	recording, err := s.create("--record", s.flags.record, os.O_TRUNC)
	if err != nil {
		return err
	}
	outcome, runErr := s.runContact(ctx, s.script, s.contact)
	err = s.record(outcome, "")
	if runErr == nil && s.table != nil {
		s.table.Add(outcome.Output)
	} else if runErr == nil {
		_, runErr = io.WriteString(s.stdout, printable.Line(outcome.Output.String())+"\n")
	}
	err = s.conclude(ctx, errors.Join(runErr, err))
	if recording == nil {
		return err
	}
	// Deliveries have had their first attempts by now.
	_, writeErr := recording.WriteString(s.recorder.Text(hidden.Of(outcome)))
	if writeErr = errors.Join(writeErr, recording.Close()); writeErr != nil {
		return failure{errors.Join(err, writeErr)}
	}
	return err
}

func (s *session) runContact(
	ctx context.Context, script *engine.Script, contact engine.Contact,
) (outcome *engine.Outcome, err error) {
	if s.isCall {
		outcome, err = s.runCall(ctx, script, contact)
	} else {
		outcome, err = script.Run(ctx, contact)
	}
	if err == nil && s.table != nil {
		err = rows.CheckRows(outcome.Output)
	}
	return outcome, err
}

func (s *session) runCall(ctx context.Context, script *engine.Script, contact engine.Contact) (*engine.Outcome, error) {
	keys := terminal.Entries(terminal.Split(s.flags.keys))
	line := &terminal.Line{Settings: s.project.Config.Calls.Settings, Keys: keys, Hear: s.speak}
	if !s.flags.hasKeys && s.flags.each == "" {
		line.Keys = terminal.Typed(s.stdin, s.stderr)
	}
	outcome, err := line.Run(ctx, script, contact)
	if failure, ok := errors.AsType[*engine.Error](err); ok && failure.Kind == trace.KindHangUp {
		s.speak("(the caller hangs up)")
		err = nil
	}
	return outcome, err
}

// speak shows what the caller would hear.
func (s *session) speak(prompt string) {
	s.notef("☎ %s", printable.Line(mask.For(s.project.Engine).Text(prompt)))
}

// record counts a run's branches, and writes its trace or its console output.
func (s *session) record(outcome *engine.Outcome, logPrefix string) error {
	for _, taken := range outcome.Taken {
		s.counts[engine.Taken{Caption: taken.Caption, Branch: taken.Branch}]++
	}
	if outcome.Trace == nil && s.contact.Trace {
		return nil // another process has the row
	}
	if s.flags.trace {
		_ = outcome.Trace.WriteText(s.stderr, inColour(s.stderr))
	} else {
		for i := range outcome.Logs {
			// Later lines are indented, so that data cannot pass for a message of ours.
			lines := strings.Split(outcome.Logs[i].Message(), "\n")
			for j, line := range lines {
				lines[j] = printable.Line(line)
			}
			s.notef("%s%s", logPrefix, strings.Join(lines, "\n  "))
		}
	}
	if s.flags.testEvents && !s.flags.trace {
		for _, step := range outcome.Trace.Steps {
			if step.Action == delivery.Webhook && len(step.Notes) > 0 {
				s.notef("%s%s", logPrefix, printable.Line(step.Caption+": "+step.Notes[0]))
			}
		}
	}
	if s.traces == nil {
		return nil
	}
	return outcome.Trace.WriteJSON(s.traces)
}

// conclude writes what has waited for the end, and decides the exit code.
func (s *session) conclude(ctx context.Context, err error) error {
	if s.table != nil {
		err = errors.Join(err, s.table.Finish(s.stdout, isTerminal(s.stdout)))
	}
	if s.traces != nil {
		err = errors.Join(err, s.traces.Close())
	}
	err = errors.Join(err, s.finishDeliveries(ctx))
	for _, taken := range s.sortedCounts() {
		if slices.Contains(s.flags.failOn, taken.Branch) {
			err = errors.Join(err,
				fmt.Errorf("%q took the branch %s, which --fail-on names", taken.Caption, taken.Branch))
		}
	}
	if err != nil {
		return failure{err}
	}
	return nil
}
