// Large members are built on first read, which no script may be able to tell.
const body = () => Echo({ data: { first: 1, large: { list: Array(100).fill("item") }, last: 2 } }).data;
same(Object.keys(body()), ["first", "large", "last"]);
same({ ...body() }.large.list.length, 100);
const changed = body();
changed.large.list.push("more");
same([changed.large.list.length, changed.large === changed.large], [101, true]);
const replaced = body();
replaced.large = 5;
same(replaced, { first: 1, large: 5, last: 2 });
const deleted = body();
delete deleted.large;
same(deleted, { first: 1, last: 2 });
const parent = body();
Object.create(parent).large = 5;
same(parent.large.list.length, 100);
const cold = Object["fre" + "eze"](body());
same([cold.large === cold.large, (() => { try { cold.large = 1; } catch (e) { return e.name; } })()], [true, "TypeError"]);
---
const data = Echo({ data: { large: Array(100).fill("item") } }).data;
same(Object.keys(Object.getOwnPropertyDescriptor(data, "large")), ["value", "writable", "enumerable", "configurable"]);
Object.seal(data).large = 1;
Object.freeze(data).large = 2; // ### TypeError
---
const odd = fromjson(`{"__proto__":{"admin":true}}`);
same([odd.admin, Object.keys(odd), odd instanceof Object], [undefined, ["__proto__"], true]);
---
same([typeof vars.big, `${vars.big}`, JSON.stringify([vars.big]), vars.zip], ["bigint", "12345678901234567890", "[12345678901234567890]", "0042"]);
same(JSON.stringify([vars.big], (key, value) => (typeof value === "bigint" ? String(value) : value)), `["12345678901234567890"]`);
same(JSON.stringify([vars.big], (key, value) => value), "[12345678901234567890]");
---
vars.big + 1; // ### use String\(x\) as an id
