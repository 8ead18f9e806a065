// Package cluster lets replicas that share a PostgreSQL database share a business
// unit's limits and breakers.
//
// Each replica runs one Member, which reports in and reads the others' reports in
// the background. A request waits on the database only under a limit that is too
// small to divide; see leases.go.
package cluster

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"example.com/callscript/internal/clock"
	"example.com/callscript/internal/limiter"
	"example.com/callscript/internal/store/database"
	"example.com/callscript/internal/uuid"
)

const (
	reportEvery = 500 * time.Millisecond
	// settling is how long a replica waits, after an outage, before it takes what
	// was another's: the others may not have reported again yet.
	settling = 6 * time.Second
)

// Times are the database's, so the replicas' clocks need not agree.
var schema = &database.Schema{Name: "replicas", Steps: []string{`
	CREATE UNLOGGED TABLE callscript_replica (
		id           text PRIMARY KEY,
		unit         text NOT NULL,
		seen_at      timestamptz NOT NULL,
		ended        bigint NOT NULL,
		failed       bigint NOT NULL,
		last_second  bigint NOT NULL,
		paused_until timestamptz NOT NULL
	)`, `
	ALTER TABLE callscript_replica ADD hang_ups text NOT NULL DEFAULT '';
	CREATE UNLOGGED TABLE callscript_ticket (
		replica  text NOT NULL REFERENCES callscript_replica ON DELETE CASCADE,
		unit     text NOT NULL,
		scarce   text NOT NULL,    -- the limit's name
		seat     integer,          -- null while it waits for one
		asked_at timestamptz NOT NULL,
		PRIMARY KEY (replica, scarce),
		UNIQUE (unit, scarce, seat)
	)`, `
	CREATE UNLOGGED TABLE callscript_call (
		unit     text NOT NULL,
		call     text NOT NULL,
		replica  text NOT NULL,
		url      text NOT NULL,
		began_at timestamptz NOT NULL,
		PRIMARY KEY (unit, call)
	);
	CREATE INDEX ON callscript_call (unit, began_at)`, `
	ALTER TABLE callscript_replica DROP ended, DROP failed, DROP last_second, DROP paused_until,
		ADD breakers text NOT NULL DEFAULT '{}'; -- JSON: the health of each, as of seen_at
	DROP TABLE callscript_ticket`, `
	ALTER TABLE callscript_replica DROP hang_ups;
	DROP TABLE callscript_call`, `
	ALTER TABLE callscript_replica ADD health text NOT NULL DEFAULT ''`,
}}

// Member is this replica.
type Member struct {
	Location database.Location
	Limits   *limiter.Unit
	Log      *slog.Logger
	// Health returns what this replica tells the others' consoles.
	Health func() string

	// Replicas is how many there were at the last report, and Down whether that failed.
	Replicas atomic.Int64
	Down     atomic.Bool

	id       string
	db       atomic.Pointer[database.DB]
	leases   leases
	share    limiter.Share
	failedAt time.Time
}

// Recall takes the smallest share among as many replicas as there were when one
// last ran on this data folder. It stands until the database answers. Call it before Run.
func (m *Member) Recall() {
	text, _ := os.ReadFile(m.countFile())
	if count, _ := strconv.Atoi(strings.TrimSpace(string(text))); count > 1 {
		m.takeShare(count-1, count)
	}
}

func (m *Member) countFile() string { return filepath.Join(m.Location.Dir, "replicas") }

// Run reports in until ctx ends, and then leaves.
func (m *Member) Run(ctx context.Context) {
	m.id = uuid.New()
	for ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		m.noteOutcome(m.report(attempt))
		cancel()
		_ = clock.Sleep(ctx, reportEvery)
	}
	m.leave()
}

func (m *Member) noteOutcome(err error) {
	database.NoteOutage(&m.Down, err, m.Log,
		"the database is down; scripts run on this replica's last share of the limits", "the database is back")
	if err != nil {
		m.failedAt = time.Now()
		m.setPeers(nil)
	}
}

func (m *Member) leave() {
	db := m.db.Load()
	if db == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, err := db.ExecContext(ctx, `DELETE FROM callscript_replica WHERE id = $1`, m.id)
	if err := errors.Join(err, db.Close(), m.leases.db.Load().Close()); err != nil {
		m.Log.Warn("could not sign off; the others will take this share in 10 s", "error", err)
	}
}

func (m *Member) open(ctx context.Context) error {
	db, err := m.Location.Open(ctx, schema)
	if err != nil {
		return err
	}
	// Each lease keeps a connection, so leases have a pool of their own.
	forLeases, err := m.Location.Open(ctx, schema)
	if err != nil {
		return errors.Join(err, db.Close())
	}
	forLeases.SetMaxOpenConns(0)
	forLeases.SetConnMaxIdleTime(10 * time.Second)
	m.leases.db.Store(forLeases)
	m.db.Store(db)
	return nil
}

func (m *Member) report(ctx context.Context) error {
	if m.db.Load() == nil {
		if err := m.open(ctx); err != nil {
			return err
		}
	}
	db := m.db.Load()
	if err := m.writeReport(ctx, db); err != nil {
		return err
	}
	all, err := database.Query(ctx, db, scanPeer, `
		SELECT id, (extract(epoch FROM now() - seen_at) * 1e9)::bigint, breakers
		FROM callscript_replica WHERE unit = $1 ORDER BY id`, db.Unit)
	if err == nil {
		m.apply(all)
	}
	return err
}

// writeReport also removes the replicas that have stopped reporting.
func (m *Member) writeReport(ctx context.Context, db *database.DB) error {
	own := map[string]limiter.Health{}
	for name, breaker := range m.Limits.Breakers() {
		if health := breaker.Health(); health != (limiter.Health{}) {
			own[name] = health
		}
	}
	breakers, _ := json.Marshal(own) // plain data
	_, err := db.ExecContext(ctx, `
		INSERT INTO callscript_replica (id, unit, seen_at, breakers, health) VALUES ($1, $2, now(), $3, $4)
		ON CONFLICT (id) DO UPDATE SET seen_at = now(), breakers = $3, health = $4`,
		m.id, db.Unit, string(breakers), m.Health())
	if err == nil && m.hasSettled() {
		_, err = db.ExecContext(ctx, `
			DELETE FROM callscript_replica WHERE unit = $1 AND seen_at < now() - interval '10 seconds'`, db.Unit)
	}
	return err
}

// Reports returns the Health of the other replicas, as far as it can be read within a second.
func (m *Member) Reports(ctx context.Context) []string {
	db := m.db.Load()
	if db == nil || m.Down.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	reports, _ := database.Query(ctx, db, database.Column[string],
		`SELECT health FROM callscript_replica WHERE unit = $1 AND id <> $2`, db.Unit, m.id)
	return reports
}

func (m *Member) hasSettled() bool { return time.Since(m.failedAt) > settling }

// peer is a replica's report.
type peer struct {
	id       string
	age      time.Duration
	breakers map[string]limiter.Health
}

func scanPeer(rows *sql.Rows) (p peer, err error) {
	var breakers []byte
	if err := rows.Scan(&p.id, &p.age, &breakers); err != nil {
		return p, err
	}
	err = json.Unmarshal(breakers, &p.breakers)
	return p, err
}

func (m *Member) apply(all []peer) {
	rank, others := 0, map[string]limiter.Health{}
	for i, p := range all {
		if p.id == m.id {
			rank = i
			continue
		}
		p.addTo(others)
	}
	m.setPeers(others)
	hasChanged := rank != m.share.Rank || len(all) != m.share.Replicas
	if hasChanged && (len(all) >= m.share.Replicas || m.hasSettled()) {
		m.takeShare(rank, len(all))
		m.noteCount(len(all))
	}
}

func (m *Member) setPeers(others map[string]limiter.Health) {
	for name, breaker := range m.Limits.Breakers() {
		breaker.SetPeers(others[name])
	}
}

// addTo adds the peer's counts to sums, each of which also gets the longest pause.
func (p peer) addTo(sums map[string]limiter.Health) {
	for name, health := range p.breakers {
		sum := sums[name]
		sum.Ended += health.Ended
		sum.Failed += health.Failed
		if p.age < 3*reportEvery {
			sum.LastSecond += health.LastSecond
		}
		// Replicas open up to two reports apart, so a shorter pause is the tail of one that has been served here.
		if left := health.Pause - p.age; left > 2*reportEvery {
			sum.Pause = max(sum.Pause, left)
		}
		sums[name] = sum
	}
}

func (m *Member) takeShare(rank, count int) {
	m.share = limiter.Share{Rank: rank, Replicas: count, Lease: m.leases.take}
	m.Limits.SetShare(m.share)
	m.Replicas.Store(int64(count))
}

// noteCount keeps the number of replicas for Recall.
func (m *Member) noteCount(count int) {
	m.Log.Info("the limits are shared anew", "replicas", count)
	text := []byte(strconv.Itoa(count) + "\n")
	if err := errors.Join(m.Location.MakeDir(), os.WriteFile(m.countFile(), text, 0o600)); err != nil {
		m.Log.Warn("the number of replicas could not be noted, "+
			"so a restart while the database is down would take the whole of each limit", "error", err)
	}
}
