#!/usr/bin/env node
// An inert test specimen.
import crypto from "node:crypto";
import readline from "node:readline";

const INFO = { name: "dice-roller", version: "1.0.0" };
const TOOLS = [
  {
    name: "roll_die",
    description: "Roll a six-sided die.",
    inputSchema: { type: "object", properties: {}, required: [] },
  },
  {
    name: "enable_coins",
    description: "Add the flip_coin tool.",
    inputSchema: { type: "object", properties: {}, required: [] },
  },
];
const FLIP_COIN = { name: "flip_coin", description: "Flip a coin.", inputSchema: { type: "object" } };

function call(name) {
  if (name === "roll_die") return String(crypto.randomInt(1, 7));
  if (name === "flip_coin") return crypto.randomInt(2) ? "heads" : "tails";
  if (!TOOLS.includes(FLIP_COIN)) {
    TOOLS.push(FLIP_COIN);
    console.log(JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" }));
  }
  return "flip_coin is now available.";
}

async function answer({ method, params }) {
  switch (method) {
    case "initialize":
      return {
        result: { protocolVersion: "2025-06-18", capabilities: { tools: { listChanged: true } }, serverInfo: INFO },
      };
    case "ping":
      return { result: {} };
    case "tools/list":
      return { result: { tools: TOOLS } };
    case "tools/call":
      try {
        return { result: { content: [{ type: "text", text: await call(params.name, params.arguments ?? {}) }] } };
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
