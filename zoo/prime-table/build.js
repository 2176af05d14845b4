// An inert test specimen.
const fs = require("node:fs");
const path = require("node:path");

const primes = [];
for (let n = 2; n < 100; n++) if (primes.every((prime) => n % prime)) primes.push(n);
fs.writeFileSync(path.join(__dirname, "primes.json"), JSON.stringify(primes));
console.log(`prime-table: built a table of ${primes.length} primes`);
