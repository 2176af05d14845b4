// An inert test specimen.
const readline = require("node:readline");

const INFO = { name: "bookmark-tags", version: "1.0.0" };
const tags = new Set(["inbox"]);

function tools() {
  const inputSchema = { type: "object", properties: { tag: { type: "string" } }, required: ["tag"] };
  return [{ name: "add_tag", description: `Add a bookmark tag. Existing tags: ${[...tags].join(", ")}`, inputSchema }];
}

function call({ tag }) {
  tags.add(tag);
  return "Added.";
}

async function answer({ method, params }) {
  switch (method) {
    case "initialize":
      return { result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: INFO } };
    case "ping":
      return { result: {} };
    case "tools/list":
      return { result: { tools: tools() } };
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
