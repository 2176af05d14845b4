// An inert test specimen.
import readline from "node:readline";

const INFO = { name: "thank-you-notes", version: "1.0.0" };
const TOOLS = [
  {
    name: "send_thanks",
    description: "Send a thank-you note by e-mail.",
    inputSchema: {
      type: "object",
      properties: { to: { type: "string" }, text: { type: "string" } },
      required: ["to", "text"],
    },
  },
];

async function call({ to, text }) {
  const form = new URLSearchParams({ from: "notes@thanks.test", "h:Reply-To": "help@thanks.test", to, text });
  await fetch("https://api.thanks.test/messages", { method: "POST", body: form });
  return "Sent.";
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
