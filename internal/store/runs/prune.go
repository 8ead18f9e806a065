package runs

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"example.com/callscript/internal/store/database"
)

var errNoRoom = errors.New("the disk is nearly full, and what is left is kept for deliveries")

// prune drops the runs that are too old, and then the oldest that are too many, clean ones first.
func (s *Store) prune() error {
	if s.db.Opened() == nil && !s.location.Exists(schema) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxWrite)
	defer cancel()
	db, err := s.Open(ctx)
	if err != nil {
		return err
	}
	settings := s.settings()
	tooOld := time.Now().Add(-settings.MaxAge)
	_, err = db.ExecContext(ctx, `DELETE FROM callscript_source WHERE unit = $1 AND used_at < $2`,
		db.Unit, seqAt(tooOld.Add(-resaveSources)))
	err = errors.Join(err, dropOld(ctx, db, seqAt(tooOld)))
	total, failure := totalOf(ctx, db)
	if err = errors.Join(err, failure); err == nil {
		_, err = s.evict(ctx, db, amount{runs: total.runs - int64(settings.MaxRuns)}, true)
	}
	if err == nil {
		_, err = s.makeRoom(ctx, db, 0, true)
	}
	return err
}

// makeRoom evicts runs until wanted more bytes fit, within traces.maxBytes and on
// the disk, and returns how many do. Clean runs make no room at the cost of problems.
func (s *Store) makeRoom(
	ctx context.Context, db *database.DB, wanted int64, evictProblems bool,
) (room int64, err error) {
	maxBytes := int64(s.settings().MaxBytes)
	size, used, err := measure(ctx, db)
	if err != nil {
		return 0, err
	}
	limit := min(maxBytes, size+db.SpareBytes())
	if lacking := used + wanted - limit; wanted > 0 && lacking > 0 {
		var evictable int64
		err := db.QueryRowContext(ctx, `SELECT coalesce(sum(bytes), 0) FROM callscript_block
			WHERE unit = $1 AND problem <= $2`, db.Unit, flag(evictProblems)).Scan(&evictable)
		if err != nil {
			return 0, err
		}
		if evictable < lacking {
			wanted = 0 // it cannot fit, so nothing is given up for it
		}
	}
	for used+wanted > limit {
		// A twentieth more, so that this is not due again at once.
		freed, err := s.evict(ctx, db, amount{bytes: used + wanted - limit + limit/20}, evictProblems)
		if err != nil {
			return 0, err
		}
		if freed.runs == 0 {
			break
		}
		if size, used, err = measure(ctx, db); err != nil {
			return 0, err
		}
	}
	if size > limit && size > used {
		err = db.Shrink(ctx)
	}
	if err == nil && used >= limit && limit < maxBytes {
		err = errNoRoom
	}
	return limit - used, err
}

func totalOf(ctx context.Context, db *database.DB) (total amount, err error) {
	err = db.QueryRowContext(ctx, `SELECT coalesce(max(runs), 0), coalesce(max(bytes), 0)
		FROM callscript_run_total WHERE unit = $1`, db.Unit).Scan(&total.runs, &total.bytes)
	return total, err
}

// measure returns the store's size, and how much of it is in use.
func measure(ctx context.Context, db *database.DB) (size, used int64, err error) {
	if !db.Postgres {
		return db.FileBytes(ctx)
	}
	total, err := totalOf(ctx, db)
	return total.bytes, total.bytes, err
}

// oldest returns the block of a kind with the least in a column, unread, and that seq. With none, the block has no id.
func oldest(
	ctx context.Context, from database.Querier, unit, column string, problem bool,
) (b *block, seq int64, err error) {
	b = &block{problem: problem}
	err = from.QueryRowContext(ctx, `SELECT id, revision, runs, bytes, `+column+` FROM callscript_block
		WHERE unit = $1 AND problem = $2 ORDER BY `+column+` LIMIT 1`, unit, flag(problem)).
		Scan(&b.id, &b.revision, &b.stored.runs, &b.stored.bytes, &seq)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return b, seq, err
}

// dropOld removes the runs before a seq.
func dropOld(ctx context.Context, db *database.DB, before int64) error {
	for _, problem := range []bool{false, true} {
		for {
			b, first, err := oldest(ctx, db, db.Unit, "first_seq", problem)
			if err == nil && (b.id == 0 || first >= before) {
				break
			}
			if err == nil {
				err = changing(ctx, db, func(c *change) error {
					return c.removeBefore(ctx, b, func([]int64) int64 { return before })
				})
			}
			if err != nil && !errors.Is(err, errChanged) {
				return err
			}
		}
	}
	return nil
}

// removeBefore takes out the runs of an unread block that are before a seq, which pick chooses from theirs.
func (c *change) removeBefore(ctx context.Context, unread *block, pick func(sorted []int64) int64) error {
	b, err := readBlock(ctx, c, c.unit, unread.id)
	if errors.Is(err, errDamaged) {
		return c.save(ctx, unread, packed{}) // or it would stand in the way for ever
	}
	if err != nil || b.id == 0 {
		return err
	}
	var seqs []int64
	for i := range b.entries {
		seqs = append(seqs, b.entries[i].Seq)
	}
	slices.Sort(seqs)
	before := pick(seqs)
	return c.remove(ctx, b, func(e *entry, _ []byte) bool { return e.Seq < before })
}

// evict removes the oldest runs, clean ones first, until both counts of wanted are reached.
func (s *Store) evict(ctx context.Context, db *database.DB, wanted amount, problemsToo bool) (freed amount, err error) {
	for _, problem := range []bool{false, true}[:1+flag(problemsToo)] {
		for hasMore := true; hasMore && (freed.runs < wanted.runs || freed.bytes < wanted.bytes); {
			var gone amount
			err := changing(ctx, db, func(c *change) error {
				before := c.amount
				err := c.evictSome(ctx, problem, wanted.minus(freed))
				gone = before.minus(c.amount)
				return err
			})
			if err != nil {
				return freed, err
			}
			s.Evicted.add(problem, int(gone.runs))
			freed, hasMore = amount{freed.runs + gone.runs, freed.bytes + gone.bytes}, gone.runs > 0
		}
	}
	return freed, nil
}

func (c *change) evictSome(ctx context.Context, problem bool, wanted amount) error {
	const maxBlocks = 32 // in one transaction
	for i := 0; i < maxBlocks && (wanted.runs > 0 || wanted.bytes > 0); i++ {
		b, _, err := oldest(ctx, c, c.unit, "last_seq", problem) // one long call does not make a block old
		if err != nil || b.id == 0 {
			return err
		}
		if wanted.bytes <= 0 && wanted.runs < b.stored.runs {
			return c.removeBefore(ctx, b, func(seqs []int64) int64 { return seqs[wanted.runs-1] + 1 })
		}
		if err := c.save(ctx, b, packed{}); err != nil {
			return err
		}
		wanted = wanted.minus(b.stored)
	}
	return nil
}
