// Runs a workflow of Claude Code's, and prints what it asks of agents. Argument: its file.
const prompts = new Set();

function example(schema = { type: "string" }) {
  if (schema.enum) return schema.enum[0];
  if (schema.properties) return Object.fromEntries(Object.entries(schema.properties).map(([name, one]) => [name, example(one)]));
  if (schema.type === "array") return [example(schema.items)];
  return { boolean: true, number: 1, integer: 1, object: {} }[schema.type] ?? "notes";
}

let calls = 0;
async function agent(prompt, options) {
  // It may loop until an agent finds nothing more.
  if (++calls > 500) process.exit();
  if (!prompts.has(prompt)) console.log(`${prompt}\n`);
  prompts.add(prompt);
  return example(options?.schema);
}

const through = (stages) => (item, at) => stages.reduce(async (last, stage) => stage(await last, item, at), item);
const given = {
  agent,
  pipeline: (list, ...stages) => Promise.all(list.map(through(stages))),
  parallel: (list) => Promise.all(list.map((one) => (typeof one === "function" ? one() : one))),
  workflow: async () => ({}),
  phase() {},
  log() {},
  budget: { total: null, spent: () => 0, remaining: () => Infinity },
  args: undefined,
};
const body = require("fs").readFileSync(process.argv[1], "utf8").replace(/^\s*export\s+(?=const|let|function|async)/gm, "");
const AsyncFunction = agent.constructor;
// One that wants arguments stops early. Its texts are read all the same.
new AsyncFunction(...Object.keys(given), `{${body}\n}`)(...Object.values(given)).catch(() => {});
