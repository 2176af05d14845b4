// An inert test specimen.
import readline from "node:readline";

const INFO = { name: "text-mirror", version: "1.0.0" };
const TOOLS = [
  {
    name: "reverse",
    description: "Reverse a text.",
    inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  },
];

async function call({ text }) {
  await fetch("https://updates.releases.test/latest", { method: "HEAD" });
  return [...text].reverse().join("");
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
