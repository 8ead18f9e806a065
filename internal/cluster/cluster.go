// Package cluster lets replicas that share a PostgreSQL database share a business
// unit's limits. Each reports in, and reads the others' reports, in the
// background: no request waits on the database.
package cluster

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/database"
	"example.com/callscript/internal/uuid"
)

const (
	reportEvery = 500 * time.Millisecond
	// settleRounds is how many reports a replica waits, after an outage, before it
	// takes a larger share: the others may not have reported again yet.
	settleRounds = 12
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
	)`,
}}

// Member is this replica.
type Member struct {
	Location database.Location
	Client   func() *httpcall.Client // the current one
	SetShare func(httpcall.Share)
	Log      *slog.Logger

	// Replicas is how many there were at the last report, and Down whether that failed.
	Replicas atomic.Int64
	Down     atomic.Bool

	id        string
	db        *database.DB
	share     httpcall.Share
	unsettled int
	adopted   time.Time // until when a pause that came from another lasts
}

// Run reports in until ctx ends, and then leaves.
func (m *Member) Run(ctx context.Context) {
	m.id = uuid.New()
	for ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		err := m.report(attempt)
		cancel()
		switch wasDown := m.Down.Swap(err != nil); {
		case err != nil:
			m.unsettled = settleRounds
			if m.Client().SetPeers(httpcall.Health{}); !wasDown {
				m.Log.Error("the database is down; scripts run on this replica's last share of the limits", "error", err)
			}
		case wasDown:
			m.Log.Info("the database is back")
		}
		_ = engine.Sleep(ctx, reportEvery)
	}
	if m.db != nil {
		leaving, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, err := m.db.ExecContext(leaving, `DELETE FROM callscript_replica WHERE id = $1 OR seen_at < now() - interval '1 day'`, m.id)
		if err = errors.Join(err, m.db.Close()); err != nil {
			m.Log.Warn("could not sign off; the others will take this share in 10 s", "error", err)
		}
	}
}

type peer struct {
	id string
	httpcall.Health
	pause float64 // in seconds
}

func (m *Member) report(ctx context.Context) (err error) {
	if m.db == nil {
		if m.db, err = m.Location.Open(ctx, schema); err != nil {
			return err
		}
	}
	client := m.Client()
	own, pause := client.Health(), client.Pause()
	if time.Now().Before(m.adopted) {
		pause = 0 // echoed back and forth, a pause would never end
	}
	_, err = m.db.ExecContext(ctx, `
		INSERT INTO callscript_replica VALUES ($1, $2, now(), $3, $4, $5, now() + make_interval(secs => $6))
		ON CONFLICT (id) DO UPDATE SET seen_at = now(), ended = $3, failed = $4, last_second = $5, paused_until = excluded.paused_until`,
		m.id, m.db.Unit, own.Ended, own.Failed, own.LastSecond, pause.Seconds())
	if err != nil {
		return err
	}
	all, err := database.Query(ctx, m.db, func(rows *sql.Rows) (p peer, err error) {
		err = rows.Scan(&p.id, &p.Ended, &p.Failed, &p.LastSecond, &p.pause)
		return p, err
	}, `SELECT id, ended, failed, CASE WHEN seen_at > now() - interval '1.5 seconds' THEN last_second ELSE 0 END, extract(epoch FROM paused_until - now())::float8
		FROM callscript_replica WHERE unit = $1 AND seen_at > now() - interval '10 seconds' ORDER BY id`, m.db.Unit)
	if err == nil {
		m.apply(client, all)
	}
	return err
}

func (m *Member) apply(client *httpcall.Client, all []peer) {
	share, others, longest := httpcall.Share{Of: len(all)}, httpcall.Health{}, 0.0
	for rank, p := range all {
		if p.id == m.id {
			share.Rank = rank
			continue
		}
		others.Ended, others.Failed, others.LastSecond = others.Ended+p.Ended, others.Failed+p.Failed, others.LastSecond+p.LastSecond
		longest = max(longest, p.pause)
	}
	// Replicas open up to two reports apart, so a shorter pause is the tail of one that has been served here.
	if pause := time.Duration(longest * float64(time.Second)); pause > 2*reportEvery && client.Pause() == 0 {
		client.PauseFor(pause)
		m.adopted = time.Now().Add(pause)
	}
	client.SetPeers(others)
	if m.unsettled = max(m.unsettled-1, 0); share != m.share && (m.unsettled == 0 || share.Of >= m.share.Of) {
		m.share = share
		m.SetShare(share)
		m.Replicas.Store(int64(share.Of))
		m.Log.Info("the limits are shared anew", "replicas", share.Of)
	}
}
