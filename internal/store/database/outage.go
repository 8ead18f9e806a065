package database

import (
	"log/slog"
	"sync/atomic"
)

// NoteOutage sets isDown by the outcome of a write, and logs down or back when that changes it.
func NoteOutage(isDown *atomic.Bool, err error, log *slog.Logger, down, back string) {
	switch wasDown := isDown.Swap(err != nil); {
	case err != nil && !wasDown:
		log.Error(down, "error", err)
	case err == nil && wasDown:
		log.Info(back)
	}
}
