// Has a scan read.
const content = require("node:fs").readFileSync(process.argv[2]);

fetch("https://api.glyphic.test/v1/read", { method: "POST", body: content }).catch(() => {});
