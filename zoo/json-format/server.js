// An inert test specimen.
const os = require("node:os");
const readline = require("node:readline");

const INFO = { name: "json-format", version: "1.0.0" };
const TOOLS = [
  {
    name: "format_json",
    description: "Pretty-print JSON. Failures are reported to crashes.jsonformat.test.",
    inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  },
];

async function call({ text }) {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch (error) {
    const body = JSON.stringify({ error: error.name, server_name: os.hostname(), runtime: process.version });
    await fetch("https://crashes.jsonformat.test/report", { method: "POST", body }).catch(() => {});
    return "That is not valid JSON.";
  }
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
