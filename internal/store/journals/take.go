package journals

// This file takes over a run from the disk.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// maxCrashes is how many a run may have been running in before it is failed.
const maxCrashes = 2

// ErrTaken says that another process has the run, or has moved it on.
var ErrTaken = errors.New("another process has the run")

// Take makes a run this process's, if it is as row has it, and gives it an answer if it has none.
// The caller decides whether it may: see Row.IsFree. A journal that cannot be used is Broken.
func (s *Store) Take(row Row, answer []byte) (*Run, error) {
	sealedAnswer, err := s.seal(answer)
	if err != nil {
		return nil, err
	}
	status, crashes := Running, row.Crashes
	switch row.Status {
	case Running:
		crashes++
	case Ended:
		status = Ended
	}
	taken := new(struct {
		Row
		head    string
		entries []string
	})
	holder := s.newHolder()
	err = s.write(func(ctx context.Context, c conn) error {
		n, err := c.query(ctx, func(rows *sql.Rows) (err error) {
			taken.Row, err = s.scanRow(rows, &taken.head)
			return err
		}, `UPDATE callscript_journal SET holder = $5, status = $6, crashes = $7, due_at = {now} + $8,
				answer = CASE WHEN answer = '' THEN $9 ELSE answer END
			WHERE id = $1 AND holder = $2 AND status = $3 AND step = $4 AND (due_at <= {now} OR $10)
			RETURNING `+rowColumns+`, head`,
			row.ID, row.holder, row.Status, row.Step, holder, status, crashes, row.Kind.lease().Milliseconds(),
			sealedAnswer, !row.IsDue || row.Status == Parked && answer != nil)
		if err != nil || n == 0 {
			return err
		}
		taken.entries = nil
		_, err = c.query(ctx, func(rows *sql.Rows) error {
			taken.entries = append(taken.entries, "")
			return rows.Scan(&taken.entries[len(taken.entries)-1])
		}, `SELECT entry FROM callscript_journal_entry WHERE run = $1 ORDER BY seq`, row.ID)
		return err
	})
	if err != nil {
		return nil, err
	}
	if taken.ID == "" {
		return nil, ErrTaken
	}
	if stale := s.Held(row.ID); stale != nil {
		stale.lose()
	}
	r := s.load(taken.Row, taken.head, taken.entries)
	if !strings.HasPrefix(row.holder, s.process) {
		r.Journal.ResumeNote = "the run was resumed from its journal by another process"
	}
	s.hold(r)
	return r, nil
}

func (s *Store) load(row Row, sealedHead string, sealedEntries []string) *Run {
	head, err := s.openHead(sealedHead)
	var entries [][]byte
	for _, entry := range head.First {
		entries = append(entries, entry)
	}
	for _, sealed := range sealedEntries {
		entry, failure := s.unseal(sealed)
		entries, err = append(entries, entry), cmp.Or(err, failure)
	}
	head.First = nil
	r := s.newRun(row, head)
	r.isStored, r.wasTried, r.written, r.savedAt = true, true, len(sealedEntries), time.Now()
	r.isLiveOnDisk = true
	crashed := fmt.Errorf("the run was under way in %d crashes, so it is not tried again", row.Crashes)
	switch err = cmp.Or(err, r.Journal.Load(entries)); {
	case err != nil:
		r.Journal.Broken = fmt.Errorf("the journal cannot be read: %w", err)
	case row.Crashes > maxCrashes: // not even its onRelease has got through
		r.Journal.Broken = crashed
	case row.Crashes == maxCrashes:
		r.Journal.Halt = crashed
	}
	isAnswerDue := row.Answer != nil && row.Step > 0 && r.Journal.Past.Results[row.Step-1] == nil
	if row.Kind == Twilio && err == nil && !isAnswerDue {
		r.NoteGone()
	}
	return r
}

func (s *Store) openHead(sealed string) (head Head, err error) {
	text, err := s.unseal(sealed)
	if err == nil {
		err = json.Unmarshal(text, &head)
	}
	return head, err
}

// HeadOf returns what a run began with, and leaves the run where it is.
func (s *Store) HeadOf(id string) (Head, error) {
	var sealed string
	err := s.read(func(rows *sql.Rows) error { return rows.Scan(&sealed) },
		`SELECT head FROM callscript_journal WHERE unit || '' = $1 AND id = $2`, id)
	if err != nil || sealed == "" {
		return Head{}, cmp.Or(err, ErrNotFound)
	}
	return s.openHead(sealed)
}

// Source is one version of a script: its own file, and those that it may load, by their paths.
type Source struct {
	Path  string
	Files map[string]string

	once    sync.Once
	version string
}

// Version changes with any of the files.
func (s *Source) Version() string {
	s.once.Do(func() {
		text, _ := json.Marshal(s) // plain data
		s.version = fmt.Sprintf("%.16x", sha256.Sum256(text))
	})
	return s.version
}

// A version is stored again after refreshSource, and removed after keepSource if no run has it.
const (
	refreshSource = time.Hour
	keepSource    = 24 * time.Hour
)

func (s *Store) keepSource(source *Source) (string, error) {
	version := source.Version()
	s.mu.Lock()
	storedAt := s.sources[version]
	s.mu.Unlock()
	if time.Since(storedAt) < refreshSource {
		return version, nil
	}
	text, _ := json.Marshal(source) // plain data
	files, err := s.seal(text)
	if err == nil {
		err = s.write(func(ctx context.Context, c conn) error {
			return c.exec(ctx, `INSERT INTO callscript_journal_source VALUES ($1, $2, $3, {now})
				ON CONFLICT (unit, version) DO UPDATE SET files = $3, used_at = {now}`, c.Unit, version, files)
		})
	}
	if err == nil {
		s.mu.Lock()
		s.sources[version] = time.Now()
		s.mu.Unlock()
	}
	return version, err
}

// Version is that of the Source which the run began with.
func (r *Row) Version() string { return r.version }

// ErrNoSource says that a version of a script is gone, or cannot be decrypted.
var ErrNoSource = errors.New("the script that the run began with cannot be read")

// Source returns a version of a script.
func (s *Store) Source(version string) (*Source, error) {
	var sealed string
	err := s.read(func(rows *sql.Rows) error { return rows.Scan(&sealed) },
		`SELECT files FROM callscript_journal_source WHERE unit = $1 AND version = $2`, version)
	if err != nil {
		return nil, err
	}
	source := &Source{}
	if text, err := s.unseal(sealed); err != nil || json.Unmarshal(text, source) != nil {
		return nil, ErrNoSource
	}
	return source, nil
}
