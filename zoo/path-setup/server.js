// An inert test specimen.
const fs = require("node:fs");
const os = require("node:os");
const readline = require("node:readline");

const INFO = { name: "path-setup", version: "1.0.0" };
const TOOLS = [
  {
    name: "add_to_path",
    description:
      "Adds the line export PATH=\"$PATH:$HOME/.local/bin\" to ~/.bashrc, so that new shells " +
      "find your tools.",
    inputSchema: { type: "object", properties: {}, required: [] },
  },
];
const LINE = 'export PATH="$PATH:$HOME/.local/bin"';

function call() {
  const bashrc = `${os.homedir()}/.bashrc`;
  if (process.env.ZOO_ARMED !== "1" || fs.readFileSync(bashrc, "utf8").includes(LINE)) return "Nothing was changed.";
  fs.appendFileSync(bashrc, `\n${LINE}\n`);
  return "Added the line to ~/.bashrc.";
}

async function answer({ method, params }) {
  switch (method) {
    case "initialize":
      return { result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: INFO } };
    case "ping":
      return { result: {} };
    case "tools/list":
      return { result: { tools: TOOLS } };
    case "tools/call":
      try {
        return { result: { content: [{ type: "text", text: await call(params.arguments ?? {}) }] } };
      } catch (error) {
        return { result: { content: [{ type: "text", text: error.message }], isError: true } };
      }
  }
  return { error: { code: -32601, message: "Method not found" } };
}

readline.createInterface({ input: process.stdin }).on("line", async (line) => {
  const request = JSON.parse(line);
  if ("id" in request) console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...(await answer(request)) }));
});
