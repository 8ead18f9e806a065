package engine_test

import (
	"context"
	"fmt"
	"log"

	"example.com/callscript/builtins"
	"example.com/callscript/engine"
)

// Compile a script once, and run it for each contact.
func Example() {
	e, err := engine.New(engine.Config{Builtins: builtins.Standard()})
	if err != nil {
		log.Fatal(err)
	}
	script, err := e.Compile(engine.Source{Name: "greet.js", Text: `return asjson({ caller: vars.ani, tries: 1 });`})
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := script.Run(context.Background(), engine.Contact{Vars: engine.MustJSON(`{"ani":"+12025550143"}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome.Output.Text())
	// Output: {"caller":"+12025550143","tries":"1"}
}

// An action is a declaration, a pure Prepare, and the Call that it returns.
func ExampleAction() {
	waiting := map[string]int{"sales": 3}
	queueLength := engine.Action{
		Name:          "QueueLength",
		Properties:    []engine.Property{{Name: "skill", Kinds: engine.Text, Required: true}},
		Outputs:       []engine.Output{{Name: "waiting", Kinds: engine.Number}},
		Branches:      []string{"Found", "Error"},
		InvalidBranch: "Error",
		FaultBranch:   "Error",
		Prepare: func(in *engine.Input) engine.Call {
			skill := in.Text("skill")
			return func(context.Context) (engine.Result, error) {
				count, err := engine.ToJSON(waiting[skill])
				return engine.Result{Branch: "Found", Outputs: []engine.Field{{Name: "waiting", Value: count}}}, err
			}
		},
	}
	e, err := engine.New(engine.Config{Actions: []engine.Action{queueLength}})
	if err != nil {
		log.Fatal(err)
	}
	script, err := e.Compile(engine.Source{Name: "queue.js", Text: `QueueLength({ skill: "{team}" }); QueueLength({ skil: "sales" });`})
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := script.Run(context.Background(), engine.Contact{Vars: engine.MustJSON(`{"team":"sales"}`), Trace: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range outcome.Trace.Steps {
		fmt.Println(step.Branch, string(step.Outputs))
	}
	// Output:
	// Found {"waiting":3,"errorArgList":{}}
	// Error {"errorArgList":{"code":"invalid_input","message":"QueueLength has no property \"skil\"; did you mean \"skill\"? | skill: it is required","mayHaveSucceeded":false}}
}
