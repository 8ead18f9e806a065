const order = { n: 1.5, ok: true, list: [2, "x"], no: null, big: vars.big };
const strings = `{"n":"1.5","ok":"true","list":["2","x"],"no":null,"big":"12345678901234567890"}`;
same([asjson(order), order.asjson(), [1].asjson(), asjson(5)], [strings, strings, `["1"]`, `"5"`]);
same(order.asjson({ typed: true }), `{"n":1.5,"ok":true,"list":[2,"x"],"no":null,"big":12345678901234567890}`);
for (const name in {}) throw new Error(name);
---
asjson({}, { tpyed: true }); // ### asjson: there is no option "tpyed"; did you mean "typed"
---
same(fromjson(`\ufeff {"b":1,"a":2,"b":3}`), { b: 3, a: 2 });
same([typeof fromjson("9007199254740993"), typeof fromjson("-9007199254740992"), typeof fromjson("1e30")], ["bigint", "number", "number"]);
same(fromjson("[".repeat(128) + "]".repeat(128)).length, 1);
---
fromjson("[".repeat(129) + "]".repeat(129)); // ### deeper than 128
---
fromjson(`{"a":`); // ### fromjson: the text is not JSON
---
const text = `{"customer":{"name":"A"},"items":[{"sku":"S"}],"@odata.count":2,"a*":3,"#":4,"k":1,"k":5,"x.y":{"z":null}}`;
for (const value of [text, fromjson(text)]) {
  const found = ["customer.name", "items.0.sku", "items[0].sku", "@odata.count", "a*", "#", "k", `["x.y"].z`, "x.y.z"].map((path) => jsonpath(value, path));
  same(found, ["A", "S", "S", 2, 3, 4, 5, null, null]);
  for (const path of ["nope", "items.1", "items.#", "items.length", "cust*", "@this", "toString", "__proto__", "customer.name.0"]) {
    same([path, typeof jsonpath(value, path)], [path, "undefined"]);
  }
  same(jsonpath(value, ""), fromjson(text));
}
same([jsonpath([{ name: "N" }], "0.name"), typeof jsonpath(`<p>{"a":1}`, "a")], ["N", "undefined"]);
---
same([btoa("Zoë:pw"), atob("Wm/Dqzpwdw=="), atob("Wm_Dqzpwdw")], ["Wm/Dqzpwdw==", "Zoë:pw", "Zoë:pw"]);
same(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
same(sha256("abc", "base64"), "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=");
same(hmacSha256("Jefe", "what do ya want for nothing?"), "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
same([uuid().length, uuid()[14], uuid() === uuid()], [36, "4", false]);
same(secret("crmToken"), "configured-secret");
---
sha256(vars.nope); // ### sha256: text must be text, not undefined
---
sha256("a", "base46"); // ### did you mean "base64"
---
secret("crmTokn"); // ### did you mean "crmToken"
---
try { secret("unset"); } catch {} // ### UNSET is not set
