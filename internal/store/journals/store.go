// Package journals keeps the journals of unfinished runs, encrypted, and decides which
// process may advance each.
//
// A process holds a Run from Store.New or Store.Take. Each write names its holder, so
// one whose run has been taken changes nothing. A row is due when its holder's lease
// has run out, or when a parked run has waited long enough; Store.Due lists those.
package journals

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/callscript/internal/store/database"
	"example.com/callscript/internal/store/encryption"
	"example.com/callscript/internal/uuid"
)

var schema = &database.Schema{Name: "journal", Durable: true, Steps: []string{`
	CREATE TABLE callscript_journal (
		id         text PRIMARY KEY,
		unit       text NOT NULL,
		kind       text NOT NULL,
		script     text NOT NULL,
		version    text NOT NULL,
		name       text,             -- that no two runs may share
		family     text,             -- the call or batch that it belongs to
		started_at bigint NOT NULL,  -- Unix microseconds
		holder     text NOT NULL,
		status     text NOT NULL,
		due_at     bigint NOT NULL,  -- Unix milliseconds, by the database's clock
		crashes    integer NOT NULL,
		step       integer NOT NULL,
		hung_up    integer NOT NULL,
		note       text NOT NULL,
		answer     text NOT NULL,    -- this and the rest are encrypted
		state      text NOT NULL,
		head       text NOT NULL
	);
	CREATE INDEX callscript_journal_due ON callscript_journal (unit, due_at);
	CREATE UNIQUE INDEX callscript_journal_name ON callscript_journal (unit, name) WHERE name IS NOT NULL;
	CREATE INDEX callscript_journal_family ON callscript_journal (family) WHERE family IS NOT NULL;
	CREATE TABLE callscript_journal_entry (run text NOT NULL, seq integer NOT NULL, entry text NOT NULL,
		PRIMARY KEY (run, seq));
	CREATE TABLE callscript_journal_source (unit text NOT NULL, version text NOT NULL, files text NOT NULL,
		used_at bigint NOT NULL, PRIMARY KEY (unit, version))`,
}}

// Store is safe for concurrent use.
type Store struct {
	// MaxWait is how long a run waits for the database before it goes on without.
	MaxWait time.Duration
	// HasPeers reports whether other replicas were last known to be there. Set it before any use.
	HasPeers func() bool
	// Failing says that the last write failed. Runs then wait for no other until one has succeeded.
	Failing atomic.Bool
	// Unjournaled counts the writes that were sent meanwhile.
	Unjournaled atomic.Int64

	location database.Location
	keys     *encryption.Keys
	log      *slog.Logger
	process  string
	writer   database.GroupWriter
	db       *database.Lazy[*conn]
	failedAt atomic.Int64 // Unix nanoseconds
	parked   atomic.Int64 // runs that have kept their runtimes

	mu       sync.Mutex
	held     map[string]*Run   // those that are on disk, or should be
	byFamily map[string][]*Run // of those, by Row.Family and by Row.Name
	finished []*Run
	sources  map[string]time.Time // when each version was last stored
	stop     context.CancelFunc
	done     chan struct{}
}

// Start returns a store, which touches no disk until a run needs it. Close it when done.
func Start(location database.Location, log *slog.Logger) *Store {
	s := &Store{
		MaxWait: 3 * time.Second, location: location, keys: location.Keys(), log: log, process: uuid.New()[:13],
		db: database.NewLazy[*conn](), held: map[string]*Run{}, byFamily: map[string][]*Run{},
		sources: map[string]time.Time{}, done: make(chan struct{}), HasPeers: func() bool { return false },
	}
	s.writer.Open = func(context.Context) (*database.DB, error) { return s.db.Opened().DB, nil }
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	go s.maintain(ctx)
	return s
}

// Keys returns the keys that encrypt the journals.
func (s *Store) Keys() *encryption.Keys { return s.keys }

// Close erases the journals of finished runs, and closes the database.
func (s *Store) Close() error {
	s.stop()
	<-s.done
	s.writer.Wait()
	return s.db.Close()
}

// conn runs statements on the database, or in a transaction. In them {now} is the
// database's clock, and {lock} keeps a row that is read from changing.
type conn struct {
	*database.DB
	dialect *strings.Replacer
	tx      *sql.Tx // or nil
}

func (s *Store) open(ctx context.Context) (*conn, error) {
	return s.db.Get(ctx, func() (*conn, error) { return s.connect(ctx) })
}

func (s *Store) connect(ctx context.Context) (*conn, error) {
	db, err := s.location.Open(ctx, schema)
	if err != nil {
		return nil, err
	}
	c := &conn{DB: db}
	if db.Postgres {
		const connections = 16
		db.SetMaxOpenConns(connections)
		db.SetMaxIdleConns(connections)
		c.dialect = strings.NewReplacer("{now}", "(extract(epoch FROM now()) * 1000)::bigint", "{lock}", "FOR SHARE")
	} else {
		c.dialect = strings.NewReplacer("{now}", "CAST(unixepoch('subsec') * 1000 AS integer)", "{lock}", "")
	}
	return c, nil
}

// query calls scan, which may be nil, for each row of a statement, and returns how many there were.
func (c conn) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) (n int, err error) {
	run := c.QueryContext
	if c.tx != nil {
		run = c.tx.QueryContext
	}
	rows, err := run(ctx, c.dialect.Replace(query), args...)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for ; rows.Next(); n++ {
		if scan == nil {
			continue
		}
		if err := scan(rows); err != nil {
			return n, err
		}
	}
	return n, rows.Err()
}

func (c conn) exec(ctx context.Context, query string, args ...any) error {
	_, err := c.query(ctx, nil, query, args...)
	return err
}

var errFailing = errors.New("the journal's database is failing")

// write is writeNow, unless the database is known to be failing.
func (s *Store) write(work func(context.Context, conn) error) error {
	if s.Failing.Load() {
		return errFailing
	}
	return s.writeNow(work)
}

// writeNow returns once work is on disk. SQLite's writes share a transaction. PostgreSQL
// groups commits by itself, and there each statement commits alone, so that a frozen
// process holds no lock. Work must be safe to stop after any statement.
func (s *Store) writeNow(work func(context.Context, conn) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), s.MaxWait)
	defer cancel()
	began := time.Now()
	c, err := s.open(ctx)
	switch {
	case err != nil:
	case c.Postgres:
		err = work(ctx, *c)
	default:
		err = s.writer.Write(ctx, func(ctx context.Context, tx *sql.Tx) error {
			inTx := *c
			inTx.tx = tx
			return work(context.WithoutCancel(ctx), inTx) // which spares the driver a goroutine
		})
	}
	if wasFrozen := time.Since(began) > s.MaxWait*5/4; err != nil && wasFrozen {
		return errFrozen
	}
	s.noteHealth(err)
	return err
}

// errFrozen says that a write timed out because this process stood still, and not the database.
var errFrozen = errors.New("the process stood still during a write")

func (s *Store) noteHealth(err error) {
	if err != nil {
		s.failedAt.Store(time.Now().UnixNano())
	}
	database.NoteOutage(&s.Failing, err, s.log,
		"the journal cannot be written; runs go on without, and each write is logged", "the journal is written again")
}

// read finds nothing where nothing has ever been written.
func (s *Store) read(scan func(*sql.Rows) error, query string, args ...any) error {
	if s.db.Opened() == nil && !s.location.Exists(schema) {
		return nil
	}
	if s.Failing.Load() && s.location.URL != "" { // a full disk can still be read
		return errFailing
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.MaxWait)
	defer cancel()
	c, err := s.open(ctx)
	if err == nil {
		_, err = c.query(ctx, scan, query, append([]any{c.Unit}, args...)...)
	}
	if err != nil {
		s.failedAt.Store(time.Now().UnixNano())
	}
	return err
}

func (s *Store) seal(plain []byte) (string, error) {
	if len(plain) == 0 {
		return "", nil
	}
	return s.keys.Seal(plain)
}

func (s *Store) unseal(sealed string) ([]byte, error) {
	if sealed == "" {
		return nil, nil
	}
	return s.keys.Open(sealed)
}
