package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dop251/goja"

	"example.com/callscript/internal/uuid"
	"example.com/callscript/trace"
)

// maxReadings is the most clock readings, and UUIDs, that a trace keeps.
const maxReadings = 10_000

// readings gives a script the time and random values, from the world or from a
// replay, and keeps them for the next replay.
type readings struct {
	kept       trace.Replay
	supplied   *trace.Replay // what is left of it; nil in a real run
	random     *rand.Rand
	overflowed bool
}

func (r *readings) watch(ctx context.Context, vm *goja.Runtime, substitutes *Substitutes) {
	if substitutes != nil {
		r.supplied = new(substitutes.Replay)
		r.supplied.Clock = slices.Clone(r.supplied.Clock)
	}
	vm.SetRandSource(r.nextRandom)
	vm.SetTimeSource(func() time.Time { return r.readClock(ctx) })
}

func (r *readings) nextRandom() float64 {
	if r.random == nil {
		if r.kept.RandomSeed = rand.Uint64(); r.supplied != nil {
			r.kept.RandomSeed = r.supplied.RandomSeed
		}
		r.random = rand.New(rand.NewPCG(r.kept.RandomSeed, r.kept.RandomSeed))
	}
	return r.random.Float64()
}

func (r *readings) readClock(ctx context.Context) time.Time {
	now := Now(ctx)
	if r.supplied != nil && len(r.supplied.Clock) > 0 {
		next := &r.supplied.Clock[0]
		if now, next[1] = time.UnixMilli(next[0]), next[1]-1; next[1] <= 0 {
			r.supplied.Clock = r.supplied.Clock[1:]
		}
	}
	switch last := len(r.kept.Clock) - 1; {
	case last >= 0 && r.kept.Clock[last][0] == now.UnixMilli():
		r.kept.Clock[last][1]++
	case last+1 < maxReadings:
		r.kept.Clock = append(r.kept.Clock, [2]int64{now.UnixMilli(), 1})
	default:
		r.overflowed = true
	}
	return now
}

func (r *readings) nextUUID() (id string) {
	switch {
	case r.supplied == nil:
		id = uuid.New()
	case len(r.supplied.UUIDs) > 0:
		id, r.supplied.UUIDs = r.supplied.UUIDs[0], r.supplied.UUIDs[1:]
	default:
		id = fmt.Sprintf("00000000-0000-4000-8000-%012d", len(r.kept.UUIDs)+1)
	}
	if len(r.kept.UUIDs) < maxReadings {
		r.kept.UUIDs = append(r.kept.UUIDs, id)
	} else {
		r.overflowed = true
	}
	return id
}

func (r *readings) release(cause string, lasted time.Duration) *trace.Release {
	r.kept.Release = &trace.Release{Cause: cause, Seconds: int(lasted.Round(time.Second).Seconds())}
	if r.supplied != nil && r.supplied.Release != nil {
		r.kept.Release = r.supplied.Release
	}
	return r.kept.Release
}
