package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/callscript/engine"
	"example.com/callscript/internal/project"
	"example.com/callscript/internal/project/config"
	"example.com/callscript/internal/store/runs"
	"example.com/callscript/internal/text/printable"
	"example.com/callscript/internal/tools/remote"
	"example.com/callscript/internal/tools/replay"
	"example.com/callscript/trace"
)

type replayFlags struct {
	script, server          string
	row, last               int
	saveTest, trace, asJSON bool
}

func (a *app) replayCommand() *cobra.Command {
	var f replayFlags
	filters := url.Values{}
	command := &cobra.Command{
		Use:   "replay TRACE | RUN-ID | --last N SCRIPT",
		Short: "Run a script again, offline, on what a run or many runs recorded",
		Long: `Run a script again, offline, on the variables, results, clock and random numbers
of a JSON trace or a stored run. The exit code is 0 if the outcome is the same,
and 1 if it differs or the answer is inconclusive.

With --last it replays a script's stored runs, and groups those that differ.
The exit code is then 1 if any does, or if none can be judged.`,
		Example: `  callscript replay call.json --script fixed.js
  callscript replay 0b0e7a52-6c1d-4f0e-9a77-3f1c2d4e5a6b --save-test
  callscript replay --last 5000 route.js --script fixed.js --server https://ivr.example.com`,
		Args: arguments(1, 1, "one argument: a trace, a run's id, or with --last a script"),
		RunE: func(command *cobra.Command, args []string) error {
			switch isMany := command.Flags().Changed("last"); {
			case !isMany && (f.asJSON || len(filters) > 0):
				return usageError(command, "--json and the filters go with --last")
			case !isMany:
				return a.replay(command.Context(), args[0], &f)
			case f.last < 1 || f.saveTest || f.trace || f.row != 0:
				return usageError(command, "--last takes a number of runs, and none of --save-test, --trace and --row")
			}
			return a.replayLast(command.Context(), args[0], &f, filters)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.script, "script", "", "replay on the script `FILE`, and not the one that ran")
	flags.StringVar(&f.server, "server", "", "read stored runs from the server at `URL`, with $CALLSCRIPT_TOKEN")
	flags.IntVar(&f.row, "row", 0, "of a batch's traces, the one of row `N`")
	flags.BoolVar(&f.saveTest, "save-test", false, "add the run to the script's test cases")
	flags.BoolVar(&f.trace, "trace", false, "print the trace of the replay on stderr")
	flags.IntVar(&f.last, "last", 0, "replay the script's last `N` stored runs")
	filter := func(name string) func(string) error {
		return func(value string) error {
			if filters.Has(name) {
				return errors.New("give it once")
			}
			filters.Set(name, value)
			return nil
		}
	}
	flags.Func("branch", "with --last, only runs in which an action took `BRANCH`", filter("branch"))
	flags.Func("var", "with --last, only runs with this `name=value`, or this value in any variable", filter("var"))
	flags.BoolFunc("problems", "with --last, only runs in which something failed", filter("problems"))
	flags.Func("since", "with --last, only runs from `TIME` on", filter("since"))
	flags.Func("until", "with --last, only runs until `TIME`", filter("until"))
	flags.BoolVar(&f.asJSON, "json", false, "with --last, print the counts and groups as JSON")
	return command
}

// openRuns returns the runs of a server, or with none those of the project around dir.
func (a *app) openRuns(dir, server string) (store replay.Store, closeStore func(), err error) {
	if server != "" && !strings.Contains(server, "://") {
		return nil, nil, errors.New("--server takes a URL, such as http://127.0.0.1:8080")
	}
	if server != "" {
		return remote.Server{URL: server, Token: strings.TrimSpace(os.Getenv("CALLSCRIPT_TOKEN"))}, func() {}, nil
	}
	c, err := a.loadConfig(dir, false)
	if err != nil {
		return nil, nil, err
	}
	own := runs.New(project.LocationOf(c, ""))
	if !own.Exists() {
		return nil, nil, fmt.Errorf("%s has no stored runs; go to the project's folder, or give --server", c.DataDir.Value)
	}
	return own, func() { _ = own.Close() }, nil
}

func (a *app) loadTrace(ctx context.Context, name string, f *replayFlags) (*trace.Trace, error) {
	if _, err := os.Stat(name); err == nil && f.server == "" || strings.ContainsAny(name, `./\`) {
		return replay.Load(name, f.row)
	}
	store, closeStore, err := a.openRuns(".", f.server)
	if err != nil {
		return nil, fmt.Errorf("%s is no file, and %w", name, err)
	}
	defer closeStore()
	t, err := store.Get(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

const missingConfig = "the configuration is missing: there is no " + config.FileName +
	" here or above; go to the project's folder, or give --config"

// explainMissingConfig blames a script's unknown endpoints and secrets on the lack of a project.
func explainMissingConfig(p *project.Project, err error) error {
	if p.Config.File == "" &&
		(strings.Contains(err.Error(), "configuration") || strings.Contains(err.Error(), "no such file")) {
		return errors.Join(errors.New(missingConfig), err)
	}
	return err
}

func (a *app) replay(ctx context.Context, path string, f *replayFlags) error {
	t, err := a.loadTrace(ctx, path, f)
	if err != nil {
		return err
	}
	a.ignoreEnvironment = true // a real secret must not reach a saved case
	recordedFile, isHere := a.findRecorded(t.Script, path)
	file := cmp.Or(f.script, recordedFile)
	dir := filepath.Dir(file)
	if isHere {
		dir = filepath.Dir(recordedFile)
	}
	p, err := a.offline().at(dir)
	if err != nil {
		return err
	}
	original := compileRecorded(p, t, recordedFile)
	script := original
	if f.script != "" || isHere || original == nil {
		var report *engine.Report
		script, report = p.Compile(file)
		if report.Err() != nil {
			return explainMissingConfig(p, report.Err())
		}
	} else if err := original.Check().Err(); err != nil && p.Config.File == "" {
		return explainMissingConfig(p, err)
	}
	switch {
	case f.script == "" && !isHere:
		a.printf("Replaying the source stored in the trace, since %s is not here.", t.Script)
	case script.Hash() == t.ScriptHash:
		a.printf("Replaying %s, which is as it was in the run.", file)
	case f.script == "":
		a.printf("Replaying %s, which has changed since the run.", file)
	default:
		a.printf("Replaying %s in place of the run's %s.", file, t.Script)
	}

	report := replay.Run(ctx, t, script, original)
	if p.Config.File == "" && report.Verdict == replay.Differs && original != nil &&
		replay.Run(ctx, t, original, original).Verdict == replay.Differs {
		return errors.New(missingConfig)
	}
	if f.trace {
		_ = report.Outcome.Trace.WriteText(a.stderr, inColour(a.stderr))
	}
	a.printReplay(t, report)
	if f.saveTest {
		saved, err := report.SaveTest(t, file, p.Config.TimeZone)
		if err != nil {
			return err
		}
		a.printf("Added a case to %s. It expects what the replay did; edit expect: to say what should happen.", saved)
	}
	if report.Verdict != replay.Same {
		return errReported
	}
	return nil
}

// findRecorded looks for the script that a trace names: from the working folder,
// from its project's folder, and from the folder of the trace.
func (a *app) findRecorded(script, tracePath string) (file string, found bool) {
	candidates := []string{script}
	if !filepath.IsAbs(script) {
		if c, err := a.loadConfig(".", true); err == nil {
			candidates = append(candidates, c.Path(script))
		}
		candidates = append(candidates, filepath.Join(filepath.Dir(tracePath), script))
	}
	for _, file = range candidates {
		if _, err := os.Stat(file); err == nil {
			return file, true
		}
	}
	return file, false
}

// compileRecorded returns the script as it ran: the file if it is unchanged, else
// the masked source that a stored trace carries, else nil.
func compileRecorded(p *project.Project, t *trace.Trace, file string) *engine.Script {
	if today, err := p.Engine.CompileFile(file, p.Config.Dir); err == nil && today.Hash() == t.ScriptHash {
		return today
	}
	return replay.Recorded(p.Engine, t)
}

func (a *app) printReplay(recorded *trace.Trace, report *replay.Report) {
	ending := func(t *trace.Trace) string {
		if t.Error != nil {
			return "failed: " + t.Error.Error()
		}
		return "output " + string(t.Output)
	}
	switch report.Verdict {
	case replay.Same:
		a.printf("The outcome is the same, after %s: %s",
			printable.Count(len(report.Outcome.Taken), "action"), ending(recorded))
	case replay.Inconclusive:
		a.printf("The replay is inconclusive: %s.", report.Reason)
	case replay.Differs:
		a.printf("The replay differs at %s.", report.Change.Where())
	}
	if change := report.Change; change != nil {
		for _, d := range change.Differences {
			if change.Step > 0 || strings.HasPrefix(d.Path, "vars") {
				a.printf("  %s: was %s, is now %s", d.Path, d.Left, d.Right)
			}
		}
		a.printf("  recorded  %s", ending(recorded))
		a.printf("  replayed  %s", ending(report.Outcome.Trace))
	}
	if report.StandIns > 0 && report.Verdict != replay.Inconclusive {
		a.printf("This rests on stand-ins for %s.", printable.Count(report.StandIns, "masked value"))
	}
}
