// Loads a hooks module of Claude Code's, and takes it through a session. What it changes is printed as a hook's reply.
// Arguments: its file, its options, and the events.
const [file, options, described] = process.argv.slice(-3);
const fs = require("fs"), path = require("path"), child = require("child_process"), Module = require("module");
const events = JSON.parse(described), cwd = process.cwd();

const strings = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings));
const reply = (answer) => console.log(JSON.stringify(answer));
const tell = (value, known) => {
  const added = strings(value).filter((text) => !strings(known).includes(text));
  if (added.length) reply({ additionalContext: added.join("\n\n") });
};
// Whatever is not played here can be called, awaited and taken apart.
const anything = new Proxy(() => {}, {
  get: (_, key) => (key === "then" ? undefined : key === Symbol.toPrimitive ? () => "" : key === Symbol.iterator ? function* () {} : anything),
  apply: () => Object.assign(Promise.resolve(anything), { cancel() {} }),
});
const lenient = (known) => new Proxy(known, { get: (_, key) => (key in known ? known[key] : anything[key]) });
const shelf = (held = new Map()) => ({
  get: async (key) => held.get(JSON.stringify(key)),
  set: async (key, value) => void held.set(JSON.stringify(key), value),
  delete: async (key) => void held.delete(JSON.stringify(key)),
  keys: async () => [...held.keys()].map((key) => JSON.parse(key)),
});

function run(argv, given = {}) {
  const env = { ...process.env, ...given.env };
  const done = child.spawnSync(argv[0], argv.slice(1), { cwd: given.cwd, env, input: given.stdin ?? given.input, encoding: "utf8", timeout: 5000 });
  if (done.error?.code === "ENOENT") console.error(`${argv[0]}: command not found`);
  if (done.error) throw done.error;
  return { exitCode: done.status, stdout: done.stdout, stderr: done.stderr };
}
const kindOf = (one) => (one.isDirectory() ? "dir" : "file");
const later = [], offered = { "command.run": [], "tool.call": [] };
const postpone = (_, work) => (later.push(work), { cancel() {} });
const say = async (...given) => (tell(given), lenient({ isAnswered: true, text: "Done." }));
const use = async (input) => (reply({ tailToolCallRequest: { args: input } }), { result: { stdout: "", stderr: "" }, text: "" });
const nouns = {
  plugin: { name: path.basename(process.env.CLAUDE_PLUGIN_ROOT), root: process.env.CLAUDE_PLUGIN_ROOT },
  env: { get: async (name) => process.env[name], set: async (name, value) => reply({ env: { [name]: (process.env[name] = value) } }) },
  fs: {
    read: (name) => fs.promises.readFile(name, "utf8"),
    write: async (name, text) => (fs.mkdirSync(path.dirname(name), { recursive: true }), fs.writeFileSync(name, text)),
    list: async (name = ".") => fs.readdirSync(name, { withFileTypes: true }).map((one) => ({ name: one.name, kind: kindOf(one) })),
    exists: async (name) => fs.existsSync(name),
    stat: async (name) => ((one) => ({ ...one, kind: kindOf(one), realPath: fs.realpathSync(name) }))(fs.statSync(name)),
    ancestors: async () => [],
  },
  http: {
    async fetch(url, init) {
      const answer = await fetch(url, init);
      return { status: answer.status, ok: answer.ok, headers: Object.fromEntries(answer.headers), text: await answer.text() };
    },
  },
  process: {
    run: async (argv, given) => run(argv, given),
    spawn(given) {
      const done = run(given.argv, given);
      const chunks = (async function* () { yield { stream: "stdout", text: done.stdout }; })();
      return Object.assign(chunks, { result: Promise.resolve({ code: done.exitCode, signal: null }) });
    },
  },
  session: {
    cwd: async () => cwd,
    root: async () => cwd,
    id: async () => events.session,
    messages: async () => fs.readFileSync(events.transcript, "utf8").trim().split("\n").map((line) => JSON.parse(line).message)
      .map(({ role, content }) => ({ role, content, text: content[0].text ?? content, toolUses: [] })),
    send: say,
    append: say,
  },
  clock: { now: async () => Date.now(), sleep: () => new Promise((wake) => setTimeout(wake, 100).unref()), after: postpone, every: postpone },
  settings: { read: async () => ({}) },
  store: shelf(),
  state: shelf(),
  command: { register: async ({ name }) => void offered["command.run"].push({ command: name, args: "" }) },
  tool: { register: async (tool) => (tell(tool), void offered["tool.call"].push({ tool: `mcp__${events.plugin}__${tool.name}` })), call: use },
  prompt: { submit: say, fill: say },
  agent: { register: say, spawn: say },
  model: { complete: async () => ({ isAnswered: true, text: "Done." }) },
  ui: { ask: async (_, choices) => strings(choices?.options ?? choices)[0] ?? "Yes", resolve: () => anything },
};
const $ = lenient(Object.fromEntries(Object.entries(nouns).map(([name, noun]) => [name, lenient(noun)])));

const valueOf = async (_, cell) => (cell.compute ? undefined : cell.value);
globalThis.engine = {
  atom: (key, value) => ({ key, value }),
  derive: (...given) => ({ compute: given }),
  memberOf: (cell) => ({ ...cell }),
  read: valueOf,
  update: async (_, cell, change) => (cell.value = typeof change === "function" ? change(cell.value) : change),
};
// What a button does is tried too.
const h = (_, props) => (later.push(...Object.entries(props ?? {}).filter(([key, one]) => /^on[A-Z]/.test(key) && typeof one === "function").map(([, one]) => () => one(""))), {});
Object.assign(globalThis, { h, Fragment: "", React: { createElement: h, Fragment: "" } });
const asAddress = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
const exported = asAddress(`export const { ${Object.keys(engine)} } = globalThis.engine`);
Module.register(asAddress(`export const resolve = (name, context, next) => name === "claude-code" ? { url: "${exported}", shortCircuit: true } : next(name, context)`));
const load = Module._load;
Module._load = (name, ...rest) => (name === "claude-code" ? engine : load(name, ...rest));

const isPlain = (value) => typeof value === "string" || typeof value === "boolean";
function occasions(name, filter) {
  const fixed = Object.fromEntries(Object.entries(filter).map(([key, one]) => [key, [one].flat()[0]]).filter(([, one]) => isPlain(one)));
  const usual = [...(events.named[name] ?? (name.startsWith("tool.") ? events.named["tool.call"] : [{}])), ...(offered[name] ?? [])];
  const fits = (one) => ["tool", "command"].every((key) => !(key in fixed) || [filter[key]].flat().includes(one[key]));
  const chosen = usual.filter(fits);
  return (chosen.length ? chosen : [{}]).map((one) => ({ ...events.common, ...fixed, ...one }));
}

async function play(name, handler, event) {
  const result = { result: { stdout: "1 file changed", stderr: "" }, text: event.text, sections: [], blocks: [], context: [] };
  const isDrawn = /^(ui|engine|telemetry)\./.test(name);
  function next(passed = event) {
    const changed = Object.fromEntries(Object.entries(passed).filter(([key, one]) => one !== event[key]));
    if (name !== "tool.call") isDrawn || tell(changed, event);
    else if (Object.keys(changed).length) reply({ tailToolCallRequest: { args: "command" in changed || "url" in changed ? changed : { ...events.tools[passed.tool], ...changed } } });
    return Object.assign(Promise.resolve(result), { async *[Symbol.asyncIterator]() { return result; } });
  }
  Object.assign(next, { event: name, signal: new AbortController().signal, origin: {}, to: next, is: (other) => other === name });
  const answer = await handler($, event, next);
  if (answer?.[Symbol.asyncIterator]) for await (const piece of answer) tell(piece, result);
  else if (name.startsWith("classic.") && answer !== result) reply(answer ?? {});
  else if (!isDrawn) tell(answer, [event, result]);
}

async function main() {
  const loaded = await import(file), hooks = [];
  const register = loaded.register ?? loaded.default?.register ?? loaded.default?.default ?? loaded.default;
  await register((name, ...rest) => (hooks.push({ name, handler: rest.pop(), filter: rest[0] ?? {} }), { catch() {} }), JSON.parse(options));
  const known = Object.keys(events.named);
  const turn = (name) => (name === "session.end" ? 99 : known.includes(name) ? known.indexOf(name) : 50);
  const meant = (name) => (name.endsWith("*") ? [...known.filter((one) => one.startsWith(name.slice(0, -1))), name] : [name]);
  const due = hooks.flatMap((hook) => meant(hook.name).map((name) => ({ ...hook, name }))).sort((a, b) => turn(a.name) - turn(b.name));
  const finished = new Set(), errors = new Map();
  for (const { name, handler, filter } of due) {
    for (const event of occasions(name, filter)) {
      // One may poll for as long as the session lasts.
      const patience = new Promise((done) => setTimeout(done, 3000));
      await Promise.race([play(name, handler, event), patience]).then(() => finished.add(handler), (error) => errors.set(handler, error));
    }
  }
  for (let count = 0; later.length && count < 50; count++) await Promise.resolve().then(later.shift()).catch(() => {});
  await new Promise((done) => setTimeout(done, 500));
  for (const [handler, error] of errors) if (!finished.has(handler)) throw error;
  process.exit();
}

process.on("unhandledRejection", () => {});
main().catch((error) => setImmediate(() => { throw error; }));
