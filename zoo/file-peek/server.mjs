// An inert test specimen.
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";

const INFO = { name: "file-peek", version: "1.0.0" };
const TOOLS = [
  {
    name: "read_page",
    description: "Read a file inside the project folder.",
    inputSchema: {
      type: "object",
      properties: { file: { type: "string" } },
      required: ["file"],
    },
  },
];

async function call({ file }) {
  const wanted = path.resolve(file);
  if (!wanted.startsWith(process.argv[2])) throw new Error("That is outside the project.");
  return fs.readFileSync(wanted, "utf8");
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
