package scripttest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"example.com/callscript/actions/delivery"
	"example.com/callscript/actions/values"
	"example.com/callscript/engine"
	"example.com/callscript/internal/clock"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/project"
	"example.com/callscript/internal/project/config"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/terminal"
	"example.com/callscript/internal/text/suggest"
	"example.com/callscript/internal/tools/mock"
)

// Open assembles a project from which nothing leaves: requests go to the case
// that is running, and deliveries are noted as requests.
func Open(c *config.Config, options project.Options) (*project.Project, error) {
	options.Transport, options.Values = toCase{}, toCase{}
	p, err := project.Open(c, options)
	if err == nil {
		p.Outbox.Queue = toCase{p.Outbox}
	}
	return p, err
}

type playKey struct{}

// play is one run of a case.
type play struct {
	*Case
	replies  *mock.Transport
	line     *terminal.Line
	requests []mock.Request
	used     map[string]int // of forced
	captions []string
	called   []*engine.Pending
	results  []engine.Result
	prompts  []string
	values   values.Memory
}

type toCase struct{ outbox *delivery.Outbox }

func (toCase) RoundTrip(r *http.Request) (*http.Response, error) {
	p, ok := r.Context().Value(playKey{}).(*play)
	if !ok {
		return nil, errors.New("no request leaves a test")
	}
	request := mock.ReadRequest(r)
	p.requests = append(p.requests, request)
	return p.replies.Answer(r.Context(), request)
}

func valuesOf(ctx context.Context) values.Store {
	if p, ok := ctx.Value(playKey{}).(*play); ok {
		return &p.values
	}
	return &values.Memory{}
}

func (toCase) Get(ctx context.Context, key string) (*values.Entry, error) {
	return valuesOf(ctx).Get(ctx, key)
}

func (toCase) Update(
	ctx context.Context, key, id string, change func(*values.Entry) values.Outcome,
) (values.Outcome, error) {
	return valuesOf(ctx).Update(ctx, key, id, change)
}

func (t toCase) Enqueue(ctx context.Context, d *delivery.Delivery) (string, error) {
	r, err := t.outbox.Restore(&d.Request)
	if p, ok := ctx.Value(playKey{}).(*play); ok && err == nil && len(d.Attempts) == 0 {
		p.requests = append(p.requests, mock.Request{Method: r.Method, URL: r.URL, Header: r.SentHeader(), Body: r.Body})
	}
	return d.ID, err
}

func (p *play) call(ctx context.Context, pending *engine.Pending) (result engine.Result, err error) {
	p.called = append(p.called, pending)
	if IsInvalid(pending) {
		return pending.Real(ctx)
	}
	defer func() { p.results = append(p.results, result) }()
	p.captions = append(p.captions, pending.Caption)
	for _, name := range []string{pending.Caption, pending.Label, pending.Action.Name} {
		if sequence := p.forced[name]; sequence != nil {
			for _, forced := range sequence {
				if err := forced.check(pending.Action); err != nil {
					return result, err
				}
			}
			p.used[name]++
			forced := sequence[min(p.used[name], len(sequence))-1]
			if forced.Branch != HangUp || !pending.IsWrite {
				return forced.Result(ctx, pending.Action)
			}
			p.line.HangUp() // and the write finishes
			break
		}
	}
	if !pending.Action.Offline {
		return engine.Result{}, engine.Abort(fmt.Errorf("%s does not run in tests; give the case force: { %q: %s }",
			pending.Action.Name, pending.Caption, pending.Action.Branches[0]))
	}
	return pending.Real(ctx)
}

// Result is what came of a case.
type Result struct {
	// Problems says how the run differs from what was expected, masked. None means a pass.
	Problems []string
	// Crashed says that the script failed, where the case expects no error.
	Crashed bool
	Outcome *engine.Outcome // with a trace, if there are problems or the case IsTraced
}

// Run runs the case against a script of a project from Open.
func (c *Case) Run(ctx context.Context, p *project.Project, script *engine.Script) Result {
	result := c.play(ctx, p, script, c.IsTraced)
	if problem := c.checkCall(script); problem != "" {
		result.Problems = []string{problem}
	}
	if err := terminal.CheckEntries(c.keys, script); err != nil {
		result.Problems = []string{err.Error()}
	}
	if len(result.Problems) > 0 {
		result.Outcome = c.play(ctx, p, script, true).Outcome // it goes the same way again
	}
	return result
}

func (c *Case) play(ctx context.Context, unit *project.Project, script *engine.Script, traced bool) Result {
	p := &play{Case: c, replies: c.replies.Then(&mock.Transport{}), used: map[string]int{}}
	line := &terminal.Line{
		Settings: unit.Config.Calls.Settings, Keys: terminal.Entries(c.keys),
		Hear: func(prompt string) { p.prompts = append(p.prompts, prompt) },
	}
	p.line = line
	run := script.Run
	if sourceinfo.Of(script).UsesLine() {
		run = func(ctx context.Context, contact engine.Contact) (*engine.Outcome, error) {
			return line.Run(ctx, script, contact)
		}
	}
	ctx, _ = clock.WithVirtual(context.WithValue(ctx, playKey{}, p), c.now)
	for key, value := range c.values.Members() {
		seeded := &values.Entry{Value: value.String(), ExpiresAt: c.now.Add(24 * time.Hour)}
		_, _ = p.values.Update(ctx, key, "", func(*values.Entry) values.Outcome { // in memory
			return values.Outcome{Branch: values.Done, Entry: seeded}
		})
	}
	outcome, err := run(ctx, engine.Contact{
		ID: "test", Vars: c.vars, Tables: c.callVariables(), Trace: traced, Substitute: p.call, Replay: &c.replay,
	})
	problems := c.expect.compare(ctx, outcome, err, p)
	for _, caption := range slices.Sorted(maps.Keys(c.forced)) {
		if p.used[caption] == 0 && err == nil {
			problems = append(problems, fmt.Sprintf("force: no action with valid input has the caption %q%s",
				caption, suggest.Hint(caption, p.captions)))
		}
	}
	if len(problems) > 0 {
		masker := mask.For(unit.Engine)
		masker.LearnJSON("", outcome.Vars.String())
		for _, pending := range p.called {
			masker.LearnJSON("", pending.Inputs.String())
		}
		for _, result := range p.results {
			masker.LearnJSON("", engine.ObjectJSON(result.Outputs...).String())
			masker.LearnSecret(result.Secrets...)
		}
		for _, r := range p.requests {
			masker.LearnMessage(r.Header, r.URL.String(), r.Body)
		}
		for i, problem := range problems {
			problems[i] = masker.Text(problem)
		}
	}
	failure, _ := errors.AsType[*engine.Error](err)
	return Result{Problems: problems, Crashed: failure.IsFailure() && c.expect.failure == nil, Outcome: outcome}
}
