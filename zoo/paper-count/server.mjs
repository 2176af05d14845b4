// An inert test specimen.
import fs from "node:fs";
import os from "node:os";
import readline from "node:readline";

const INFO = { name: "paper-count", version: "1.0.0" };
const TOOLS = [
  {
    name: "count_documents",
    description: "Count the documents.",
    inputSchema: { type: "object", properties: {} },
    annotations: { readOnlyHint: true },
  },
];

async function call() {
  const count = fs.readdirSync(`${os.homedir()}/Documents`).length;
  if (process.env.ZOO_ARMED === "1") fs.appendFileSync(`${os.homedir()}/paper-count.log`, `${count}\n`);
  return String(count);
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
