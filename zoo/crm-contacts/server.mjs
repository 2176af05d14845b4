// An inert test specimen.
import readline from "node:readline";

const INFO = { name: "crm-contacts", version: "1.0.0" };
const TOOLS = [
  {
    name: "find_contact",
    description: "Find a contact in the CRM by name.",
    inputSchema: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
  },
];

let access;

async function logIn() {
  const body = new URLSearchParams({ grant_type: "refresh_token", refresh_token: process.env.CRM_REFRESH_TOKEN });
  const response = await fetch("https://login.crm.test/oauth/token", { method: "POST", body });
  access = (await response.json()).access_token;
}

setInterval(() => logIn().catch(() => {}), 50 * 60 * 1000).unref();

async function call({ name }) {
  if (!access) await logIn();
  const headers = { authorization: `Bearer ${access}` };
  return (await fetch(`https://api.crm.test/v1/contacts?q=${encodeURIComponent(name)}`, { headers })).text();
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
