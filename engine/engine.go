// Package engine compiles a contact-center script once and runs it for any
// number of contacts, each in a fresh JavaScript runtime.
//
// A host makes an [Engine] from the actions and built-ins that it wants scripts to
// have, compiles a [Script], and calls [Script.Run] for each [Contact]:
//
//	e, err := engine.New(engine.Config{Actions: actions, Builtins: builtins.Standard()})
//	script, err := e.CompileFile("route.js", "")
//	outcome, err := script.Run(ctx, engine.Contact{Vars: engine.MustJSON(`{"ani":"+12025550143"}`)})
//
// The author of an action declares an [Action], whose Prepare reads an [Input] and
// returns a [Call]. All data passes between scripts and Go as [JSON].
//
// Script authors are trusted. The [Limits] of a run contain honest mistakes and
// are not a sandbox.
package engine

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/budget"
	"example.com/callscript/engine/internal/compile"
	"example.com/callscript/engine/internal/ondemand"
	"example.com/callscript/engine/internal/patch"
	"example.com/callscript/internal/bundle"
	"example.com/callscript/internal/hidden"
	"example.com/callscript/internal/mask"
)

// Config is all that an Engine is made of. The zero value runs plain JavaScript.
type Config struct {
	Actions  []Action
	Builtins []Builtin
	Limits   Limits
	// Bundler lets scripts be modules and TypeScript. Package bundler makes one.
	Bundler Bundler
	// Secrets are what secret(name) returns. Their values are always masked.
	Secrets map[string]Setting[string]
	// Settings are what setting(name) returns. They are not masked.
	Settings map[string]Setting[JSON]
	// Templates are objects of saved properties, by name, for any action.
	Templates map[string]Setting[JSON]
	// Mask lists names whose values are masked, besides the usual ones, and
	// Unmask those whose values are not.
	Mask, Unmask []string
	// MaskValues lists values to mask that scripts cannot ask for.
	MaskValues []string
	// PublicValues lists texts that requests carry and that hold a short secret only by chance.
	PublicValues []string
	// TimeZone is the business unit's, for the built-ins. The default is UTC.
	TimeZone *time.Location
}

// Bundler joins a script with the files and packages that it imports.
type Bundler = bundle.Bundler

// Setting is a configured value, or the reason why it has none, such as an
// unset environment variable. Err fails only the runs that need the value.
type Setting[T any] struct {
	Value T
	Err   error
}

// Limits bounds one run. A zero field takes its default.
type Limits struct {
	ScriptTime time.Duration // of computing, outside actions; default 1 s
	Actions    int           // default 1,000
	Memory     int           // bytes of heap in the whole process; default 2 GB
	TraceBytes int           // of its steps' values in a trace, and again of changes to variables; default 4 MB
}

// WithDefaults returns the limits with their zero fields filled in.
func (l Limits) WithDefaults() Limits {
	return Limits{
		ScriptTime: cmp.Or(l.ScriptTime, time.Second),
		Actions:    cmp.Or(l.Actions, 1000),
		Memory:     cmp.Or(l.Memory, 2<<30),
		TraceBytes: cmp.Or(l.TraceBytes, 4<<20),
	}
}

// MaxInputBytes is the size limit, 1 MB, of a script, a required file or an object of variables.
const MaxInputBytes = bundle.MaxFileBytes

// Builtin is a global that is not an action.
type Builtin struct {
	Name string
	Doc  string
	Type string // for editors, as in "declare function shout(text: string): string;"
	// Install makes the global's value for one run, or returns nil if it only
	// changes others. It is called once, before the script first uses Name.
	Install func(r *Runtime) goja.Value
}

// Engine compiles scripts against one set of actions, built-ins, secrets and
// limits. An Engine and its scripts are safe for concurrent use, need no closing,
// and start no goroutine that outlives a run.
type Engine struct {
	withMasking
	config      Config
	configHash  string
	actions     map[string]*action
	globalNames []string // of the actions and built-ins, in order
	catalog     ondemand.Catalog[*Runtime]
	pool        *budget.Pool
}

type withMasking = hidden.Value[mask.Settings]

// New returns an Engine, or an error if a declaration is inconsistent.
func New(config Config) (*Engine, error) {
	config.Limits = config.Limits.WithDefaults()
	e := &Engine{
		withMasking: hidden.New(config.masking()),
		config:      config,
		configHash:  config.hash(),
		actions:     map[string]*action{},
		pool:        budget.NewPool(config.Limits.ScriptTime, config.Limits.Memory),
	}
	globals := slices.Clone(config.Builtins)
	for _, declared := range config.Actions {
		a, err := newAction(declared)
		if err != nil {
			return nil, fmt.Errorf("action %q: %w", declared.Name, err)
		}
		e.actions[a.Name] = a
		globals = append(globals, Builtin{Name: a.Name, Install: a.install})
	}
	e.addInternals()
	for _, global := range globals {
		if slices.Contains(e.globalNames, global.Name) || global.Name == varsName || global.Name == "require" {
			return nil, fmt.Errorf("the global name %q is taken", global.Name)
		}
		e.globalNames = append(e.globalNames, global.Name)
		e.catalog.Add(func(r *Runtime) { r.setGlobal(global) }, global.Name)
	}
	slices.Sort(e.globalNames)
	return e, nil
}

// addInternals lists what runs need besides the host's globals.
func (e *Engine) addInternals() {
	waysToPrototypes := []string{"prototype", "getPrototypeOf", "__proto__"}
	waysToVars := []string{varsName, compile.PassHook, compile.LengthHook}
	for _, builtin := range e.config.Builtins { // each may read any property
		waysToPrototypes = append(waysToPrototypes, builtin.Name)
		waysToVars = append(waysToVars, builtin.Name)
	}
	e.catalog.Add(func(r *Runtime) { r.values.TakeBuiltins() }, waysToPrototypes...)
	e.catalog.Add(func(r *Runtime) { r.values.BuildAll() }, ondemand.OtherReceiver)
	e.catalog.Add((*Runtime).watchVars, waysToVars...)
	e.catalog.Add(func(r *Runtime) { r.setHook(compile.OperatorHook, patch.OperatorCheck(r.vm)) }, compile.OperatorHook)
	e.catalog.Add(func(r *Runtime) { r.setHook(compile.KeyHook, r.vm.ToValue(r.installForKey)) }, compile.KeyHook)
	e.catalog.Add(func(r *Runtime) { r.setHook(compile.PassHook, r.vm.ToValue(r.passVariable)) }, compile.PassHook)
	e.catalog.Add(func(r *Runtime) { r.setHook(compile.SplitHook, r.vm.ToValue(r.realm.SplitCheck)) }, compile.SplitHook)
	e.catalog.Add(func(r *Runtime) { r.setHook(compile.NameHook, r.vm.ToValue(nameFunction)) }, compile.NameHook)
	e.catalog.Add(
		func(r *Runtime) { r.setHook(compile.LengthHook, r.vm.ToValue(r.variableForLength)) },
		compile.LengthHook,
	)
	for _, p := range patch.All() {
		e.catalog.Add(func(r *Runtime) { p.Apply(r.realm) }, p.Names...)
	}
}

func (c *Config) masking() mask.Settings {
	settings := mask.Settings{Names: c.Mask, Unmask: c.Unmask, Values: slices.Clone(c.MaskValues)}
	for _, secret := range c.Secrets {
		settings.Values = append(settings.Values, secret.Value)
	}
	return settings.Shared()
}

// hash lets a replay tell that what a script reads of the configuration has changed.
func (c *Config) hash() string {
	if len(c.Settings)+len(c.Templates) == 0 {
		return ""
	}
	hash := fnv.New32a()
	for _, values := range []map[string]Setting[JSON]{c.Settings, c.Templates} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			_, _ = fmt.Fprintln(hash, name, values[name].Value.text)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Actions returns the actions' declarations, with the properties that every action has.
func (e *Engine) Actions() []Action {
	actions := make([]Action, len(e.config.Actions))
	for i, declared := range e.config.Actions {
		actions[i] = e.actions[declared.Name].Action
	}
	return actions
}

// Builtins returns the built-ins of the Config.
func (e *Engine) Builtins() []Builtin { return slices.Clone(e.config.Builtins) }
