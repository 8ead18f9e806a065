package limiter

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestResizingKeepsTheTotalAndStrandsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := newSlots()
		slots.resize(4, 100, nil)
		finish := make(chan struct{})
		var running atomic.Int64
		var requests sync.WaitGroup
		for range 20 {
			requests.Go(func() {
				slot, err := slots.Take(t.Context(), "a", time.Hour, true)
				if err != nil {
					t.Error(err)
					return
				}
				running.Add(1)
				<-finish
				running.Add(-1)
				slot.Release()
			})
		}
		for _, step := range []struct{ size, finishing, running int }{
			{4, 0, 4}, {2, 0, 4}, {2, 1, 3}, {2, 1, 2}, {2, 1, 2}, {7, 0, 7}, {1, 6, 1}, {1, 1, 1}, {3, 0, 3},
		} {
			synctest.Wait()
			slots.resize(step.size, 100, nil)
			for range step.finishing {
				finish <- struct{}{}
			}
			synctest.Wait()
			if got := running.Load(); got != int64(step.running) {
				t.Fatalf("%d run after %+v", got, step)
			}
		}
		close(finish)
		requests.Wait()
	})
}

func TestASlotIsFreedIfItsLeaseIsRefused(t *testing.T) {
	slots := newSlots()
	slots.resize(1, 0, func(context.Context) (func(), error) { return nil, context.DeadlineExceeded })
	_, err := slots.Take(t.Context(), "a", time.Second, true)
	if _, inUse, waiting := slots.Load(); err == nil || inUse+waiting != 0 {
		t.Errorf("error %v, with %d in use and %d waiting", err, inUse, waiting)
	}
}

func TestABreakerCountsItsPeersAndDoesNotEchoTheirPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var own, other Breaker
		settings := BreakerSettings{FailureRate: 0.5, Window: time.Minute, Pause: 30 * time.Second, MinPerSecond: 10}
		own.configure(settings)
		other.configure(settings)
		own.SetPeers(Health{Ended: 9, Failed: 4, LastSecond: 9})
		own.Record(ErrServerFailure)
		other.SetPeers(own.Health())
		if own.Pause() != settings.Pause || other.Pause() != settings.Pause || other.Health() != (Health{}) {
			t.Errorf("the pauses are %v and %v, and the second reports %+v", own.Pause(), other.Pause(), other.Health())
		}
		time.Sleep(settings.Pause + time.Millisecond)
		own.Record(ErrServerFailure)
		if want := (Health{Ended: 1, Failed: 1, LastSecond: 1}); own.Health() != want || other.Pause() != 0 {
			t.Errorf("after the pause: %+v, and the other's pause is %v", own.Health(), other.Pause())
		}
	})
}

func TestServerBreakersStayBounded(t *testing.T) {
	servers := NewUnit().Servers
	for i := range 2 * maxServers {
		servers.record(fmt.Sprint("https://", i), ErrServerFailure)
	}
	if len(servers.circuits) != maxServers {
		t.Errorf("%d breakers are kept", len(servers.circuits))
	}
}
