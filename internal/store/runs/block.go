package runs

// This file has the unit of storage: a block of runs that ended at about one time, all
// with a problem or all without. Traces that are compressed together take little room.

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/gob"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/klauspost/compress/zstd"

	"example.com/callscript/internal/flow"
	"example.com/callscript/internal/store/database"
)

const maxBlockRuns, maxBlockBytes = 256, 512 << 10

// entry is a run in its block's index. Its fields are a stored format.
type entry struct {
	// Seq is its start in Unix microseconds, times 1024, plus a hash of its id. It orders runs.
	Seq        int64
	ID, Script string
	Size       int      // of its trace
	Terms      []uint64 // hashes of what it is found by
	Path       []flow.Move
}

type block struct {
	id, revision int64 // 0 until it is stored
	stored       amount
	problem      bool
	entries      []entry
	traces       []byte // their JSON, one after another
}

// amount is a number of runs, and their bytes.
type amount struct{ runs, bytes int64 }

func (a amount) minus(other amount) amount { return amount{a.runs - other.runs, a.bytes - other.bytes} }

func (b *block) add(e entry, trace []byte) {
	e.Size = len(trace)
	b.entries, b.traces = append(b.entries, e), append(b.traces, trace...)
}

// all yields each run with its trace.
func (b *block) all() iter.Seq2[*entry, []byte] {
	return func(yield func(*entry, []byte) bool) {
		rest := b.traces
		for i := range b.entries {
			e := &b.entries[i]
			if !yield(e, rest[:e.Size]) {
				return
			}
			rest = rest[e.Size:]
		}
	}
}

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(maxBlockBytes)) // the options are valid
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil) // it has no options
		return decoder
	})
)

// packed is a block's two columns.
type packed struct{ index, traces []byte }

func (b *block) pack() packed {
	var index bytes.Buffer
	_ = gob.NewEncoder(&index).Encode(b.entries) // plain data
	compress := func(plain []byte) []byte { return compressor().EncodeAll(plain, make([]byte, 0, len(plain)/6)) }
	return packed{compress(index.Bytes()), compress(b.traces)}
}

func (p packed) size() int64 {
	const rowOverhead = 200
	return int64(rowOverhead + len(p.index) + len(p.traces))
}

var errDamaged = errors.New("a block of stored runs is damaged")

func unpackIndex(index []byte) (entries []entry, err error) {
	plain, err := decompressor().DecodeAll(index, nil)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(plain)).Decode(&entries)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return entries, nil
}

// readBlock returns an empty block for one that has gone.
func readBlock(ctx context.Context, from database.Querier, unit string, id int64) (*block, error) {
	b, p := &block{id: id}, packed{}
	err := from.QueryRowContext(ctx, `SELECT revision, runs, bytes, problem = 1, entries, traces
		FROM callscript_block WHERE unit = $1 AND id = $2`, unit, id).
		Scan(&b.revision, &b.stored.runs, &b.stored.bytes, &b.problem, &p.index, &p.traces)
	if errors.Is(err, sql.ErrNoRows) {
		return &block{}, nil
	}
	if err == nil {
		b.entries, err = unpackIndex(p.index)
	}
	if err != nil {
		return nil, err
	}
	if b.traces, err = decompressor().DecodeAll(p.traces, nil); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return b, nil
}

// change is a transaction that holds the unit's row of totals, so that changes are made one at a time.
type change struct {
	*sql.Tx
	unit             string
	revision, blocks int64
	amount
}

func changing(ctx context.Context, db *database.DB, work func(*change) error) error {
	return db.InTx(ctx, asChange(ctx, db, work))
}

// asChange returns the work of a transaction that is a change.
func asChange(ctx context.Context, db *database.DB, work func(*change) error) func(*sql.Tx) error {
	return func(tx *sql.Tx) error {
		if err := db.LimitIdling(ctx, tx, maxWrite); err != nil {
			return err
		}
		c := &change{Tx: tx, unit: db.Unit}
		err := tx.QueryRowContext(ctx, `INSERT INTO callscript_run_total AS t VALUES ($1, 0, 0, 0, 0)
			ON CONFLICT (unit) DO UPDATE SET revision = t.revision RETURNING revision, blocks, runs, bytes`, c.unit).
			Scan(&c.revision, &c.blocks, &c.runs, &c.bytes)
		if err == nil {
			err = work(c)
		}
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE callscript_run_total SET revision = $2, blocks = $3, runs = $4, bytes = $5
				WHERE unit = $1`, c.unit, c.revision, c.blocks, c.runs, c.bytes)
		}
		return err
	}
}

// errChanged says that a block has been pruned, or had runs erased, since it was read or written.
var errChanged = errors.New("the block has changed")

// save stores a block in place of its earlier self. One with no runs is removed.
func (c *change) save(ctx context.Context, b *block, p packed) error {
	c.revision++
	if b.id != 0 {
		err := c.QueryRowContext(ctx, `DELETE FROM callscript_block WHERE unit = $1 AND id = $2 AND revision = $3
			RETURNING id`, c.unit, b.id, b.revision).Scan(&b.id)
		if errors.Is(err, sql.ErrNoRows) {
			return errChanged
		} else if err != nil {
			return err
		}
		c.blocks, c.amount = c.blocks-1, c.minus(b.stored)
	}
	if len(b.entries) == 0 {
		return nil
	}
	first, last := int64(math.MaxInt64), int64(0)
	for i := range b.entries {
		first, last = min(first, b.entries[i].Seq), max(last, b.entries[i].Seq)
	}
	b.id, b.revision, b.stored = cmp.Or(b.id, c.revision), c.revision, amount{int64(len(b.entries)), p.size()}
	c.blocks, c.runs, c.bytes = c.blocks+1, c.runs+b.stored.runs, c.bytes+b.stored.bytes
	_, err := c.ExecContext(ctx, `INSERT INTO callscript_block VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		c.unit, b.id, b.revision, flag(b.problem), first, last, b.stored.runs, b.stored.bytes, p.index, p.traces)
	return err
}

// remove takes the runs that isGone picks out of a block.
func (c *change) remove(ctx context.Context, b *block, isGone func(*entry, []byte) bool) error {
	kept := &block{id: b.id, revision: b.revision, stored: b.stored, problem: b.problem}
	for e, trace := range b.all() {
		if !isGone(e, trace) {
			kept.add(*e, trace)
		}
	}
	if len(kept.entries) == len(b.entries) {
		return nil
	}
	return c.save(ctx, kept, kept.pack())
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}
