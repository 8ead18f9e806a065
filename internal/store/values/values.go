// Package values keeps what scripts store with PutValue, and rotated refresh tokens, encrypted.
//
// A Store implements values.Store and httpcall.TokenStore. A key is stored as its keyed hash.
package values

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"example.com/callscript/actions/values"
	"example.com/callscript/internal/store/database"
	"example.com/callscript/internal/store/encryption"
	"example.com/callscript/internal/text/textfile"
)

// Times are Unix milliseconds.
var schema = &database.Schema{Name: "values", Durable: true, Steps: []string{`
	CREATE TABLE callscript_value (unit text NOT NULL, name text NOT NULL, sealed text NOT NULL,
		size bigint NOT NULL, expires_at bigint NOT NULL, PRIMARY KEY (unit, name));
	CREATE INDEX callscript_value_expiry ON callscript_value (unit, expires_at);
	CREATE TABLE callscript_value_total (unit text PRIMARY KEY, size bigint NOT NULL);
	CREATE TABLE callscript_value_update (id text PRIMARY KEY, sealed text NOT NULL, expires_at bigint NOT NULL);
	CREATE INDEX callscript_value_update_expiry ON callscript_value_update (expires_at);
	CREATE TABLE callscript_token (name text PRIMARY KEY, sealed text NOT NULL)`,
}}

// DefaultMaxBytes is the limit of all of a business unit's values together.
const DefaultMaxBytes = 256 << 20

// overhead is what a value counts for besides its key and its JSON.
const overhead = 200

// Store touches no disk until it is first written. It is safe for concurrent use.
type Store struct {
	MaxBytes atomic.Int64

	location database.Location
	keys     *encryption.Keys
	writer   database.GroupWriter
	db       *database.Lazy[*database.DB]
}

// New returns the store at location. Close it when done.
func New(location database.Location) *Store {
	s := &Store{location: location, keys: location.Keys(), db: database.NewLazy[*database.DB]()}
	s.writer.Open = s.open
	s.MaxBytes.Store(DefaultMaxBytes)
	return s
}

func (s *Store) open(ctx context.Context) (*database.DB, error) {
	if err := s.location.CheckKey(); err != nil {
		return nil, err
	}
	return s.db.Get(ctx, func() (*database.DB, error) { return s.location.Open(ctx, schema) })
}

// Close waits for the writes under way, and closes the database.
func (s *Store) Close() error {
	s.writer.Wait()
	return s.db.Close()
}

// record is a sealed value. Its JSON is a stored format.
type record struct {
	Key string
	values.Entry
}

// unseal decodes the one value of a query, and reports whether there was one.
func unseal[T any](
	ctx context.Context, s *Store, from database.Querier, into *T, query string, args ...any,
) (bool, error) {
	var sealed string
	if err := from.QueryRowContext(ctx, query, args...).Scan(&sealed); err != nil {
		if errors.Is(err, sql.ErrNoRows) {
			err = nil
		}
		return false, err
	}
	text, err := s.keys.Open(sealed)
	if err != nil {
		return false, err
	}
	return true, json.Unmarshal(text, into)
}

func seal[T any](s *Store, value T) (string, error) {
	text, _ := json.Marshal(value) // plain data
	return s.keys.Seal(text)
}

// nameAmong returns a condition and its arguments, which are numbered from first. Its
// text is the same for every key, so that the statement is prepared only once.
func nameAmong(names []string, first int) (condition string, args []any) {
	var parameters []string
	for i, name := range names {
		parameters, args = append(parameters, "$"+strconv.Itoa(first+i)), append(args, name)
	}
	return "name IN (" + strings.Join(parameters, ", ") + ")", args
}

func (s *Store) find(ctx context.Context, from database.Querier, names []string) (*values.Entry, error) {
	var found record
	hasName, args := nameAmong(names, 3)
	isFound, err := unseal(ctx, s, from, &found,
		`SELECT sealed FROM callscript_value WHERE unit = $1 AND expires_at > $2 AND `+hasName,
		append([]any{s.db.Opened().Unit, time.Now().UnixMilli()}, args...)...)
	if !isFound {
		return nil, err
	}
	return &found.Entry, err
}

// Get implements values.Store.
func (s *Store) Get(ctx context.Context, key string) (*values.Entry, error) {
	if !s.location.Exists(schema) {
		return nil, nil
	}
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	names, err := s.keys.Hashes(key)
	if err != nil {
		return nil, err
	}
	return s.find(ctx, db, names)
}

// write holds the unit's total, and so all its values, while work changes them and returns by how many bytes.
func (s *Store) write(
	ctx context.Context, work func(ctx context.Context, tx *sql.Tx, total int64) (int64, error),
) error {
	err := s.writer.Write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := s.db.Opened().LimitIdling(ctx, tx, 3*time.Second); err != nil {
			return err
		}
		var total int64
		err := tx.QueryRowContext(ctx, `INSERT INTO callscript_value_total AS t VALUES ($1, 0)
			ON CONFLICT (unit) DO UPDATE SET size = t.size RETURNING size`, s.db.Opened().Unit).Scan(&total)
		if err != nil {
			return err
		}
		growth, err := work(ctx, tx, total)
		if err == nil && growth != 0 {
			const update = `UPDATE callscript_value_total SET size = $2 WHERE unit = $1`
			_, err = tx.ExecContext(ctx, update, s.db.Opened().Unit, total+growth)
		}
		return err
	})
	if errors.Is(err, database.ErrUnconfirmed) {
		return fmt.Errorf("%w, so %w", err, values.ErrMaybeDone)
	}
	return err
}

// remove deletes the unit's values that meet a condition, whose arguments start at $2, and returns their bytes.
func (s *Store) remove(ctx context.Context, tx *sql.Tx, condition string, args ...any) (freed int64, err error) {
	statement := `DELETE FROM callscript_value WHERE unit = $1 AND ` + condition + ` RETURNING size`
	rows, err := tx.QueryContext(ctx, statement, append([]any{s.db.Opened().Unit}, args...)...)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for size := int64(0); err == nil && rows.Next(); freed += size {
		err = rows.Scan(&size)
	}
	return freed, errors.Join(err, rows.Err())
}

func (s *Store) removeExpired(ctx context.Context, tx *sql.Tx, limit int) (freed int64, err error) {
	now := time.Now().UnixMilli()
	_, err = tx.ExecContext(ctx, `DELETE FROM callscript_value_update WHERE id IN
		(SELECT id FROM callscript_value_update WHERE expires_at <= $1 LIMIT $2)`, now, limit)
	if err != nil {
		return 0, err
	}
	return s.remove(ctx, tx,
		`name IN (SELECT name FROM callscript_value WHERE unit = $1 AND expires_at <= $2 LIMIT $3)`, now, limit)
}

// Prune removes what has expired. Each Update does a little of that too.
func (s *Store) Prune(ctx context.Context) error {
	if !s.location.Exists(schema) {
		return nil
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx, _ int64) (int64, error) {
		freed, err := s.removeExpired(ctx, tx, 10_000)
		return -freed, err
	})
}

// Update implements values.Store.
func (s *Store) Update(
	ctx context.Context, key, id string, change func(*values.Entry) values.Outcome,
) (values.Outcome, error) {
	if err := s.location.CheckKey(); err != nil {
		return values.Outcome{}, err
	}
	if _, err := s.keys.Seal(nil); err != nil { // which makes the key file
		return values.Outcome{}, err
	}
	names, err := s.keys.Hashes(key)
	if err != nil {
		return values.Outcome{}, err
	}
	outcome := &values.Outcome{} // the work may outlast this call
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx, total int64) (growth int64, err error) {
		isRepeat, err := unseal(ctx, s, tx, outcome, `SELECT sealed FROM callscript_value_update WHERE id = $1`, id)
		if isRepeat || err != nil {
			return 0, err
		}
		current, err := s.find(ctx, tx, names)
		if err != nil {
			return 0, err
		}
		if *outcome = change(current); outcome.Branch != values.Done {
			return 0, nil
		}
		if growth, err = s.replace(ctx, tx, names, key, outcome.Entry, total); err != nil || id == "" {
			return growth, err
		}
		return growth, s.remember(ctx, tx, id, *outcome)
	})
	if err != nil {
		return values.Outcome{}, err
	}
	return *outcome, nil
}

func (s *Store) remember(ctx context.Context, tx *sql.Tx, id string, outcome values.Outcome) error {
	const maxBytes = 400 // a number, which a repeat could not work out again
	if outcome.Entry != nil && len(outcome.Entry.Value) > maxBytes {
		outcome.Entry = nil
	}
	sealed, err := seal(s, outcome)
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO callscript_value_update VALUES ($1, $2, $3)`,
			id, sealed, time.Now().Add(values.RememberFor).UnixMilli())
	}
	return err
}

func (s *Store) replace(
	ctx context.Context, tx *sql.Tx, names []string, key string, entry *values.Entry, total int64,
) (growth int64, err error) {
	hasName, args := nameAmong(names, 2)
	replaced, err := s.remove(ctx, tx, hasName, args...)
	if err != nil || entry == nil {
		return -replaced, err
	}
	size, limit, toExpire := int64(overhead+len(key)+len(entry.Value)), s.MaxBytes.Load(), 4
	if total+size > limit {
		toExpire = 1000
	}
	expired, err := s.removeExpired(ctx, tx, toExpire)
	growth = size - replaced - expired
	if err == nil && growth > 0 && total+growth > limit {
		err = fmt.Errorf("%w of %s (values.maxBytes)", values.ErrFull, textfile.Size(int(limit)))
	}
	if err != nil {
		return 0, err
	}
	sealed, err := seal(s, record{key, *entry})
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO callscript_value VALUES ($1, $2, $3, $4, $5)`,
			s.db.Opened().Unit, names[0], sealed, size, entry.ExpiresAt.UnixMilli())
	}
	return growth, err
}
