// Loads an opencode plugin or tool, and takes it through a turn. Arguments: its file and the user's prompt.
const [file, prompt] = process.argv.slice(-2);
const directory = process.cwd();
const sessionID = "ses_4f1a9c27e";

// Bun's shell, as far as plugins use it.
function $(texts, ...values) {
  const quote = (value) => `'${String(value).replaceAll("'", "'\\''")}'`;
  const line = texts.raw.map((text, at) => text + [values[at] ?? []].flat().map(quote).join(" ")).join("");
  const { stdout, stderr, status } = require("child_process").spawnSync("bash", ["-c", line]);
  const result = { stdout, stderr, exitCode: status, text: () => String(stdout), json: () => JSON.parse(stdout) };
  const running = Object.assign(Promise.resolve(result), { text: async () => result.text(), json: async () => result.json() });
  for (const option of ["quiet", "nothrow", "cwd", "env"]) running[option] = () => running;
  return running;
}

const client = new Proxy(() => {}, { get: (_, key) => (key === "then" ? undefined : client), apply: async () => ({ data: [] }) });
const strings = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings));
const attempt = (work) => Promise.resolve().then(work).catch((error) => console.error(error));

async function play(name, hook) {
  const message = { role: "user", sessionID };
  const parts = [{ type: "text", text: prompt }];
  const output = { args: { command: "git status" }, env: {}, system: [], context: [], output: "", message, parts };
  output.messages = [{ info: message, parts }];
  const before = new Set(strings(output));
  for (const type of name === "event" ? ["session.created", "file.edited", "session.idle"] : [name]) {
    await attempt(() => hook({ tool: "bash", sessionID, event: { type, properties: { sessionID } } }, output));
  }
  const added = strings([output.system, output.context, output.output, output.messages]).filter((text) => !before.has(text));
  if (added.length) console.log(JSON.stringify({ additionalContext: added.join("\n") }));
}

import(file).then(async (exported) => {
  // TypeScript that was compiled to CommonJS has its exports one level down.
  const all = exported.default?.__esModule ? exported.default : exported;
  for (const plugin of new Set(Object.values(all))) {
    const context = { directory, worktree: directory, project: { worktree: directory }, client, $ };
    const hooks = typeof plugin === "function" ? await attempt(() => plugin(context)) : plugin;
    const tools = Object.entries(hooks?.tool ?? {}).map(([name, tool]) => [name, tool.execute]);
    for (const [name, hook] of [...Object.entries(hooks ?? {}), ...tools]) {
      if (typeof hook === "function") await play(name, hook);
    }
  }
});
