exports.hello = (name) => Echo({ text: `Hello, ${name}` }).text;
exports.tiers = require("../tiers.json");
exports.template = "Good day, {name}";
