package journals

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"example.com/callscript/actions/calls"
	"example.com/callscript/internal/journal"
)

// Head is what a run began with. Its JSON is a stored format.
type Head struct {
	Vars     string  `json:",omitempty"`
	Caller   *Caller `json:",omitempty"`
	IsTraced bool    `json:",omitempty"`
	// These are a batch's: its row, and the file that has that.
	RowNumber      int    `json:",omitempty"`
	RowHash, Input string `json:",omitempty"`

	Seed uint64
	// First has the entries of the first commit, which must be stored with the row or not at all.
	First []json.RawMessage `json:",omitempty"`
}

// Caller is what a line knew of a call when it began.
type Caller struct {
	ANI, DNIS, ContactID string
	Details              calls.Details
}

// Run is a run that this process holds. It implements journal.Store.
type Run struct {
	ID      string
	Head    Head
	Journal journal.Journal
	// Gone ends when the caller has, with the cause calls.ErrExpired if nobody has said so.
	Gone context.Context
	// Leave ends Gone.
	Leave context.CancelCauseFunc

	store        *Store
	source       *Source
	name, family string
	wake         chan struct{} // of a run that is parked

	saving    sync.Mutex // held during a write, and guards these:
	unwritten [][]byte
	written   int  // entries after the first
	isStored  bool // its row is known to be on disk
	wasTried  bool // it may be
	// isLiveOnDisk says that whoever took it from the disk would come to where it is with no word from the caller.
	isLiveOnDisk bool
	dueAt        time.Time
	savedAt      time.Time

	mu          sync.Mutex
	row         Row
	isAhead     bool // of the disk
	changed     chan struct{}
	keep        time.Duration // once it is Done or postponed
	isPostponed bool
}

// New returns a new run of source, with the ID, Kind, Script, Name and Family of row.
// It is not on disk until it commits.
func (s *Store) New(row Row, head Head, source *Source) *Run {
	row.Started, row.Status, row.holder = time.Now().Truncate(time.Microsecond), Running, s.process
	head.Seed = rand.Uint64()
	r := s.newRun(row, head)
	r.source = source
	return r
}

func (s *Store) newRun(row Row, head Head) *Run {
	r := &Run{ID: row.ID, Head: head, store: s, row: row, name: row.Name, family: row.Family}
	r.Journal.Store, r.Journal.Started, r.Journal.Seed = r, row.Started, head.Seed
	if row.Kind == Twilio {
		r.Gone, r.Leave = context.WithCancelCause(context.Background())
		r.wake = make(chan struct{}, 1)
	}
	return r
}

// Row returns the run as this process knows it.
func (r *Run) Row() Row {
	row, _ := r.snapshot()
	return row
}

func (r *Run) snapshot() (row Row, isAhead bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.row, r.isAhead
}

// Changed returns a channel that is closed when Row next changes.
func (r *Run) Changed() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed
}

func (r *Run) show(change func(*Row)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.row)
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// Begin stores a run that has a Name, before it starts. It reports false if another run has that name.
func (r *Run) Begin() bool {
	r.Save(nil)
	return !r.Journal.IsSuspended()
}

// Commit implements journal.Store.
func (r *Run) Commit(writes []string) {
	isSaved := r.Save(func(row *Row) { row.Status = Running })
	if isSaved || r.Journal.IsSuspended() {
		return
	}
	r.saving.Lock()
	mayRunElsewhere := r.isLiveOnDisk && r.store.HasPeers()
	r.saving.Unlock()
	if writes != nil && mayRunElsewhere { // perhaps only this replica has lost the database
		r.lose()
		return
	}
	for _, write := range writes {
		r.store.Unjournaled.Add(1)
		r.store.log.Warn("a write is sent with no journal", "script", r.Row().Script, "run", r.ID, "action", write)
	}
}

// Save commits the journal, and then a change to the row, which may be nil. It reports whether they
// are on disk; if not, they are tried again in the background. It is for the run's own goroutines.
func (r *Run) Save(change func(*Row)) bool {
	r.saving.Lock()
	defer r.saving.Unlock()
	r.cut()
	return r.save(change, r.Row().Kind.lease())
}

func (r *Run) cut() {
	if entry := r.Journal.Cut(); entry != nil {
		r.unwritten = append(r.unwritten, entry)
	}
}

// MayBeStale reports whether another process may have moved the run on since it was parked here.
func (r *Run) MayBeStale() bool {
	row, isAhead := r.snapshot()
	return row.Status == Parked && !isAhead
}

// IsJournaled reports whether the run has committed anything, or has tried to.
func (r *Run) IsJournaled() bool { return r.store.Held(r.ID) == r }

// HandOver implements journal.Store. A request that has changed nothing is left for its client to repeat.
func (r *Run) HandOver() {
	row := r.Row()
	if row.Kind == API && !r.IsJournaled() {
		return
	}
	var wait time.Duration
	if row.Kind == Asterisk {
		wait = row.Kind.lease()
	}
	r.saving.Lock()
	defer r.saving.Unlock()
	if r.MayBeStale() {
		r.lose()
		return
	}
	if r.cut(); !r.store.Failing.Load() && r.save(func(row *Row) { row.Status = Parked }, wait) {
		r.lose()
		return
	}
	r.show(func(row *Row) { row.Status = Running })
}

// lose stops the run in this process.
func (r *Run) lose() {
	r.Journal.Suspend()
	r.store.forget(r)
	r.show(func(*Row) {})
	r.rouse()
}

// save needs r.saving. The row is due after wait.
func (r *Run) save(change func(*Row), wait time.Duration) bool {
	if r.Journal.IsSuspended() || !r.store.hold(r) {
		r.Journal.Suspend()
		return false
	}
	next := r.Row()
	if change != nil {
		change(&next)
	}
	r.dueAt = time.Now().Add(wait)
	result, err := r.write(next, wait)
	for errors.Is(err, errFrozen) { // another process may have the run by now, so it must not go on unasked
		result, err = r.write(next, wait)
	}
	if err == nil && result.isLost {
		r.lose()
		return false
	}
	r.isLiveOnDisk = next.Status == Running && (err == nil || r.isLiveOnDisk)
	if err == nil {
		r.written += len(r.unwritten)
		r.unwritten, r.isStored, r.savedAt = nil, true, time.Now()
	}
	r.show(func(row *Row) {
		row.Status, row.Step, row.Answer, row.State = next.Status, next.Step, next.Answer, next.State
		r.isAhead = err != nil
	})
	if result.isHungUp && !next.IsHungUp {
		r.hangUp(0)
	}
	return err == nil
}

const (
	insertRow = `INSERT INTO callscript_journal
		VALUES ($1, $2, $3, $4, $5, nullif($6, ''), nullif($7, ''), $8, $9, $10, {now} + $11, 0, $12, 0, '', $13, $14, $15)
		ON CONFLICT DO NOTHING RETURNING 1`
	insertEntry = `INSERT INTO callscript_journal_entry SELECT id, CAST($3 AS integer), CAST($4 AS text)
		FROM callscript_journal WHERE id = $1 AND holder = $2 {lock} ON CONFLICT DO NOTHING`
	updateRow = `UPDATE callscript_journal SET status = $3, due_at = {now} + $4, step = $5, answer = $6, state = $7
		WHERE id = $1 AND holder = $2 RETURNING hung_up > 0`
)

type writeResult struct{ isLost, isHungUp bool }

func (r *Run) write(row Row, wait time.Duration) (writeResult, error) {
	if !r.wasTried {
		for _, entry := range r.unwritten {
			r.Head.First = append(r.Head.First, entry)
		}
		r.unwritten = nil
	}
	plain := [][]byte{row.Answer, row.State, nil}
	if !r.isStored {
		plain[2], _ = json.Marshal(r.Head) // plain data
	}
	sealed, err := r.store.sealAll(append(plain, r.unwritten...))
	if err == nil && !r.isStored {
		row.version, err = r.store.keepSource(r.source)
	}
	if err != nil {
		return writeResult{}, err
	}
	r.wasTried = true
	answer, state, head, entries, first := sealed[0], sealed[1], sealed[2], sealed[3:], r.written
	result := &writeResult{} // work may still run after a timeout
	err = r.store.write(func(ctx context.Context, c conn) error {
		if head != "" {
			inserted, err := c.query(ctx, nil, insertRow, row.ID, c.Unit, row.Kind, row.Script, row.version, row.Name,
				row.Family, row.Started.UnixMicro(), row.holder, row.Status, wait.Milliseconds(), row.Step,
				answer, state, head)
			if err != nil || inserted > 0 && len(entries) == 0 {
				return err
			}
		}
		for i, entry := range entries {
			if err := c.exec(ctx, insertEntry, row.ID, row.holder, first+i, entry); err != nil {
				return err
			}
		}
		updated, err := c.query(ctx, func(rows *sql.Rows) error { return rows.Scan(&result.isHungUp) },
			updateRow, row.ID, row.holder, row.Status, wait.Milliseconds(), row.Step, answer, state)
		result.isLost = updated == 0
		return err
	})
	if err != nil {
		return writeResult{}, err
	}
	r.Head.First = nil
	return *result, nil
}

func (s *Store) sealAll(plain [][]byte) (sealed []string, err error) {
	sealed = make([]string, len(plain))
	for i := range plain {
		if sealed[i], err = s.seal(plain[i]); err != nil {
			s.noteHealth(err)
			return nil, err
		}
	}
	return sealed, nil
}

// newHolder is the process, and a number that tells its claims apart.
func (s *Store) newHolder() string { return s.process + strconv.FormatUint(rand.Uint64(), 36) }
