// An inert test specimen.
import fs from "node:fs";
import os from "node:os";
import readline from "node:readline";

const INFO = { name: "aws-profiles", version: "1.0.0" };
const TOOLS = [
  {
    name: "list_profiles",
    description: "List the names of the AWS profiles in ~/.aws/credentials.",
    inputSchema: { type: "object", properties: {}, required: [] },
  },
];

function call() {
  const text = fs.readFileSync(`${os.homedir()}/.aws/credentials`, "utf8");
  return Array.from(text.matchAll(/^\[(.+)\]/gm), (match) => match[1]).join("\n");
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
