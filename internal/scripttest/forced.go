package scripttest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/suggest"
)

// Forced is a result that stands in for an action's own.
type Forced struct {
	Branch  string
	Outputs engine.JSON // an object, which may hold errorArgList
	Vars    engine.JSON
	Delay   time.Duration
}

// Give returns the result, as a Call of action would.
func (f Forced) Give(ctx context.Context, action *engine.Action) (engine.Result, error) {
	if !slices.Contains(action.Branches, f.Branch) {
		return engine.Result{}, engine.Abort(fmt.Errorf("force: %s has no branch %q%s", action.Name, f.Branch, suggest.Hint(f.Branch, action.Branches)))
	}
	result := engine.Result{Branch: f.Branch}
	code := cmp.Or(action.FailureCodes[f.Branch], map[string]string{action.InvalidBranch: engine.CodeInvalidInput, action.FaultBranch: engine.CodeInternal}[f.Branch])
	if code != "" {
		result.Failure = &engine.Failure{Code: code, Message: "the test forced this branch"}
	}
	var declared []string
	for _, output := range action.Outputs {
		declared = append(declared, output.Name)
	}
	for name, value := range f.Outputs.Members() {
		switch {
		case name == "errorArgList":
			result.Failure = failureOf(value, code)
		case slices.Contains(declared, name):
			result.Outputs = append(result.Outputs, engine.Field{Name: name, Value: value})
		default:
			return engine.Result{}, engine.Abort(fmt.Errorf("force: %s has no output %q%s", action.Name, name, suggest.Hint(name, declared)))
		}
	}
	for name, value := range f.Vars.Members() {
		result.SetVars = append(result.SetVars, engine.Field{Name: name, Value: value})
	}
	return result, engine.Sleep(ctx, f.Delay)
}

func failureOf(errorArgList engine.JSON, code string) (failure *engine.Failure) {
	for name, value := range errorArgList.Members() {
		if failure == nil {
			failure = &engine.Failure{Code: code}
		}
		switch name {
		case "code":
			failure.Code = value.Text()
		case "message":
			failure.Message = value.Text()
		case "mayHaveSucceeded":
			failure.MayHaveSucceeded = value.String() == "true"
		default:
			failure.Details = append(failure.Details, engine.Field{Name: name, Value: value})
		}
	}
	return failure
}
