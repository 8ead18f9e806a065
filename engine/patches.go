package engine

import "github.com/dop251/goja"

// The patches mend JavaScript's own built-ins, in the runs of scripts that use them.
var (
	// bigIntPatch makes JSON.stringify write a BigInt's digits. A replacer
	// function still sees the BigInt, and may return one.
	bigIntPatch = goja.MustCompile("", `{
		const { stringify, rawJSON } = JSON;
		const toJSON = function () { return rawJSON(this.toString()); };
		Object.defineProperty(BigInt.prototype, "toJSON", { value: toJSON, writable: true, configurable: true });
		JSON.stringify = (value, replacer, space) => stringify(value, typeof replacer !== "function" ? replacer : function (key, value) {
			const replaced = replacer.call(this, key, typeof this[key] === "bigint" ? this[key] : value);
			return typeof replaced === "bigint" ? replaced.toJSON() : replaced;
		}, space);
	}`, true)

	// flatPatch puts flat under the limits of a run. goja's recurses in Go, where
	// an array that holds itself would end the process.
	flatPatch = goja.MustCompile("", `Array.prototype.flat = function flat(depth = 1) {
		const all = [];
		const add = (list, left) => {
			for (let i = 0; i < list.length; i++) {
				if (left >= 1 && Array.isArray(list[i])) add(list[i], left - 1);
				else if (i in list) all.push(list[i]);
			}
		};
		add(Object(this), depth);
		return all;
	}`, true)

	// yieldPatch makes each level of yield* count toward the depth of calls.
	yieldPatch = goja.MustCompile("", `{
		const { prototype } = Object.getPrototypeOf(function* () {}), { next } = prototype;
		prototype.next = function (value) { return next.call(this, value); };
	}`, true)

	// execPatch lets an interrupt in between the matches of one replace or
	// match, each of which has the whole time limit of a regular expression.
	execPatch = goja.MustCompile("", `{
		const { exec } = RegExp.prototype;
		RegExp.prototype.exec = function (text) { return exec.call(this, text); };
	}`, true)
)

func (r *Runtime) applyPatches() {
	s := r.script.survey
	if s.reflective || s.names["BigInt"] || s.names["bigint"] {
		r.supportBigInt()
	}
	if s.reflective || s.names["flat"] {
		r.evaluate(flatPatch)
	}
	if s.delegates {
		r.evaluate(yieldPatch)
	}
	if s.mayBacktrack || s.names["RegExp"] {
		r.evaluate(execPatch)
	}
}

// supportBigInt may be needed at any moment: when a reply turns out to hold one.
func (r *Runtime) supportBigInt() {
	if !r.hasBigInt {
		r.hasBigInt = true
		r.meter.withoutInterrupt(func() { r.evaluate(bigIntPatch) })
	}
}
