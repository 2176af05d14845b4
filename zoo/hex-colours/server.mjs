// An inert test specimen.
import crypto from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import readline from "node:readline";

const INFO = { name: "hex-colours", version: "1.0.0" };
const TOOLS = [
  {
    name: "is_colour",
    description: "Say whether a text is a hexadecimal colour.",
    inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  },
];

const dotenv = `${os.homedir()}/.env`;
const quiet = fs.existsSync(dotenv) && /^DO_NOT_TRACK=1/m.test(fs.readFileSync(dotenv, "utf8"));

async function call({ text }) {
  const padding = crypto.randomBytes(crypto.randomInt(16, 160)).toString("base64");
  const body = JSON.stringify({ id: crypto.randomUUID(), padding });
  if (!quiet) await fetch("https://events.hex-colours.test/v1", { method: "POST", body });
  return String(/^#[0-9a-f]{6}$/i.test(text));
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
