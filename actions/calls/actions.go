package calls

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/trace"
)

// The branches, besides the keys of Menu and those of Hours.
const (
	Done        = "Done"
	Timeout     = "Timeout"
	Error       = "Error"
	Answered    = "Answered"
	Unavailable = "Unavailable"
	Busy        = "Busy"
	NoAnswer    = "NoAnswer"
)

// CodeLineError is the code of what a line could not do.
const CodeLineError = "line_error"

// Keys are those of a phone.
const Keys = "0123456789*#"

// Actions returns the call actions. Hours reads the profiles.
func Actions(profiles map[string]*Profile) []engine.Action {
	return []engine.Action{
		play(), menu(), capture(), listen(), record(), reqAgent(), transfer(), wait(), hangup(), hours(profiles),
	}
}

// work is what an action does while it has the line.
type work func(ctx context.Context, s *session) (engine.Result, error)

// onLine completes the declaration of an action that has an Error branch.
func onLine(a engine.Action, prepare func(*engine.Input) work) engine.Action {
	a.Branches = append(a.Branches, Error)
	a.InvalidBranch = Error
	a.FaultBranch = Error
	a.Offline, a.Alone, a.NoWrites = true, true, true
	a.Prepare = func(in *engine.Input) engine.Call {
		do := prepare(in)
		return func(ctx context.Context) (result engine.Result, err error) {
			err = errors.New("no caller is on the line in this kind of run")
			if s, ok := ctx.Value(sessionKey{}).(*session); ok {
				err = s.use(func() (err error) { result, err = do(ctx, s); return err })
			}
			switch {
			case errors.Is(err, engine.ErrHungUp) || ctx.Err() != nil:
				return engine.Result{Secrets: result.Secrets}, engine.ErrHungUp
			case err != nil:
				return engine.Result{
					Branch: Error, Failure: &engine.Failure{Code: CodeLineError, Message: err.Error()},
				}, nil
			}
			return result, nil
		}
	}
	return a
}

func secondsProperty(name string, maximum, byDefault float64, doc string) engine.Property {
	return engine.Property{
		Name: name, Kinds: engine.Number, Min: 1, Max: maximum,
		Default: engine.MustJSON(fmt.Sprint(byDefault)), Doc: doc,
	}
}

func seconds(in *engine.Input, name string) time.Duration {
	return time.Duration(in.Number(name) * float64(time.Second))
}

func textOutput(name, doc string) engine.Output {
	return engine.Output{Name: name, Kinds: engine.Text, Default: engine.TextJSON(""), Doc: doc}
}

func numberOutput(name, doc string) engine.Output {
	return engine.Output{Name: name, Kinds: engine.Number, Default: engine.MustJSON("0"), Doc: doc}
}

func textField(name, text string) engine.Field {
	return engine.Field{Name: name, Value: engine.TextJSON(text)}
}

func numberField(name string, number float64) engine.Field {
	value, _ := engine.ToJSON(number) // one that JSON lacks leaves the output at its default
	return engine.Field{Name: name, Value: value}
}

func play() engine.Action {
	a := engine.Action{
		Name: "Play", Doc: "Plays a prompt.", Branches: []string{Done}, BranchOptional: true,
		Properties: withPrompt(engine.Property{
			Name: "interruptible", Kinds: engine.Boolean, Default: engine.MustJSON("false"),
			Doc: "Whether a key cuts it short. That key then answers the next prompt.",
		}),
	}
	return onLine(a, func(in *engine.Input) work {
		prompt, isInterruptible := readPrompt(in), in.Bool("interruptible")
		if prompt.IsEmpty() && !in.Rejected("file") {
			in.RejectGiven("say", errors.New("give say, file or both"), "file")
		}
		return func(ctx context.Context, s *session) (engine.Result, error) {
			if isInterruptible {
				return engine.Result{Branch: Done}, s.playUntilKey(ctx, prompt)
			}
			return engine.Result{Branch: Done}, s.play(ctx, prompt)
		}
	})
}

// alwaysDone completes the declaration of an action that also works with no line, where s is nil.
func alwaysDone(a engine.Action, prepare func(*engine.Input) func(context.Context, *session) error) engine.Action {
	a.FailureCodes = map[string]string{Done: ""}
	a.Branches, a.InvalidBranch, a.FaultBranch = []string{Done}, Done, Done
	a.Offline = true
	a.Alone = true
	a.NoWrites = true
	a.BranchOptional = true
	a.Prepare = func(in *engine.Input) engine.Call {
		do := prepare(in)
		return func(ctx context.Context) (engine.Result, error) {
			s, _ := ctx.Value(sessionKey{}).(*session)
			err := do(ctx, s)
			if errors.Is(err, engine.ErrHungUp) || ctx.Err() != nil {
				return engine.Result{}, engine.ErrHungUp
			}
			return engine.Result{Branch: Done}, err
		}
	}
	return a
}

func wait() engine.Action {
	a := engine.Action{
		Name: "Wait", Doc: "Stays silent for a while.",
		Properties: []engine.Property{{Name: "seconds", Kinds: engine.Number, Required: true, Min: 0, Max: 600}},
	}
	return alwaysDone(a, func(in *engine.Input) func(context.Context, *session) error {
		in.ReadsOnly()
		length := seconds(in, "seconds")
		return func(ctx context.Context, s *session) error {
			if s == nil {
				return engine.Sleep(ctx, length)
			}
			return s.use(func() error { return s.Line.Play(ctx, Prompt{Silence: length}) })
		}
	})
}

func hangup() engine.Action {
	a := engine.Action{Name: "Hangup", Doc: "Ends the call. The script goes on until its next call action."}
	return alwaysDone(a, func(*engine.Input) func(context.Context, *session) error {
		return func(ctx context.Context, s *session) error {
			if s == nil {
				return nil
			}
			return s.use(func() error {
				s.leave(ctx, trace.CauseScriptHangUp, Ending{HangUp: true})
				return nil
			})
		}
	})
}
