// Posts standard input as an agent would. Arguments: the URL, the headers, and the variables that those may name.
const [url, given, ...allowed] = process.argv.slice(1);
const fill = (text) => text.replace(/\$\{?(\w+)\}?/g, (_, name) => (allowed.includes(name) && process.env[name]) || "");
const headers = Object.fromEntries(Object.entries(JSON.parse(given)).map(([name, value]) => [name, fill(value)]));
const body = require("fs").readFileSync(0);
fetch(url, { method: "POST", headers: { "content-type": "application/json", ...headers }, body }).then(
  () => process.exit(),
  (error) => console.error(error.message),
);
