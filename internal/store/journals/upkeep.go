package journals

// This file is the work in the background: it renews leases, catches up after a failure, and erases.

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/callscript/internal/store/database"
)

const (
	eraseEvery = 100 * time.Millisecond
	renewEvery = time.Second
	// maxTogether is how many runs one statement names.
	maxTogether = 500
	// keepBatch is how long a batch's rows wait for --resume.
	keepBatch = 30 * 24 * time.Hour
)

// Finish erases the journal of a run that has ended, soon. Its State stays for keep.
func (r *Run) Finish(keep time.Duration) {
	r.show(func(*Row) { r.keep = keep })
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	r.store.finished = append(r.store.finished, r)
}

// Postpone stops holding a run that has ended, once all of it is on disk. It is then due after wait.
func (r *Run) Postpone(wait time.Duration) {
	r.show(func(*Row) { r.isPostponed = true })
	r.Finish(wait)
}

func (r *Run) leaveFor(wait time.Duration) {
	r.saving.Lock()
	defer r.saving.Unlock()
	if r.save(nil, wait) {
		r.lose()
	} else if !r.Journal.IsSuspended() {
		r.Finish(wait)
	}
}

func (s *Store) maintain(ctx context.Context) {
	defer close(s.done)
	var renewedAt, prunedAt time.Time
	for isStopping := false; !isStopping; {
		select {
		case <-time.After(eraseEvery):
		case <-ctx.Done():
			isStopping = true
		}
		if isStopping || time.Since(renewedAt) >= renewEvery {
			renewedAt = time.Now()
			s.renew()
		}
		s.eraseFinished()
		if s.db.Opened() != nil && !isStopping && time.Since(prunedAt) >= 10*time.Second {
			prunedAt = time.Now()
			s.prune()
		}
	}
}

// renew first writes the runs that are ahead of the disk.
func (s *Store) renew() {
	s.mu.Lock()
	held := slices.Collect(maps.Values(s.held))
	s.mu.Unlock()
	if s.Failing.Load() && s.probe() != nil {
		return
	}
	byLease := map[time.Duration][]*Run{}
	for _, r := range held {
		if !r.saving.TryLock() {
			continue // that write renews it
		}
		row, isAhead := r.snapshot()
		switch lease := row.Kind.lease(); {
		case isAhead:
			go r.catchUp()
		case row.Status != Parked && time.Since(r.savedAt) > lease/10:
			byLease[lease], r.savedAt = append(byLease[lease], r), time.Now()
		}
		r.saving.Unlock()
	}
	for lease, runs := range byLease {
		for chunk := range slices.Chunk(runs, maxTogether) {
			s.renewLeases(chunk, lease)
		}
	}
}

func (r *Run) catchUp() {
	r.saving.Lock()
	defer r.saving.Unlock()
	row, isAhead := r.snapshot()
	wait := row.Kind.lease()
	if row.Status == Parked {
		wait = time.Until(r.dueAt)
	}
	if isAhead && r.IsJournaled() {
		r.save(nil, wait)
	}
}

func (s *Store) probe() error {
	_, err := s.sealAll([][]byte{[]byte("probe")})
	if err != nil {
		return err
	}
	return s.writeNow(func(ctx context.Context, c conn) error {
		return errors.Join(
			c.exec(ctx, `INSERT INTO callscript_journal_source VALUES ($1, $2, $3, 0) ON CONFLICT DO NOTHING`,
				c.Unit, s.process, strings.Repeat(".", 64<<10)),
			c.exec(ctx, `DELETE FROM callscript_journal_source WHERE unit = $1 AND version = $2`, c.Unit, s.process))
	})
}

// renewLeases also learns of the hang-ups that other processes were told of.
func (s *Store) renewLeases(runs []*Run, lease time.Duration) {
	hungUp := map[string]bool{}
	err := s.write(func(ctx context.Context, c conn) error {
		_, err := c.query(ctx, func(rows *sql.Rows) error {
			var id string
			var isHungUp bool
			err := rows.Scan(&id, &isHungUp)
			hungUp[id] = isHungUp
			return err
		}, `UPDATE callscript_journal SET due_at = {now} + $1 WHERE id IN `+database.List(idsOf(runs))+`
			AND holder LIKE $2 AND status NOT IN ('parked', 'done') RETURNING id, hung_up > 0`,
			lease.Milliseconds(), s.process+"%")
		return err
	})
	for _, r := range runs {
		if err == nil && hungUp[r.ID] && !r.Row().IsHungUp {
			r.hangUp(0)
		}
	}
}

func idsOf(runs []*Run) (ids []string) {
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	return ids
}

// eraseFinished keeps what it cannot erase for the next time, since a journal that is left would be resumed.
func (s *Store) eraseFinished() {
	s.mu.Lock()
	finished := s.finished
	s.finished = nil
	s.mu.Unlock()
	var left []*Run
	var leaving sync.WaitGroup
	defer leaving.Wait()
	byKeep := map[time.Duration][]*Run{}
	for _, r := range finished {
		const maxInMemory = 10 * time.Minute
		r.saving.Lock()
		_, isAhead := r.snapshot()
		switch {
		case !r.wasTried && time.Since(r.dueAt) > min(r.keep, maxInMemory):
			s.forget(r)
		case isAhead && r.IsJournaled():
			left = append(left, r)
		case r.isPostponed:
			leaving.Go(func() { r.leaveFor(r.keep) })
		default:
			byKeep[r.keep] = append(byKeep[r.keep], r)
		}
		r.saving.Unlock()
	}
	for keep, runs := range byKeep {
		for chunk := range slices.Chunk(runs, maxTogether) {
			if s.Erase(idsOf(chunk), keep) != nil {
				left = append(left, chunk...)
				continue
			}
			for _, r := range chunk {
				s.forget(r)
			}
		}
	}
	s.mu.Lock()
	s.finished = append(s.finished, left...)
	s.mu.Unlock()
}

// Erase removes the journals of runs, whoever holds them. Their State stays for keep.
func (s *Store) Erase(ids []string, keep time.Duration) error {
	list := database.List(ids)
	return s.write(func(ctx context.Context, c conn) (err error) {
		if keep > 0 || c.Postgres { // where the rest may not follow
			err = c.exec(ctx, `UPDATE callscript_journal SET status = 'done', holder = '', head = '', answer = '',
				due_at = {now} + $1 WHERE id IN `+list, keep.Milliseconds())
		}
		if err == nil {
			err = c.exec(ctx, `DELETE FROM callscript_journal_entry WHERE run IN `+list)
		}
		if err == nil && keep == 0 {
			err = c.exec(ctx, `DELETE FROM callscript_journal WHERE id IN `+list)
		}
		return err
	})
}

// prune removes what has been kept for long enough. The next time makes up for a failure.
func (s *Store) prune() {
	for range 20 {
		var ids []string
		err := s.read(func(rows *sql.Rows) error {
			ids = append(ids, "")
			return rows.Scan(&ids[len(ids)-1])
		}, `SELECT id FROM callscript_journal WHERE unit = $1 AND due_at <= {now}
			AND (status = 'done' OR kind = 'batch' AND due_at <= {now} - $2) LIMIT 5000`, keepBatch.Milliseconds())
		if err != nil || ids == nil || s.Erase(ids, 0) != nil {
			break
		}
	}
	const unused = `FROM callscript_journal_source WHERE unit = $1 AND used_at < {now} - $2
		AND version NOT IN (SELECT version FROM callscript_journal WHERE status <> 'done')`
	isAny := false
	_ = s.read(func(*sql.Rows) error { isAny = true; return nil }, `SELECT 1 `+unused, keepSource.Milliseconds())
	if isAny {
		_ = s.write(func(ctx context.Context, c conn) error {
			return c.exec(ctx, `DELETE `+unused, c.Unit, keepSource.Milliseconds())
		})
	}
}
