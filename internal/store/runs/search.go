package runs

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/callscript/internal/flow"
	"example.com/callscript/internal/store/database"
	"example.com/callscript/internal/store/person"
	"example.com/callscript/trace"
)

// Filter picks runs. Its zero fields pick all.
type Filter struct {
	Script string
	// Step, Branch, Cause and Next pick the runs with a move that has them all; see flow.Edge.
	Step, Branch, Cause, Next string
	// Var is "name=value", or a value under any name, or a run's id.
	Var string
	// Upstream is an endpoint or host at which an action failed.
	Upstream     string
	Problems     bool
	Since, Until time.Time
	Before       int64 // the Next of the page before
	Limit        int
}

func (f Filter) seqs() (from, before int64) {
	before = cmp.Or(f.Before, math.MaxInt64)
	if !f.Until.IsZero() {
		before = min(before, seqAt(f.Until))
	}
	return seqAt(f.Since), before
}

func (f Filter) picks(script string, edge flow.Edge) bool {
	return cmp.Or(f.Script, script) == script && cmp.Or(f.Step, edge.From) == edge.From &&
		cmp.Or(f.Next, edge.To) == edge.To && cmp.Or(f.Cause, edge.Cause) == edge.Cause &&
		strings.EqualFold(cmp.Or(f.Branch, edge.Branch), edge.Branch)
}

// terms returns lists of terms. A run must have one of each list.
func (f Filter) terms() (lists [][]uint64) {
	if query := person.Parse(f.Var); f.Var != "" {
		lists = append(lists, appendValueTerms([]uint64{idTerm(strings.ToLower(f.Var))}, query.Value, query.Name))
	}
	if f.Upstream != "" {
		lists = append(lists, []uint64{upstreamTerm(f.Upstream, f.Cause)})
	}
	return lists
}

func hasOneOfEach(lists [][]uint64, hasTerm func(uint64) bool) bool {
	return !slices.ContainsFunc(lists, func(list []uint64) bool { return !slices.ContainsFunc(list, hasTerm) })
}

// Page is runs, newest first.
type Page struct {
	Runs []Summary `json:"runs"`
	Next int64     `json:"next,omitempty,string"` // 0 on the last page
}

// found is a run that a search has picked.
type found struct {
	*entry
	problem bool
	trace   []byte
}

// Search reads only the blocks that may have a run of the page.
func (s *Store) Search(ctx context.Context, f Filter) (*Page, error) {
	best, err := s.find(ctx, f, f.Limit+1)
	page := &Page{Runs: []Summary{}}
	if len(best) > f.Limit {
		best, page.Next = best[:f.Limit], best[f.Limit-1].Seq
	}
	for _, run := range best {
		var t trace.Trace
		err = errors.Join(err, json.Unmarshal(run.trace, &t))
		page.Runs = append(page.Runs, summarise(run.entry, run.problem, &t))
	}
	return page, err
}

// find returns the newest count runs that f picks.
func (s *Store) find(ctx context.Context, f Filter, count int) (best []found, err error) {
	db, c, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	from, before := f.seqs()
	terms, isPicked := f.terms(), make([]bool, len(c.edges))
	for i, edge := range c.edges {
		isPicked[i] = f.picks(edge.script, edge.Edge)
	}
	for _, l := range c.listings {
		if l.last < from || len(best) == count && l.last < best[count-1].Seq {
			break
		}
		if l.first >= before || f.Problems && !l.problem ||
			!hasOneOfEach(terms, func(term uint64) bool { return has(l.terms, uint32(term)) }) ||
			!slices.ContainsFunc(l.tallies, func(t tally) bool { return isPicked[t.edge] }) {
			continue
		}
		b, err := s.read(ctx, db, l)
		if err != nil {
			return nil, err
		}
		for e, text := range b.all() {
			if e.Seq >= from && e.Seq < before &&
				hasOneOfEach(terms, func(term uint64) bool { return has(e.Terms, term) || term == idTerm(e.ID) }) &&
				slices.ContainsFunc(e.Path, func(m flow.Move) bool { return f.picks(e.Script, m.Edge) }) &&
				(f.Var == "" || strings.EqualFold(f.Var, e.ID) || isOf(person.Parse(f.Var), text)) {
				best = append(best, found{e, b.problem, slices.Clone(text)})
			}
		}
		slices.SortFunc(best, func(a, b found) int { return cmp.Compare(b.Seq, a.Seq) })
		best = slices.CompactFunc(best, func(a, b found) bool { return a.ID == b.ID }) // two replicas may have stored one
		best = best[:min(len(best), count)]
	}
	return best, nil
}

// ErrNotFound says that a run was never stored, or has been dropped.
var ErrNotFound = errors.New("there is no such run among those stored")

func (s *Store) lookUp(ctx context.Context, db *database.DB, c *catalog, id string) ([]byte, error) {
	term := uint32(idTerm(id))
	for _, l := range c.listings {
		if !has(l.terms, term) {
			continue
		}
		b, err := s.read(ctx, db, l)
		if err != nil {
			return nil, err
		}
		for e, text := range b.all() {
			if e.ID == id {
				return text, nil
			}
		}
	}
	return nil, ErrNotFound
}

// IsKept reports whether a run can be found among those stored.
func (s *Store) IsKept(ctx context.Context, id string) bool {
	db, c, err := s.current(ctx)
	if err == nil {
		_, err = s.lookUp(ctx, db, c, id)
	}
	return err == nil
}

// Get returns a run's trace. Its Sources are shared, and not to be changed.
func (s *Store) Get(ctx context.Context, id string) (*trace.Trace, error) {
	db, c, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	text, err := s.lookUp(ctx, db, c, id)
	if err != nil {
		return nil, err
	}
	t := &trace.Trace{}
	if err := json.Unmarshal(text, t); err != nil {
		return nil, err
	}
	t.Sources, err = s.sourcesOf(ctx, db, db.Unit, t.ScriptHash)
	return t, err
}

type version struct {
	hash  string
	files map[string]string
}

// sourcesOf returns nil for a version that is not stored.
func (s *Store) sourcesOf(ctx context.Context, from database.Querier, unit, hash string) (map[string]string, error) {
	if last := s.lastVersion.Load(); last != nil && last.hash == hash {
		return last.files, nil
	}
	v, text := &version{hash: hash}, []byte(nil)
	err := from.QueryRowContext(ctx, `SELECT files FROM callscript_source WHERE unit = $1 AND hash = $2`, unit, hash).
		Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err = errors.Join(err, json.Unmarshal(text, &v.files)); err == nil {
		s.lastVersion.Store(v)
	}
	return v.files, err
}
