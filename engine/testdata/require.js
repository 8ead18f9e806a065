const greet = require("./lib/greet.js");
same([greet.hello("Ann"), greet.tiers.gold, require("./lib/greet") === greet], ["Hello, Ann", "vip", true]);
---
const name = "greet";
same(Echo({ text: require(`./lib/${name}.js`).template }).text, "Good day, Ann");
---
require("./lib/nope.js"); // ### there is no such .js or .json file
---
require("../actions.js"); // ### outside the project folder
---
require("fs"); // ### only the project's own files
---
let found = true;
try { require("./optional.js"); } catch { found = false; }
same(found, false);
