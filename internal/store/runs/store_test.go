package runs_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/callscript/internal/store/database"
	"example.com/callscript/internal/store/runs"
	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/trace"
)

func start(t *testing.T, location database.Location, maxBytes int) *runs.Store {
	const century = 100 * 365 * 24 * time.Hour
	settings := runs.Settings{Keep: runs.KeepAll, MaxAge: century, MaxRuns: 100_000, MaxBytes: maxBytes}
	store := runs.Start(location, func() runs.Settings { return settings }, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { Must(t, store.Close()) })
	return store
}

// fill stores count runs of 26 KB, ten at a time. The first has a problem.
func fill(t *testing.T, store *runs.Store, count int) {
	for n := range count {
		var filler []string
		for range 900 {
			filler = append(filler, rand.Text())
		}
		output, err := json.Marshal(filler)
		Must(t, err)
		store.Add(runs.Run{Name: "s", Problem: n == 0, Trace: &trace.Trace{ID: fmt.Sprint(n), StartedAt: time.Now(), Output: output}})
		if n%10 == 9 {
			Eventually(t, "the run is stored", func() bool {
				_, err := store.Get(t.Context(), fmt.Sprint(n))
				return err == nil
			})
		}
	}
}

func TestTracesStayWithinMaxBytes(t *testing.T) {
	const maxBytes = 1 << 20
	OnEachDatabase(t, func(t *testing.T, setting string) {
		location := Open(t, setting, nil).Location()
		store := start(t, location, maxBytes)
		fill(t, store, 150)
		page, err := store.Search(t.Context(), runs.Filter{Limit: 500})
		Must(t, err)
		if kept := len(page.Runs); kept < 20 || kept > 40 || page.Runs[0].ID != "149" || page.Runs[kept-1].ID != "0" {
			t.Errorf("kept %d runs, from %s to %s", kept, page.Runs[kept-1].ID, page.Runs[0].ID)
		}
		Equal(t, store.Failing.Load(), false)
	})
}

func TestATraceThatCannotFitCostsNoOtherRun(t *testing.T) {
	OnEachDatabase(t, func(t *testing.T, setting string) {
		store := start(t, Open(t, setting, nil).Location(), 1<<20)
		fill(t, store, 10)
		var filler []string
		for range 90_000 {
			filler = append(filler, rand.Text())
		}
		output, err := json.Marshal(filler)
		Must(t, err)
		outputs := []json.RawMessage{[]byte("1"), []byte("2"), output, []byte("3")}
		done := make(chan bool, len(outputs))
		for n, output := range outputs {
			store.Add(runs.Run{
				Name: "s", Problem: true, Done: func(tryAgain bool) { done <- tryAgain },
				Trace: &trace.Trace{ID: fmt.Sprint("later", n), StartedAt: time.Now(), Output: output},
			})
		}
		for range outputs {
			Equal(t, <-done, false)
		}
		page, err := store.Search(t.Context(), runs.Filter{Limit: 500})
		Must(t, err)
		Equal(t, len(page.Runs), 13)
		Equal(t, store.Dropped.Problem.Load(), 1)
	})
}

func TestALowerLimitShrinksAFileOfVersion1(t *testing.T) {
	location := database.Location{Dir: t.TempDir()}
	file := filepath.Join(location.Dir, "traces.db")
	Unzip(t, "testdata/version1.db.gz", file)
	store := start(t, location, 1<<30)
	page, err := store.Search(t.Context(), runs.Filter{Var: "tier=gold", Limit: 1})
	Must(t, err)
	record, err := store.Get(t.Context(), page.Runs[0].ID)
	Must(t, err)
	Equal(t, string(record.Output)+record.Sources["route.js"], `{"tier":"gold"}return { tier: vars.tier };`+"\n")
	fill(t, store, 100)
	Must(t, store.Close())

	start(t, location, 1<<20)
	Eventually(t, "the file has shrunk", func() bool {
		info, err := os.Stat(file)
		return err == nil && info.Size() <= 1<<20
	})
}
