package yield

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestYieldsPauseOnlyBehindOtherWork(t *testing.T) {
	for name, c := range map[string]struct {
		others      int64 // that yield during each wait of 10 ms
		stallsAt    int   // the wait during which the process stands still, and none does
		least, most int   // of the yields among 1,000 calls, a millisecond apart
	}{
		"ordinary runs":    {others: 100, least: 1000, most: 1000},
		"one stall":        {others: 100, stallsAt: 500, least: 1000, most: 1000},
		"long stages":      {others: 4, least: 2, most: 3},
		"a busy goroutine": {others: 0, least: 2, most: 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				y, waits := &yielder{began: time.Now()}, 0
				y.gosched = func() {
					waits++
					if waits != c.stallsAt {
						y.stages.Add(c.others)
					}
					time.Sleep(10 * time.Millisecond)
				}
				for range 1000 {
					y.yield()
					time.Sleep(time.Millisecond)
				}
				if waits < c.least || waits > c.most {
					t.Fatalf("it yielded %d times, not %d to %d", waits, c.least, c.most)
				}
			})
		})
	}
}

func TestAStallIsChargedOnceForAllWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running sync.Mutex
		y := &yielder{began: time.Now(), gosched: func() {
			running.Unlock()
			time.Sleep(maxCredit / 2)
			running.Lock()
		}}
		y.credit.Store(int64(maxCredit))
		var waiters sync.WaitGroup
		for range 64 {
			waiters.Go(func() {
				running.Lock()
				defer running.Unlock()
				y.yield()
			})
		}
		waiters.Wait()
		if pause := time.Duration(y.resumeAt.Load()); pause != 0 {
			t.Fatalf("yields are paused until %v", pause)
		}
	})
}
