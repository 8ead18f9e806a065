// Package batch runs a script for each row of a file, several at once, and
// reports the rows in order, in memory that does not grow with their number.
package batch

import (
	"context"
	"errors"
	"io"
	"sync"

	"example.com/callscript/engine"
	"example.com/callscript/internal/rows"
)

// lead is how many finished rows may wait behind a slow one before no more start.
const lead = 1000

// Batch is one pass over a file.
type Batch struct {
	Rows     *rows.Reader
	Parallel int
	Skip     func(row int) bool
	// Ready blocks until a row may start, or ctx ends. It is called for one row at a time.
	Ready func(ctx context.Context)
	// Run runs one row, on any goroutine.
	Run func(ctx context.Context, fields engine.JSON) (*engine.Outcome, error)
	// Report is given each row in input order. An error from it ends the batch.
	Report func(Result) error
	// Idle is called when the next row to report has not finished.
	Idle func() error
}

// Result is one finished row. Outcome is nil for a bad row.
type Result struct {
	Row     int // counting data rows from 1
	Outcome *engine.Outcome
	Err     error
}

type job struct {
	Result
	fields engine.JSON
	done   chan struct{}
}

// Do returns when every row that started has been reported. After ctx ends no more start.
func (b *Batch) Do(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ordered := make(chan *job, b.Parallel+lead)
	var readErr error
	go func() {
		defer close(ordered)
		readErr = b.start(ctx, ordered)
	}()

	var reportErr error
	report := func(step func() error) {
		if reportErr == nil {
			if reportErr = step(); reportErr != nil {
				cancel(reportErr)
			}
		}
	}
	for {
		if len(ordered) == 0 {
			report(b.Idle)
		}
		j, more := <-ordered
		if !more {
			report(b.Idle)
			return errors.Join(reportErr, readErr)
		}
		select {
		case <-j.done:
		default:
			report(b.Idle)
			<-j.done
		}
		report(func() error { return b.Report(j.Result) })
	}
}

// start hands rows to workers, which it makes as they are needed and keeps, so
// that their stacks need not grow again for each row.
func (b *Batch) start(ctx context.Context, ordered chan<- *job) error {
	work, slots := make(chan *job), make(chan struct{}, b.Parallel)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(work)
	for number, started := 1, 0; ; number++ {
		row, err := b.Rows.Next()
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		if b.Skip(number) {
			continue
		}
		j := &job{Result: Result{Row: number, Err: row.Err}, fields: row.Value, done: make(chan struct{})}
		if row.Err != nil {
			close(j.done)
			ordered <- j
			continue
		}
		slots <- struct{}{}
		if b.Ready(ctx); ctx.Err() != nil {
			return nil
		}
		if len(slots) > started {
			started++
			workers.Go(func() {
				// Under a context of its own, a worker's deadlines share no lock with the others'.
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				for j := range work {
					j.Outcome, j.Err = b.Run(ctx, j.fields)
					close(j.done)
					<-slots
				}
			})
		}
		work <- j
		ordered <- j
	}
}
