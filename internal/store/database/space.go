package database

import (
	"context"
	"crypto/rand"
	"math"
	"path/filepath"
	"strings"
)

// SpareBytes is how much the database may grow and still leave room on its disk
// for deliveries: 256 MB, or a quarter of a smaller disk. It is negative if that
// room is short. Of PostgreSQL's disk nothing is known.
func (db *DB) SpareBytes() int64 {
	if db.Postgres {
		return math.MaxInt32 << 20
	}
	free, total, err := diskSpace(filepath.Dir(db.name))
	if err != nil || total == 0 {
		return math.MaxInt32 << 20
	}
	return free - min(256<<20, total/4)
}

// FileBytes returns the size of a SQLite file, and how much of that holds data.
func (db *DB) FileBytes(ctx context.Context) (size, used int64, err error) {
	err = db.QueryRowContext(ctx, `SELECT page_count * page_size, (page_count - freelist_count) * page_size
		FROM pragma_page_count, pragma_page_size, pragma_freelist_count`).Scan(&size, &used)
	return size, used, err
}

// Shrink gives a SQLite file's free pages back to the disk.
func (db *DB) Shrink(ctx context.Context) error {
	const incremental = 2
	var mode int
	if err := db.QueryRowContext(ctx, `PRAGMA auto_vacuum`).Scan(&mode); err != nil {
		return err
	}
	shrink := `PRAGMA incremental_vacuum`
	if mode != incremental {
		shrink = `PRAGMA auto_vacuum = INCREMENTAL; VACUUM`
	}
	_, err := db.ExecContext(ctx, shrink+`; PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}

// EmptyLog has SQLite's log, which holds old pages, moved into the file and cut to nothing.
func (db *DB) EmptyLog(ctx context.Context) (err error) {
	if !db.Postgres {
		_, err = db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return err
}

// Probe tells whether the database takes writes, by inserting a row and deleting
// it. Both statements get the unit and a unique name; insert also gets 64 KB of text.
func (db *DB) Probe(ctx context.Context, insert, remove string) error {
	name := rand.Text()
	if _, err := db.ExecContext(ctx, insert, db.Unit, name, strings.Repeat(".", 64<<10)); err != nil {
		return err
	}
	_, err := db.ExecContext(ctx, remove, db.Unit, name)
	return err
}

// Scrub rewrites a table, so that its file keeps nothing of what has been
// overwritten. That needs free space, and without it the store works all the same.
func (db *DB) Scrub(ctx context.Context, table string) {
	scrub := `VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`
	if db.Postgres {
		scrub = `VACUUM FULL ` + table
	}
	_, _ = db.ExecContext(ctx, scrub)
}
