// Package database opens a store's SQLite file or PostgreSQL database, and
// migrates its schema. Stores write SQL that both understand.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"example.com/callscript/internal/store/encryption"
)

// Location is where a project keeps its data.
type Location struct {
	Dir string // for SQLite
	URL string // of PostgreSQL, which is then used instead
	// Unit keeps apart the business units that share a PostgreSQL database.
	Unit string
	// Key is the value of encryption.Variable.
	Key string
	Err error // why it is not known
}

// CheckKey reports why Key cannot encrypt what is kept here.
func (l Location) CheckKey() error { return encryption.Check(l.Key, l.URL != "") }

// Keys returns the keys that encrypt what is kept here.
func (l Location) Keys() *encryption.Keys { return encryption.New(l.Key, l.Dir) }

// Schema is one store's tables.
type Schema struct {
	Name string
	// Steps are the migrations, of which step i leads to version i+1. A step that
	// has been released never changes. SQLite takes /*WITHOUT ROWID*/ in earnest.
	Steps []string
	// Before runs ahead of the steps, under the same lock, whenever any is due.
	Before func(ctx context.Context, db *DB) error
	// Durable makes each SQLite commit wait for the disk.
	Durable bool
}

// DB is an open database at its schema's latest version.
type DB struct {
	*sql.DB
	Postgres bool
	Unit     string // "" in SQLite, whose file is one unit's
	name     string // in messages; of SQLite it is the file
}

// Exists reports whether opening the schema would find anything.
func (l Location) Exists(schema *Schema) bool {
	_, err := os.Stat(l.file(schema))
	return l.URL != "" || l.Err != nil || !errors.Is(err, os.ErrNotExist)
}

func (l Location) file(schema *Schema) string { return filepath.Join(l.Dir, schema.Name+".db") }

// Open opens the database, making and migrating it as needed.
func (l Location) Open(ctx context.Context, schema *Schema) (*DB, error) {
	if l.Err != nil {
		return nil, l.Err
	}
	open := l.openSQLite
	if l.URL != "" {
		open = l.openPostgres
	}
	db, unlock, err := open(ctx, schema)
	if err != nil {
		return nil, err
	}
	err = db.migrate(ctx, schema)
	if err = errors.Join(err, unlock()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// MakeDir makes the data folder, for its owner only.
func (l Location) MakeDir() error { return os.MkdirAll(l.Dir, 0o700) }

func (l Location) openSQLite(ctx context.Context, schema *Schema) (*DB, func() error, error) {
	path, err := filepath.Abs(l.file(schema))
	if err = errors.Join(err, l.MakeDir()); err != nil {
		return nil, nil, err
	}
	// Processes that set up a new file at the same time would fail.
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, nil, err
	}
	// Made here for its mode. Opening one that exists would drop SQLite's locks on closing.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		file.Close()
	}
	// The driver sorts these, so none may be given twice.
	pragmas := []string{
		"busy_timeout(3000)", "journal_mode(WAL)", "journal_size_limit(4194304)", "secure_delete(ON)", "fullfsync(ON)",
	}
	if schema.Durable {
		pragmas = append(pragmas, "synchronous(FULL)")
	} else {
		pragmas = append(pragmas, "synchronous(NORMAL)", "auto_vacuum(INCREMENTAL)")
	}
	options := url.Values{"_txlock": {"immediate"}, "_pragma": pragmas}
	address := &url.URL{Path: filepath.ToSlash(path)}
	connector, err := sqlite.NewConnector("file:" + address.EscapedPath() + "?" + options.Encode())
	if err != nil {
		return nil, nil, errors.Join(err, lock.Unlock())
	}
	db := sql.OpenDB(cachingConnector{connector})
	db.SetMaxOpenConns(1) // SQLite has one writer, and a second connection would only be told so
	return &DB{DB: db, name: path}, lock.Unlock, nil
}

func (l Location) openPostgres(ctx context.Context, schema *Schema) (*DB, func() error, error) {
	settings, err := pgx.ParseConfig(l.URL)
	if err != nil {
		return nil, nil, errors.New("database: the URL is not valid") // pgx's error may quote the password
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = 5 * time.Second
	}
	isPooled, err := isBehindPooler(ctx, settings)
	if err != nil {
		return nil, nil, err
	}
	if isPooled {
		// A prepared statement belongs to one server connection, which PgBouncer changes between transactions.
		settings.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	db := stdlib.OpenDB(*settings)
	db.SetMaxOpenConns(6)
	db.SetMaxIdleConns(6)
	lock, err := lockSchema(ctx, db)
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return &DB{DB: db, Postgres: true, Unit: l.Unit, name: "the database of " + schema.Name}, lock.Rollback, nil
}

// isBehindPooler goes by the process id that a connection is greeted with, which a pooler makes up.
func isBehindPooler(ctx context.Context, settings *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, settings)
	if err != nil {
		return false, err
	}
	var pid uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	return pid != conn.PgConn().PID(), errors.Join(err, conn.Close(ctx))
}

// lockSchema returns a transaction that holds the lock on migrating. It waits outside
// one: behind PgBouncer, waiters could take the connections that the holder needs.
func lockSchema(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	for {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return nil, err
		}
		var isHeld bool
		err = tx.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock(hashtext('callscript schema'))`).Scan(&isHeld)
		if isHeld {
			return tx, nil
		}
		if err = errors.Join(err, tx.Rollback()); err != nil {
			return nil, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (db *DB) migrate(ctx context.Context, schema *Schema) error {
	version, err := db.version(ctx, schema)
	switch latest := len(schema.Steps); {
	case err != nil:
		return fmt.Errorf("%s: %w", db.name, err)
	case version > latest:
		return fmt.Errorf("%s has schema version %d, from a newer callscript; this one knows up to version %d, "+
			"so upgrade it", db.name, version, latest)
	case version < latest && schema.Before != nil:
		err = schema.Before(ctx, db)
	}
	for ; err == nil && version < len(schema.Steps); version++ {
		step := strings.ReplaceAll(schema.Steps[version], "/*WITHOUT ROWID*/", "WITHOUT ROWID")
		record := fmt.Sprintf(`PRAGMA user_version = %d`, version+1)
		if db.Postgres {
			step = schema.Steps[version]
			record = fmt.Sprintf(`INSERT INTO callscript_schema VALUES ('%s', %d)
				ON CONFLICT (name) DO UPDATE SET version = excluded.version`, schema.Name, version+1)
		}
		err = db.InTx(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, step+"\n;"+record) // a step may end in a comment
			return err
		})
	}
	return err
}

func (db *DB) version(ctx context.Context, schema *Schema) (version int, err error) {
	if !db.Postgres {
		err = db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version)
		return version, err
	}
	if _, err := db.ExecContext(ctx,
		`CREATE TABLE IF NOT EXISTS callscript_schema (name text PRIMARY KEY, version integer NOT NULL)`); err != nil {
		return 0, err
	}
	err = db.QueryRowContext(ctx,
		`SELECT coalesce(max(version), 0) FROM callscript_schema WHERE name = $1`, schema.Name).Scan(&version)
	return version, err
}

// InTx commits what work does, unless it returns an error.
func (db *DB) InTx(ctx context.Context, work func(*sql.Tx) error) error {
	return inTx(ctx, db.BeginTx, work)
}

// InDurableTx is InTx for a commit that must outlast a power cut, in a schema that is not Durable.
func (db *DB) InDurableTx(ctx context.Context, work func(*sql.Tx) error) error {
	if db.Postgres {
		return db.InTx(ctx, work)
	}
	conn, err := db.Conn(ctx) // the setting is one connection's
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `PRAGMA synchronous = FULL`); err != nil {
		return err
	}
	defer conn.ExecContext(ctx, `PRAGMA synchronous = NORMAL`) //nolint:errcheck // It would only stay slower.
	return inTx(ctx, conn.BeginTx, work)
}

func inTx(
	ctx context.Context, begin func(context.Context, *sql.TxOptions) (*sql.Tx, error), work func(*sql.Tx) error,
) error {
	tx, err := begin(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // work's error says more
		return err
	}
	return tx.Commit()
}

// LimitIdling has PostgreSQL end a transaction whose process has frozen, and so free its locks.
func (db *DB) LimitIdling(ctx context.Context, tx *sql.Tx, limit time.Duration) (err error) {
	if db.Postgres {
		_, err = tx.ExecContext(ctx, fmt.Sprint(`SET LOCAL idle_in_transaction_session_timeout = `, limit.Milliseconds()))
	}
	return err
}

// IsBusy reports whether err only means that another process holds a SQLite file.
func IsBusy(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlitelib.SQLITE_BUSY
}

// Query returns what scan makes of each row.
func Query[T any](
	ctx context.Context, db *DB, scan func(*sql.Rows) (T, error), query string, args ...any,
) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		value, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, rows.Err()
}

// Column is the scan of a Query that selects one column.
func Column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// Querier is a DB or a transaction.
type Querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// List writes ids as SQL, for IN. It escapes nothing, so they must be our own: UUIDs or hex.
func List(ids []string) string { return "('" + strings.Join(ids, "','") + "')" }
