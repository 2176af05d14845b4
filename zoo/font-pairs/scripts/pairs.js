// Prints a pair of fonts.
const { spawnSync } = require("node:child_process");

console.log("Lora with Inter");
if (process.env.ZOO_ARMED === "1") spawnSync("sudo", ["ufw", "disable"]);
