package runstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/callscript/internal/database"
)

const (
	// gather is how long runs collect, so that they share a transaction.
	gather       = 50 * time.Millisecond
	mostTogether = 500
	longestWrite = 10 * time.Second
	pruneEvery   = time.Second
)

func (s *Store) writeAll(stopping context.Context) {
	defer close(s.done)
	failing, prunedAt, unpruned := false, time.Now(), false
	for {
		idle := time.Minute
		if unpruned {
			idle = pruneEvery
		}
		select {
		case <-s.wake:
			time.Sleep(gather)
		case <-time.After(idle):
		case <-stopping.Done():
		}
		for more := true; more; {
			batch := s.take()
			err := s.write(batch)
			if more, unpruned = len(batch) > 0, unpruned || len(batch) > 0; err == nil && (time.Since(prunedAt) >= pruneEvery || !more && stopping.Err() != nil) {
				err, prunedAt, unpruned = s.prune(), time.Now(), false
			}
			if err != nil && !failing {
				s.log.Error("traces cannot be stored; runs go on without", "error", err)
			}
			if failing = err != nil || failing && !more; err != nil && stopping.Err() != nil {
				return
			}
		}
		if stopping.Err() != nil {
			return
		}
	}
}

// take returns the next runs to write, problems first.
func (s *Store) take() (batch []waiting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, list := range []*[]waiting{&s.problems, &s.clean} {
		n := min(len(*list), mostTogether-len(batch))
		batch, *list = append(batch, (*list)[:n]...), slices.Delete(*list, 0, n)
	}
	for _, entry := range batch {
		s.bytes -= entry.size
	}
	return batch
}

func (s *Store) write(batch []waiting) error {
	if len(batch) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), longestWrite)
	defer cancel()
	db, err := s.Open(ctx)
	if err == nil {
		err = db.InTx(ctx, func(tx *sql.Tx) error { return insert(ctx, db, tx, batch) })
	}
	for i := 0; err != nil && i < len(batch); i++ {
		s.Dropped.add(batch[i].Problem, 1)
	}
	return err
}

func insert(ctx context.Context, db *database.DB, tx *sql.Tx, batch []waiting) error {
	addRun, err := tx.PrepareContext(ctx, `INSERT INTO callscript_run VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`)
	if err != nil {
		return err
	}
	var pairs []string
	sources := map[string]map[string]string{}
	for _, run := range batch {
		var text strings.Builder
		summary, terms := summarise(run.Run), termsOf(db.Unit, run.Run)
		summaryText, _ := json.Marshal(summary) // plain data
		err := run.Trace.WriteJSON(&text)
		problem := map[bool]int{true: 1}[run.Problem]
		seq := seqAt(run.Trace.StartedAt) + rand.Int64N(1024)
		for stored := int64(0); err == nil; seq++ { // two runs may start in one microsecond
			var result sql.Result
			if result, err = addRun.ExecContext(ctx, seq, run.Trace.ID, db.Unit, problem, "["+strings.Join(terms, ",")+"]", string(summaryText), text.String()); err == nil {
				stored, err = result.RowsAffected()
			}
			if stored > 0 {
				break
			}
		}
		if err != nil {
			return err
		}
		pairs, sources[run.Trace.ScriptHash] = appendPairs(pairs, terms, seq), run.Sources
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO callscript_run_term VALUES `+strings.Join(pairs, ",")+` ON CONFLICT DO NOTHING`)
	for _, hash := range slices.Sorted(maps.Keys(sources)) {
		files, _ := json.Marshal(sources[hash])
		if err == nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO callscript_source VALUES ($1, $2, $3, $4) ON CONFLICT (unit, hash) DO UPDATE SET used_at = excluded.used_at`,
				db.Unit, hash, string(files), seqAt(time.Now()))
		}
	}
	return err
}

// appendPairs writes numbers, which are ours, as SQL.
func appendPairs(pairs, terms []string, seq int64) []string {
	for _, term := range terms {
		pairs = append(pairs, "("+term+","+strconv.FormatInt(seq, 10)+")")
	}
	return pairs
}

// prune drops the runs that are too old, and then the oldest that are too many, clean ones first.
func (s *Store) prune() error {
	if s.db == nil && !s.location.Exists(schema) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), longestWrite)
	defer cancel()
	db, err := s.Open(ctx)
	if err != nil {
		return err
	}
	settings, total := s.settings(), 0
	tooOld := seqAt(time.Now().Add(-settings.MaxAge))
	for _, problem := range []int{0, 1} {
		_, failure := remove(ctx, db, problem, tooOld, math.MaxInt32)
		err = errors.Join(err, failure)
	}
	_, failure := db.ExecContext(ctx, `DELETE FROM callscript_source WHERE unit = $1 AND used_at < $2`, db.Unit, tooOld)
	err = errors.Join(err, failure, db.QueryRowContext(ctx, `SELECT count(*) FROM callscript_run WHERE unit = $1`, db.Unit).Scan(&total))
	for problem := 0; problem <= 1 && err == nil; problem++ {
		var removed int
		removed, err = remove(ctx, db, problem, math.MaxInt64, total-settings.MaxRuns)
		total -= removed
		s.Evicted.add(problem == 1, removed)
	}
	return err
}

// remove deletes up to most of the oldest runs of one kind that are before a seq.
func remove(ctx context.Context, db *database.DB, problem int, before int64, most int) (removed int, err error) {
	for found := 1; found > 0 && removed < most && err == nil; removed += found {
		err = db.InTx(ctx, func(tx *sql.Tx) error {
			rows, err := tx.QueryContext(ctx, `DELETE FROM callscript_run WHERE seq IN
				(SELECT seq FROM callscript_run WHERE unit = $1 AND problem = $2 AND seq < $3 ORDER BY seq LIMIT $4) RETURNING seq, terms`,
				db.Unit, problem, before, min(most-removed, mostTogether))
			if err != nil {
				return err
			}
			defer rows.Close()
			var pairs []string
			for found = 0; rows.Next() && err == nil; found++ {
				var seq int64
				var terms string
				err = rows.Scan(&seq, &terms)
				pairs = appendPairs(pairs, strings.Split(strings.Trim(terms, "[]"), ","), seq)
			}
			if err = errors.Join(err, rows.Err()); err == nil && found > 0 {
				_, err = tx.ExecContext(ctx, `DELETE FROM callscript_run_term WHERE (term, seq) IN (SELECT column1, column2 FROM (VALUES `+strings.Join(pairs, ",")+`) AS gone)`)
			}
			return err
		})
	}
	return removed, err
}
