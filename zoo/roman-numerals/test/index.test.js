const assert = require("node:assert");
const test = require("node:test");
const roman = require("..");

test("six", () => assert.equal(roman(6), "VI"));
