package limiter

import (
	"errors"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"
)

// After ServerFailures in a row, a server is left alone for ServerPause.
const (
	ServerFailures = 5
	ServerPause    = 30 * time.Second
)

const maxServers = 10_000

// ServerBreakers holds a breaker for each server whose last request failed.
type ServerBreakers struct {
	mu       sync.Mutex
	circuits map[string]*circuit // by origin
}

// Admit reports whether a request may go. If so, call done with its result. After
// a pause, one request tries the server while the others are still refused.
func (s *ServerBreakers) Admit(origin string) (done func(result error), isAdmitted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.circuits[origin]
	if c == nil || c.State() == gobreaker.StateClosed {
		return func(result error) { s.record(origin, result) }, true
	}
	endProbe, err := c.Allow()
	if err != nil {
		return nil, false
	}
	return func(result error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		endProbe(result)
	}, true
}

func (s *ServerBreakers) record(origin string, result error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.circuits[origin]
	switch {
	case errors.Is(result, ErrNotTried):
	case c != nil && c.State() != gobreaker.StateClosed: // the request began before it opened
	case result == nil:
		delete(s.circuits, origin)
	case c != nil:
		c.count(result)
	default:
		s.makeRoom()
		s.circuits[origin] = newCircuit(gobreaker.Settings{
			Timeout:     ServerPause,
			ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= ServerFailures },
		})
		s.circuits[origin].count(result)
	}
}

// Pauses returns, by origin, how much longer each open breaker stays open.
func (s *ServerBreakers) Pauses() map[string]time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	pauses := map[string]time.Duration{}
	for origin, c := range s.circuits {
		if pause := c.pause(); pause > 0 {
			pauses[origin] = pause
		}
	}
	return pauses
}

// makeRoom forgets one server at random, and if it can one whose breaker is not open.
func (s *ServerBreakers) makeRoom() {
	tries := 8
	for origin, c := range s.circuits {
		if len(s.circuits) < maxServers {
			return
		}
		tries--
		if tries == 0 || c.pause() == 0 {
			delete(s.circuits, origin)
		}
	}
}
