package deliveries

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"example.com/callscript/actions/delivery"
	"example.com/callscript/engine"
	"example.com/callscript/internal/limiter"
	"example.com/callscript/internal/store/database"
)

const (
	// laneWidth is the most attempts under way in one lane of one process.
	laneWidth = 64
	// keepFinished is how long a delivery that has ended is kept.
	keepFinished = 30 * 24 * time.Hour
	// setUpRetry is the wait for a delivery that the set-up keeps from being attempted.
	setUpRetry = 5 * time.Second
)

// worker works the whole queue, with River.
type worker struct {
	river.WorkerDefaults[wakeUp]
	queue   *Queue
	courier *Courier
	store   *store
	jobs    *river.Client[*sql.Tx]
	widths  map[string]int // of the open lanes; 0 for one that is closing

	mu      sync.Mutex
	blocked map[string]error // by delivery
}

// Work makes attempts until ctx ends or, if untilEmpty, nothing is pending. Then
// deliveries that the set-up keeps from being attempted are an error.
func (q *Queue) Work(ctx context.Context, c *Courier, untilEmpty bool) error {
	s, err := q.open(ctx, false)
	for errors.Is(err, errNoQueue) {
		if untilEmpty || engine.Sleep(ctx, 250*time.Millisecond) != nil {
			return nil
		}
		s, err = q.open(ctx, false)
	}
	if err != nil {
		return err
	}
	w := &worker{queue: q, courier: c, store: s, widths: map[string]int{}, blocked: map[string]error{}}
	if err := w.start(ctx); err != nil {
		return err
	}
	chores, stopChores := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { w.doChores(chores, ctx) })
	err = w.watch(ctx, untilEmpty)
	stopChores()
	err = errors.Join(err, w.jobs.Stop(context.WithoutCancel(ctx)))
	background.Wait()
	if ctx.Err() == nil {
		err = errors.Join(err, q.mailNotices(ctx, c, s))
	}
	return err
}

// start runs River. Its rescuer looks every 30 s and its scheduler every 5 s,
// so with the longest timeout a killed attempt is taken up again in about 110 s.
func (w *worker) start(ctx context.Context) (err error) {
	settings := w.courier.Outbox().Settings
	maxJob := maxRateWait + max(settings.CallAPI.Timeout, settings.Webhook.Timeout) + leaseMargin
	workers := river.NewWorkers()
	river.AddWorker(workers, w)
	w.jobs, err = river.NewClient(driverOf(w.store.DB), &river.Config{
		Workers: workers, Logger: silent, PollOnly: true,
		// River needs one; watch adds the lanes.
		Queues:        map[string]river.QueueConfig{"callscript": {MaxWorkers: 1, FetchPollInterval: time.Hour}},
		FetchCooldown: 5 * time.Millisecond, FetchPollInterval: 100 * time.Millisecond,
		JobTimeout: maxJob, RescueStuckJobsAfter: maxJob, SoftStopTimeout: 5 * time.Second,
		CompletedJobRetentionPeriod: time.Minute, RetryPolicy: soon{}, ReindexerSchedule: river.NeverSchedule(),
	})
	if err != nil {
		return err
	}
	return w.jobs.Start(context.WithoutCancel(ctx))
}

// soon is River's retry policy, for jobs that were rescued.
type soon struct{}

func (soon) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(lookAgain) }

// Work implements river.Worker.
func (w *worker) Work(ctx context.Context, job *river.Job[wakeUp]) error {
	wait, finished, err := w.queue.attempt(ctx, w.courier, job.Args)
	blockage, isBlocked := errors.AsType[setUpError](err)
	w.mu.Lock()
	wasBlocked := w.blocked[job.Args.ID] != nil
	delete(w.blocked, job.Args.ID)
	if isBlocked {
		w.blocked[job.Args.ID] = blockage.error
	}
	w.mu.Unlock()
	switch {
	case finished:
		return nil
	case isBlocked:
		wait = setUpRetry
		if !wasBlocked {
			w.courier.Log.Error("a delivery waits until the set-up is mended",
				"delivery", job.Args.ID, "error", blockage.error)
		}
	case err != nil && !errors.Is(err, delivery.ErrNotAttempted):
		wait = lookAgain
		if ctx.Err() == nil {
			w.courier.Log.Error("the queue's database failed", "delivery", job.Args.ID, "error", err)
		}
	}
	return river.JobSnooze(max(wait, 0))
}

// lane is a River queue that has pending deliveries.
type lane struct {
	name, endpoint string
}

// pendingLanes hops through the index from lane to lane, so a backlog does not slow it.
func (s *store) pendingLanes(ctx context.Context) (lanes []lane, err error) {
	for last := (lane{}); ; lanes = append(lanes, last) {
		err := s.QueryRowContext(ctx,
			`SELECT lane, endpoint FROM callscript_delivery
				WHERE unit = $1 AND state = 'pending' AND lane > $2 ORDER BY lane LIMIT 1`,
			s.Unit, last.name).Scan(&last.name, &last.endpoint)
		if errors.Is(err, sql.ErrNoRows) {
			return lanes, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// watch opens lanes as deliveries appear in them.
func (w *worker) watch(ctx context.Context, untilEmpty bool) error {
	for failing := false; ; {
		lanes, err := w.store.pendingLanes(ctx)
		for _, l := range lanes {
			err = errors.Join(err, w.openLane(ctx, l))
		}
		if err != nil && !failing && ctx.Err() == nil {
			w.courier.Log.Error("the queue's database failed; deliveries wait until it is back", "error", err)
		}
		w.queue.unreadable.Store(err != nil && !database.IsBusy(err))
		failing = err != nil
		if untilEmpty && !failing {
			if blockage := w.blockage(ctx); len(lanes) == 0 || blockage != nil {
				return blockage
			}
		}
		if engine.Sleep(ctx, 100*time.Millisecond) != nil {
			return nil
		}
	}
}

// openLane gives a lane the width that its endpoint's limits now allow. River
// cannot resize a queue, so it is closed, once its attempts have ended, and opened again.
func (w *worker) openLane(ctx context.Context, l lane) error {
	width := limiter.Of(w.courier.Outbox().Client).MaxBackground(l.endpoint, laneWidth)
	if current, isOpen := w.widths[l.name]; isOpen {
		if current == width {
			return nil
		}
		briefly, cancel := context.WithTimeout(ctx, 10*time.Millisecond) // other lanes cannot open meanwhile
		defer cancel()
		w.widths[l.name] = 0
		if err := w.jobs.Queues().Remove(briefly, l.name); errors.Is(err, context.DeadlineExceeded) {
			return nil
		} else if err != nil {
			return err
		}
		delete(w.widths, l.name)
	}
	if err := w.jobs.Queues().Add(l.name, river.QueueConfig{MaxWorkers: width}); err != nil {
		return err
	}
	w.widths[l.name] = width
	return nil
}

// blockage returns a fault of the set-up, if such faults hold up all that is pending.
func (w *worker) blockage(ctx context.Context) (fault error) {
	w.mu.Lock()
	blocked := len(w.blocked)
	for _, fault = range w.blocked {
		break
	}
	w.mu.Unlock()
	if blocked == 0 {
		return nil
	}
	if summary, err := w.queue.Waiting(ctx); err != nil || summary.Count > blocked {
		return nil
	}
	return fault
}

// doChores mails notices and tidies up until chores ends. An e-mail under way
// is given until ctx ends.
func (w *worker) doChores(chores, ctx context.Context) {
	const tidyEvery = 60
	for round := 0; engine.Sleep(chores, time.Second) == nil; round++ {
		err := w.queue.mailNotices(ctx, w.courier, w.store)
		if err == nil && round%tidyEvery == 0 {
			err = w.store.tidy(ctx)
		}
		if w.queue.Writer.Failing.Load() && w.store.probe(ctx) == nil {
			w.queue.Writer.Failing.Store(false)
		}
		if err == nil && w.queue.erased.Swap(false) {
			err = w.store.EmptyLog(ctx)
		}
		if err != nil && ctx.Err() == nil && round%tidyEvery == 0 && !database.IsBusy(err) {
			w.courier.Log.Error("the queue could not be tidied", "error", err)
		}
	}
}

func (s *store) probe(ctx context.Context) error {
	return s.Probe(ctx, `INSERT INTO callscript_notice VALUES ($1, $2, '', '', $3, 0, 0)`,
		`DELETE FROM callscript_notice WHERE unit = $1 AND recipient = $2`)
}

func (s *store) tidy(ctx context.Context) error {
	now := time.Now()
	_, deliveriesErr := s.ExecContext(ctx, `DELETE FROM callscript_delivery WHERE unit = $1 AND finished_at < $2`,
		s.Unit, now.Add(-keepFinished).UnixMicro())
	_, noticesErr := s.ExecContext(ctx,
		`DELETE FROM callscript_notice WHERE unit = $1 AND unsent = 0 AND quiet_to < $2`, s.Unit, now.UnixMicro())
	return errors.Join(deliveriesErr, noticesErr)
}
