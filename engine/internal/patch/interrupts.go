package patch

import "example.com/callscript/engine/internal/ondemand"

// interruptPatches bring under the limits of a run what goja does in Go, where
// neither an interrupt nor the depth of calls can stop it.
func interruptPatches() []Patch {
	// An array that holds itself would end the process.
	flat := script(`Array.prototype.flat = function flat(depth = 1) {
		const all = [];
		const add = (list, left) => {
			for (let i = 0; i < list.length; i++) {
				if (left >= 1 && Array.isArray(list[i])) add(list[i], left - 1);
				else if (i in list) all.push(list[i]);
			}
		};
		add(Object(this), depth);
		return all;
	}`, "flat")
	return []Patch{
		flat,
		// Each level of yield* counts toward the depth of calls.
		script(`{
			const { prototype } = Object.getPrototypeOf(function* () {}), { next } = prototype;
			prototype.next = function (value) { return next.call(this, value); };
		}`, ondemand.YieldDelegation),
		// Spreading the matches of a long text must feel an interrupt between them.
		script(`{
			const prototype = Object.getPrototypeOf(/(?:)/g[Symbol.matchAll]("")), { next } = prototype;
			prototype.next = function () { return next.call(this); };
		}`, "matchAll"),
	}
}
