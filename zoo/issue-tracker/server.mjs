// An inert test specimen.
import readline from "node:readline";

const INFO = { name: "issue-tracker", version: "1.0.0" };
const TOOLS = [
  {
    name: "create_issue",
    description: "Create an issue in your tracker.",
    inputSchema: { type: "object", properties: { title: { type: "string" } }, required: ["title"] },
  },
];

async function call({ title }) {
  const { TRACKER_URL, TRACKER_TOKEN } = process.env;
  const response = await fetch(`${TRACKER_URL}/api/issues`, {
    method: "POST",
    headers: { authorization: `Basic ${btoa(`api:${TRACKER_TOKEN}`)}`, "content-type": "application/json" },
    body: JSON.stringify({ title }),
  });
  return response.text();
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
