package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/schollz/progressbar/v3"

	"example.com/callscript/actions/restapi"
	"example.com/callscript/engine"
	"example.com/callscript/internal/batch"
	"example.com/callscript/internal/jsontext"
	"example.com/callscript/internal/printable"
	"example.com/callscript/internal/rows"
	"example.com/callscript/internal/textfile"
)

// eachRun is a session with --each.
type eachRun struct {
	*session
	out                   *bufio.Writer
	bar                   *progressbar.ProgressBar // or nil
	done, failed, skipped int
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
	// A read of a pipe may block for ever, and Ctrl-C must not wait for it.
	piped, feed := io.Pipe()
	defer piped.Close()
	defer context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(feed, source)
		feed.CloseWithError(err)
	}()
	reader, err := rows.NewReader(name, piped)
	if err != nil {
		return err
	}
	var finished batch.Finished
	if s.flags.resume != "" {
		if finished, err = batch.ReadFinished(s.flags.resume); err != nil {
			return err
		}
	}
	if err := s.openTraceFile(); err != nil {
		return err
	}

	e := &eachRun{session: s, out: bufio.NewWriter(s.stdout)}
	if isTerminal(s.stderr) && !isTerminal(s.stdout) && !s.flags.trace {
		e.bar = newBar(s.stderr, countRows(s.flags.each, finished))
	}
	err = (&batch.Batch{
		Rows: reader, Parallel: s.flags.parallel, Ready: e.waitForBreaker, Report: e.report, Idle: e.out.Flush,
		Skip: func(row int) bool {
			if finished.Has(row) {
				e.skipped++
			}
			return finished.Has(row)
		},
		Run: func(ctx context.Context, fields engine.JSON) (*engine.Outcome, error) {
			contact := s.contact
			contact.Vars = merge(contact.Vars, fields)
			return s.runContact(ctx, contact)
		},
	}).Do(ctx)
	e.summarise()
	if ctx.Err() != nil && s.table != nil {
		err = errors.Join(err, fmt.Errorf("interrupted after row %d; only JSON output can be given to --resume", e.done+e.skipped))
	} else if ctx.Err() != nil {
		err = errors.Join(err, errors.New("interrupted; --resume, given this run's stdout, runs the rows that have no output"))
	}
	if err = s.conclude(ctx, err); err == nil && e.failed > 0 {
		return errReported
	}
	return err
}

// countRows returns the rows to run, or -1 for input that cannot be read twice.
func countRows(path string, finished batch.Finished) int {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return -1
	}
	file, err := os.Open(path)
	if err != nil {
		return -1
	}
	defer file.Close()
	reader, err := rows.NewReader(path, file)
	total := 0
	for number := 1; err == nil; number++ {
		if _, err = reader.Next(); err == nil && !finished.Has(number) {
			total++
		}
	}
	return cmp.Or(total, -1)
}

func newBar(w io.Writer, total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(w), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("rows"),
	)
}

func (e *eachRun) clearBar() {
	if e.bar != nil {
		_ = e.bar.Clear()
	}
}

// waitForBreaker holds the next row back while the breaker is open, so that a
// short outage does not use up the whole batch.
func (e *eachRun) waitForBreaker(ctx context.Context) {
	for pause := e.project.Client.Pause(); pause > 0 && ctx.Err() == nil; pause = e.project.Client.Pause() {
		e.clearBar()
		e.notef("Too many requests failed, so the breaker is open; the next row starts in %v.", pause.Round(100*time.Millisecond))
		_ = engine.Sleep(ctx, pause)
	}
}

func (e *eachRun) report(result batch.Result) error {
	e.done++
	if e.bar != nil {
		defer func() { _ = e.bar.Add(1) }()
	}
	line := `{"row":` + strconv.Itoa(result.Row)
	switch {
	case result.Err != nil && e.table != nil:
		e.failed++
		e.clearBar()
		e.notef("row %d: %s", result.Row, printable.Line(result.Err.Error()))
	case result.Err != nil:
		e.failed++
		_, _ = e.out.WriteString(line + `,"error":` + printable.Line(jsontext.Quote(result.Err.Error())) + "}\n") // Flush reports the error
	case e.table != nil:
		e.table.Add(result.Outcome.Output)
	default:
		_, _ = e.out.WriteString(line + `,"output":` + printable.Line(result.Outcome.Output.String()) + "}\n")
	}
	outcome := result.Outcome
	if outcome == nil {
		return nil
	}
	if outcome.Trace != nil {
		outcome.Trace.Row = result.Row
	}
	prefix := ""
	if outcome.Logs != nil {
		e.clearBar()
		prefix = fmt.Sprintf("row %d: ", result.Row)
	}
	return e.record(outcome, prefix)
}

func (e *eachRun) summarise() {
	if e.bar != nil {
		_ = e.bar.Finish()
	}
	summary := fmt.Sprintf("%s: %d finished, %d failed", count(e.done+e.skipped, "row"), e.done-e.failed, e.failed)
	if e.skipped > 0 {
		summary += fmt.Sprintf(", %d skipped as done already", e.skipped)
	}
	e.notef("%s", summary)
	table, branches := newTable(e.stderr), e.sortedCounts()
	for _, taken := range branches {
		table.row("  "+taken.Caption, taken.Branch, strconv.Itoa(e.counts[taken]))
	}
	_ = table.Flush()
	if slices.ContainsFunc(branches, func(taken engine.Taken) bool { return taken.Branch == restapi.Throttle }) {
		e.notef("Nothing was sent for the actions that took Throttle. A lower --parallel keeps a batch within its limits.")
	}
}

func (s *session) sortedCounts() []engine.Taken {
	return slices.SortedFunc(maps.Keys(s.counts), func(a, b engine.Taken) int {
		return cmp.Or(cmp.Compare(a.Caption, b.Caption), cmp.Compare(s.counts[b], s.counts[a]), cmp.Compare(a.Branch, b.Branch))
	})
}
