package engine

import (
	"reflect"
	"slices"

	"github.com/dop251/goja"

	"example.com/callscript/trace"
)

// settled returns the result of a promise that a script returned.
func (r *Runtime) settled(value goja.Value) goja.Value {
	object, ok := value.(*goja.Object)
	if !ok || object.ExportType() != promiseType {
		return value
	}
	promise, _ := object.Export().(*goja.Promise)
	switch promise.State() {
	case goja.PromiseStateRejected:
		r.failOnRejection(rejection{promise: promise})
	case goja.PromiseStatePending:
		r.fail(trace.KindException, nil, "the script returned a promise that never settles")
	case goja.PromiseStateFulfilled:
	}
	return promise.Result()
}

var promiseType = reflect.TypeFor[*goja.Promise]()

type rejection struct {
	promise *goja.Promise
	site    callSite
}

func (r *Runtime) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionReject {
		r.rejections = append(r.rejections, rejection{promise, r.callSite()})
	} else {
		r.rejections = slices.DeleteFunc(r.rejections, func(other rejection) bool { return other.promise == promise })
	}
}

func (r *Runtime) failOnRejection(rejected rejection) {
	// Throwing the reason yields the stack that an Error was made with.
	thrown := r.vm.Try(func() { panic(rejected.promise.Result()) })
	site := r.script.siteOr(thrown.Stack(), rejected.site)
	r.fail(trace.KindException, site, "a promise was rejected and nothing handled it: %s", r.describe(thrown.Value()))
}

// jobTracker keeps Runtime.jobSite. Nothing of the script lies below a promise
// job on the stack, and its handler may be a built-in or have just returned.
type jobTracker Runtime

func (t *jobTracker) Grab() any        { return (*Runtime)(t).callSite() }
func (t *jobTracker) Resumed(site any) { t.jobSite, _ = site.(callSite) }

// Exited keeps the site, for the rejection that follows a handler's exception.
func (*jobTracker) Exited() {}
