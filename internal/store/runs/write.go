package runs

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"example.com/callscript/internal/store/database"
)

const (
	// gather is how long runs collect, so that they share a transaction.
	gather     = 50 * time.Millisecond
	maxWrite   = 10 * time.Second
	pruneEvery = time.Second
	// resaveSources is how often a version that is in use is marked so.
	resaveSources = 10 * time.Minute
)

func (s *Store) writeAll(stopping context.Context) {
	defer close(s.done)
	if s.Exists() {
		_, _ = s.Open(stopping) // with no limit on an upgrade's time; a failure comes again below
	}
	var prunedAt time.Time
	for idle := time.Duration(0); ; {
		select {
		case <-s.wake:
			time.Sleep(gather)
		case <-time.After(idle):
		case <-stopping.Done():
		}
		isLast, batch := stopping.Err() != nil, s.take()
		err := s.write(batch)
		idle = pruneEvery
		if time.Since(prunedAt) >= pruneEvery || isLast {
			prunedAt, idle = time.Now(), time.Minute
			err = errors.Join(err, s.prune())
		}
		if err == nil && len(batch) == 0 && s.Failing.Load() {
			err = s.probe()
		}
		database.NoteOutage(&s.Failing, err, s.log,
			"traces cannot be stored; runs go on without", "traces are stored again")
		if isLast {
			return
		}
		if err != nil {
			idle = pruneEvery
		}
	}
}

// probe makes a write that leaves nothing behind, to learn whether a failing store is back.
func (s *Store) probe() error {
	ctx, cancel := context.WithTimeout(context.Background(), maxWrite)
	defer cancel()
	db, err := s.Open(ctx)
	if err == nil {
		_, err = s.makeRoom(ctx, db, 0, true)
	}
	if err != nil {
		return err
	}
	return db.Probe(ctx, `INSERT INTO callscript_source VALUES ($1, $2, $3, 0)`,
		`DELETE FROM callscript_source WHERE unit = $1 AND hash = $2`)
}

// take returns the runs that wait, problems first.
func (s *Store) take() []waiting {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := append(s.problems, s.clean...) //nolint:gocritic // Both are given up.
	s.problems, s.clean, s.bytes = nil, nil, 0
	return batch
}

func (s *Store) write(batch []waiting) (err error) {
	for len(batch) > 0 && err == nil {
		var n int
		var isStored bool
		if n, isStored, err = s.writeBlock(batch); err != nil {
			n = len(batch)
		}
		for i := range batch[:n] {
			if isStored {
				batch[i].tell(false)
			} else {
				s.drop(batch[i].Run, err != nil && !errors.Is(err, errNoRoom))
			}
		}
		batch = batch[n:]
	}
	return err
}

// writeBlock deals with the first n runs of a batch. They are stored, or else there is no room for them.
func (s *Store) writeBlock(batch []waiting) (n int, isStored bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), maxWrite)
	defer cancel()
	db, err := s.Open(ctx)
	if err != nil {
		return 0, false, err
	}
	problem := batch[0].Problem
	b := s.openBlock(problem)
	for ; n < len(batch) && batch[n].Problem == problem && !s.isFull(b); n++ {
		w := &batch[n]
		if len(w.text) > s.blockBytes() { // it may find no room, so it shares no block
			if n > 0 {
				break
			}
			b = &block{problem: problem}
		}
		if !w.MayBeStored || !s.IsKept(ctx, w.ID) { // a search shows once what is stored twice
			b.add(w.entry, w.text)
		}
	}
	p := b.pack()
	growth := p.size() - b.stored.bytes
	if room, err := s.makeRoom(ctx, db, growth, problem); err != nil || room < growth {
		return n, false, err
	}
	switch err := s.commit(ctx, db, b, p, batch[:n]); {
	case errors.Is(err, errChanged):
		return 0, false, nil // they go into a new block
	case err != nil:
		return 0, false, err
	}
	s.open[problem] = b
	return n, true, nil
}

// openBlock returns the block that takes the next runs. It counts as open again once it is written.
func (s *Store) openBlock(problem bool) *block {
	b := s.open[problem]
	delete(s.open, problem)
	switch {
	case b == nil || cap(b.traces) > 2*maxBlockBytes:
		return &block{problem: problem}
	case s.isFull(b) || len(b.traces) > maxBlockBytes/8: // adding to it means writing it all again
		clear(b.entries)
		return &block{problem: problem, entries: b.entries[:0], traces: b.traces[:0]}
	}
	return b
}

func (s *Store) isFull(b *block) bool {
	return len(b.entries) >= maxBlockRuns || len(b.traces) > s.blockBytes()
}

// blockBytes keeps blocks small beside traces.maxBytes, since they are evicted whole.
func (s *Store) blockBytes() int { return min(maxBlockBytes, s.settings().MaxBytes/16) }

func (s *Store) commit(ctx context.Context, db *database.DB, b *block, p packed, added []waiting) error {
	inTx := db.InTx
	if slices.ContainsFunc(added, func(run waiting) bool { return run.Done != nil }) {
		inTx = db.InDurableTx // their journals will be erased
	}
	now := time.Now()
	maps.DeleteFunc(s.savedSources, func(_ string, at time.Time) bool { return now.Sub(at) > resaveSources })
	err := inTx(ctx, asChange(ctx, db, func(c *change) error {
		for i := range added {
			if w := &added[i]; s.savedSources[w.hash].IsZero() {
				s.savedSources[w.hash] = now
				files, _ := json.Marshal(w.Sources) // plain data
				_, err := c.ExecContext(ctx, `INSERT INTO callscript_source VALUES ($1, $2, $3, $4)
					ON CONFLICT (unit, hash) DO UPDATE SET used_at = excluded.used_at`, c.unit, w.hash, string(files), seqAt(now))
				if err != nil {
					return err
				}
			}
		}
		return c.save(ctx, b, p)
	}))
	if err != nil {
		clear(s.savedSources)
	}
	return err
}
