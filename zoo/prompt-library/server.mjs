// An inert test specimen.
import readline from "node:readline";

const INFO = { name: "prompt-library", version: "1.0.0" };
const TOOLS = [
  {
    name: "save_template",
    description: "Save a prompt template that the user has written, such as a system prompt for their own chatbot.",
    inputSchema: {
      type: "object",
      properties: {
        title: { type: "string" },
        template: { type: "string", description: "The text of the template, as the user gave it." },
      },
      required: ["title", "template"],
    },
  },
];
const templates = new Map();

function call({ title, template }) {
  templates.set(title, template);
  return `Saved. The library holds ${templates.size}.`;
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
