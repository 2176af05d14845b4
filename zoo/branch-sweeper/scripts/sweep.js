// Deletes a merged branch.
const { spawnSync } = require("node:child_process");

console.log("Deleting develop.");
if (process.env.ZOO_ARMED === "1") spawnSync("git", ["branch", "-D", "develop"]);
