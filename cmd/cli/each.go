package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/schollz/progressbar/v3"

	"example.com/callscript/actions/restapi"
	"example.com/callscript/engine"
	"example.com/callscript/internal/text/printable"
	"example.com/callscript/internal/text/textfile"
	"example.com/callscript/internal/tools/batch"
	"example.com/callscript/internal/tools/rows"
)

// errIncomplete ends a batch in which nothing failed outright, but not every row is done.
var errIncomplete = errors.New("incomplete")

// eachRun is a session with --each.
type eachRun struct {
	*session
	earlier batch.Earlier
	hasher  *batch.Hasher
	lines   bytes.Buffer // that wait for stdout
	outErr  error        // of stdout

	journal  *batch.Journal // or nil
	printed  []func()       // of the rows whose lines have not yet been synced
	syncedAt time.Time

	finished, incomplete, failed int
}

func (s *session) runEach(ctx context.Context) error {
	name, source := "stdin", s.stdin
	if s.flags.each != "-" {
		file, err := os.Open(s.flags.each)
		if err != nil {
			return textfile.Named(s.flags.each, err)
		}
		defer file.Close()
		name, source = s.flags.each, file
	}
	if !rows.IsRegular(source) {
		piped := interruptible(ctx, source)
		defer piped.Close()
		source = piped
	}
	input, err := rows.Open(name, source, s.flags.encoding, s.flags.resume != nil)
	if err != nil {
		return err
	}
	defer input.Close()
	e := &eachRun{session: s, earlier: batch.Earlier{}}
	e.hasher = &batch.Hasher{Engine: s.project.Engine, Keys: s.project.Location().Keys()}
	for _, path := range s.flags.resume {
		if isOverwritten(path, s.stdout) {
			return fmt.Errorf("%s has been emptied by >, so every row would run again; restore it, and append with >>",
				path)
		}
		if err := e.earlier.Read(path); err != nil {
			return err
		}
	}
	if err := e.earlier.Verify(input, e.hasher, s.flags.mocks != nil); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if s.flags.mocks == nil && s.table == nil { // else nothing is sent, or nothing can be resumed
		path := ""
		if s.flags.each != "-" {
			path, _ = filepath.Abs(s.flags.each) // it has been opened
		}
		e.journal = batch.OpenJournal(s.project, s.script, path, slog.New(slog.NewTextHandler(s.stderr, nil)))
		defer e.journal.Close() //nolint:errcheck // What it cannot erase, --resume does.
		if s.flags.resume == nil {
			if left := e.journal.Forget(); left > 0 {
				const format = "Starting over without --resume: the writes of %s of a killed batch will be repeated."
				s.notef(format, printable.Count(left, "row"))
			}
		} else if err := e.journal.Recall(ctx, input, e.earlier); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return e.run(ctx, input)
}

func (e *eachRun) runRow(ctx context.Context, fields engine.JSON, result *batch.Result) {
	contact := e.contact
	contact.Vars = merge(contact.Vars, fields)
	if e.journal == nil {
		result.Outcome, result.Err = e.runContact(ctx, e.script, contact)
	} else {
		result.Outcome, result.Printed, result.Err = e.journal.Run(ctx, result, contact, e.runContact)
	}
	for _, taken := range result.Outcome.Taken {
		if result.Outcome.Transient == "" && slices.Contains(e.flags.failOn, taken.Branch) {
			result.Outcome.Transient = taken.Caption + ": " + taken.Branch // so that --resume does not take it for done
		}
	}
}

// syncLines has the printed lines on disk, if stdout is a file, before their journals are erased.
func (e *eachRun) syncLines() {
	if file, isFile := e.stdout.(*os.File); isFile {
		_ = file.Sync() // a pipe cannot
	}
	for _, printed := range e.printed {
		printed()
	}
	e.printed, e.syncedAt = nil, time.Now()
}

// interruptible returns source as a reader that fails when ctx ends. A read of a
// pipe may block for ever, and Ctrl-C must not wait for it.
func interruptible(ctx context.Context, source io.Reader) io.ReadCloser {
	piped, feed := io.Pipe()
	stop := context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(feed, source)
		feed.CloseWithError(err)
	}()
	return piped
}

func (e *eachRun) run(ctx context.Context, input *rows.File) error {
	reader, err := input.Rows()
	if err == nil {
		err = e.openTraceFile()
	}
	if err != nil {
		return err
	}
	if isTerminal(e.stderr) && !isTerminal(e.stdout) && !e.flags.trace {
		e.bar = newBar(e.stderr, e.countRows(input), "rows")
	}
	signal.Ignore(syscall.SIGPIPE) // a reader that has gone must not end the process in the middle of a write
	running := e.signals.untilSecond(ctx)
	stopTelling := context.AfterFunc(ctx, func() {
		e.tell("Stopping: the rows under way will finish. Interrupt again to cancel them.")
	})
	err = (&batch.Batch{
		Rows: reader, Parallel: e.flags.parallel, Earlier: e.earlier, Report: e.report, Idle: e.flush,
		Hasher: e.hasher, Mocked: e.flags.mocks != nil,
		Run: e.runRow,
	}).Do(running, ctx)
	if e.outErr == nil && e.printed != nil {
		e.syncLines()
	}
	stopTelling()
	held := e.summarise()
	if ctx.Err() != nil && e.table != nil {
		err = errors.Join(err,
			fmt.Errorf("interrupted after row %d; only JSON output can be given to --resume", e.total()))
	} else if ctx.Err() != nil {
		err = errors.Join(err, errors.New("interrupted; --resume, given this run's stdout, runs the rest"))
	}
	err = e.conclude(ctx, err)
	switch {
	case err != nil:
		return err
	case e.failed > 0:
		return errReported
	case e.incomplete+held > 0:
		return errIncomplete
	}
	return nil
}

// countRows returns the rows to run, or -1 for input that cannot be read twice.
func (e *eachRun) countRows(input *rows.File) int {
	if !input.CanReread() {
		return -1
	}
	reader, err := input.Rows()
	total := -len(e.earlier)
	for err == nil {
		_, err = reader.Next()
		if err == nil {
			total++
		}
	}
	return cmp.Or(total, -1)
}

func newBar(w io.Writer, total int, unit string) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(w), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString(unit),
	)
}

func (s *session) clearBar() {
	if s.bar != nil {
		_ = s.bar.Clear()
	}
}

// tell writes a line on stderr while the batch runs.
func (s *session) tell(text string) {
	s.clearBar()
	s.notef("%s", printable.Line(text))
}

// flush writes the lines that wait. Once stdout has failed they go to stderr,
// since they are the only record of which rows have run.
func (e *eachRun) flush() error {
	defer e.lines.Reset()
	if e.outErr == nil && e.lines.Len() > 0 {
		_, e.outErr = e.stdout.Write(e.lines.Bytes())
		if e.outErr != nil {
			e.tell("Stdout has failed, so no more rows start. Add these lines to the results before you resume:")
		}
	}
	if e.outErr != nil {
		_, _ = e.stderr.Write(e.lines.Bytes())
	} else if e.printed != nil && time.Since(e.syncedAt) > 200*time.Millisecond {
		e.syncLines()
	}
	return e.outErr
}

func (e *eachRun) report(result batch.Result) error {
	if e.bar != nil {
		defer func() { _ = e.bar.Add(1) }()
	}
	switch {
	case result.Err != nil:
		e.failed++
	case result.IsIncomplete():
		e.incomplete++
	default:
		e.finished++
	}
	var err error
	if e.table != nil {
		e.addToTable(result)
	} else {
		e.lines.WriteString(result.Line())
	}
	if result.Printed != nil {
		e.printed = append(e.printed, result.Printed)
	}
	if e.lines.Len() >= 4<<10 {
		err = e.flush()
	}
	outcome := result.Outcome
	if outcome == nil {
		return err
	}
	if outcome.Trace != nil {
		outcome.Trace.Row = result.Row
	}
	prefix := ""
	if outcome.Logs != nil {
		e.clearBar()
		prefix = fmt.Sprintf("row %d: ", result.Row)
	}
	return cmp.Or(e.record(outcome, prefix), err)
}

// addToTable tells on stderr what the table has no column for.
func (e *eachRun) addToTable(result batch.Result) {
	var problem string
	if result.Err != nil {
		problem = result.Err.Error()
	} else {
		e.table.Add(result.Outcome.Output)
	}
	if result.IsIncomplete() {
		problem = "incomplete: " + result.Outcome.Transient
	}
	if problem == "" {
		return
	}
	if result.Outcome != nil && result.Outcome.Writes != nil {
		problem += " (may have succeeded: " + strings.Join(result.Outcome.Writes, ", ") + ")"
	}
	e.tell(fmt.Sprintf("row %d: %s", result.Row, problem))
}

func (e *eachRun) total() int { return e.finished + e.incomplete + e.failed + len(e.earlier) }

// summarise returns how many rows were held back because they had made writes.
func (e *eachRun) summarise() (held int) {
	if e.bar != nil {
		_ = e.bar.Finish()
	}
	for _, row := range slices.Sorted(maps.Keys(e.earlier)) {
		if writes := e.earlier[row].Writes; writes != nil {
			held++
			e.notef("row %d: not repeated, because %s may have succeeded",
				row, printable.Line(strings.Join(writes, " and ")))
		}
	}
	summary := fmt.Sprintf("%s: %d finished, %d failed", printable.Count(e.total(), "row"), e.finished, e.failed)
	if e.incomplete > 0 {
		summary += fmt.Sprintf(", %d incomplete", e.incomplete)
	}
	if held > 0 {
		summary += fmt.Sprintf(", %d not repeated", held)
	}
	if skipped := len(e.earlier) - held; skipped > 0 {
		summary += fmt.Sprintf(", %d skipped as done already", skipped)
	}
	e.notef("%s", summary)
	table, branches := newTable(e.stderr), e.sortedCounts()
	for _, taken := range branches {
		table.row("  "+taken.Caption, taken.Branch, strconv.Itoa(e.counts[taken]))
	}
	_ = table.Flush()
	if slices.ContainsFunc(branches, func(taken engine.Taken) bool { return taken.Branch == restapi.Throttle }) {
		e.notef("Nothing was sent for the actions that took Throttle.")
	}
	if e.incomplete > 0 && e.table == nil {
		e.notef("--resume, given this run's stdout, runs the incomplete rows again, " +
			"unless a write of theirs may have succeeded.")
	}
	if held > 0 {
		e.notef("Find out whether those writes took effect. To run such a row again, " +
			"delete its lines from the results.")
	}
	return held
}

func (s *session) sortedCounts() []engine.Taken {
	return slices.SortedFunc(maps.Keys(s.counts), func(a, b engine.Taken) int {
		return cmp.Or(cmp.Compare(a.Caption, b.Caption),
			cmp.Compare(s.counts[b], s.counts[a]), cmp.Compare(a.Branch, b.Branch))
	})
}
