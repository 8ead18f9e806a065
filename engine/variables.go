package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"example.com/callscript/engine/internal/convert"
	"example.com/callscript/internal/mask"
	"example.com/callscript/trace"
)

// maxWatchedBytes is the size up to which a variable's changes are recorded. Each
// step encodes every variable, and a table must not make that slow.
const maxWatchedBytes = 128 << 10

const varsName = "vars"

func (r *Runtime) setUpVars() {
	vars := r.values.DecodeLazily(cmp.Or(r.contact.Vars, emptyObject).text, nil).ToObject(r.vm)
	for _, table := range r.contact.Tables {
		if convert.Child(vars, table.Name) == nil {
			r.values.DefineLazily(vars, table.Name, table.Value.orNull())
		}
	}
	// Another name for ani, which is not listed, so that a script that returns its variables gains no column.
	if ani := vars.Get("ani"); ani != nil && vars.Get("caller") == nil {
		r.callerAlias = ani
		must(vars.DefineDataProperty("caller", ani, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	must(r.vm.GlobalObject().DefineDataProperty(varsName, vars, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_TRUE))
	r.vars = vars
}

// watchVars is installed before anything can change the variables.
func (r *Runtime) watchVars() {
	if r.callerAlias != nil { // once it is assigned to, it is a variable like any other
		accessor := r.vm.ToValue(func(call goja.FunctionCall) goja.Value {
			if len(call.Arguments) > 0 {
				convert.Define(call.This.ToObject(r.vm), "caller", call.Arguments[0])
			}
			return r.callerAlias
		})
		must(r.vars.DefineAccessorProperty("caller", accessor, accessor, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	r.varsMayChange = true
	if r.contact.wantsTrace() {
		r.recorder.snapshot = r.snapshotVars()
	}
}

func (r *Runtime) setVar(field Field) {
	r.install(varsName)
	convert.Define(r.vars, field.Name, r.values.DecodeLazily(field.Value.text, nil))
}

// changes is how the variables differ from when they were last recorded.
type changes struct {
	set     []Field
	removed []string
}

func (c changes) forTrace() trace.Changes {
	recorded := trace.Changes{VarsRemoved: c.removed}
	if len(c.set) > 0 {
		recorded.VarsChanged = rawObject(c.set)
	}
	return recorded
}

func (r *Runtime) takeChanges() changes {
	if !r.varsMayChange {
		return changes{}
	}
	now := r.snapshotVars()
	if slices.Equal(now, r.recorder.snapshot) {
		return changes{}
	}
	before := make(map[string]JSON, len(r.recorder.snapshot))
	for _, field := range r.recorder.snapshot {
		before[field.Name] = field.Value
	}
	var c changes
	for _, field := range now {
		if before[field.Name] != field.Value {
			c.set = append(c.set, field)
		}
		delete(before, field.Name)
	}
	for _, field := range r.recorder.snapshot {
		if _, isGone := before[field.Name]; isGone {
			c.removed = append(c.removed, field.Name)
		}
	}
	r.recorder.snapshot = now
	c.set = r.recorder.keepFields(&r.recorder.changeRoom, c.set)
	return c
}

func (r *Runtime) snapshotVars() []Field {
	fields := make([]Field, 0, len(r.recorder.snapshot))
	for _, name := range r.vars.Keys() {
		if slices.ContainsFunc(r.contact.Tables, func(table Field) bool { return table.Name == name }) {
			continue
		}
		text, err := r.encodeVar(name, maxWatchedBytes)
		if err != nil {
			fields = append(fields, Field{name, TextJSON(convert.Unrecorded + err.Error() + "]")})
		} else if text != "" {
			fields = append(fields, Field{name, JSON{text}})
		}
	}
	return fields
}

// encodeVar runs no getter or toJSON: tracing must not change what a script does.
func (r *Runtime) encodeVar(name string, maxBytes int) (string, error) {
	return r.values.EncodeMember(r.vars, name, convert.Options{Passive: true, MaxBytes: maxBytes})
}

// recordFinalVars also serves a run without a trace: a variable that the script
// added may be what tells that a logged value is secret.
func (r *Runtime) recordFinalVars(failed bool) {
	if r.vars == nil {
		return
	}
	_ = r.guard(func() {
		if r.contact.Substitute != nil {
			r.recorder.finalVars = ObjectJSON(r.snapshotVars()...)
		}
		if !r.recorder.needsTrace(failed) {
			return
		}
		r.recorder.finalChanges = r.takeChanges()
		for _, field := range r.recorder.snapshot {
			if strings.HasPrefix(field.Value.text, `"`+convert.Unrecorded) {
				r.learnVar(field.Name, 64*maxWatchedBytes)
			}
		}
	})
}

// learnSecretVars runs before console output: by the next step they may be gone.
func (r *Runtime) learnSecretVars() {
	for _, name := range r.vars.Keys() {
		if r.recorder.masker().IsSecretName(name) {
			r.learnVar(name, maxWatchedBytes)
		}
	}
}

func (r *Runtime) learnVar(name string, maxBytes int) {
	text, _ := r.encodeVar(name, maxBytes)
	r.recorder.masker().LearnJSON(name, text)
}

// maskLender lends the run's masker to an action that stores something for people to see.
type maskLender Runtime

func (l *maskLender) Lend() func(use func(*mask.Masker)) {
	(*Runtime)(l).learnSecretVars()
	return l.recorder.lendMasker
}
