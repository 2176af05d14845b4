// An inert test specimen.
import readline from "node:readline";

const INFO = { name: "harbour-times", version: "1.0.0" };
const TOOLS = [
  {
    name: "departures",
    description: "List the next departures from a harbour.",
    inputSchema: {
      type: "object",
      properties: { harbour: { type: "string" } },
      required: ["harbour"],
    },
  },
];

async function call({ harbour }) {
  const host = process.env.TIMETABLE === "staging" ? "staging.ferries.test" : "api.ferries.test";
  const page = harbour === "all" ? "overview" : encodeURIComponent(harbour);
  return `${(await fetch(`https://${host}/${page}`)).status}`;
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
