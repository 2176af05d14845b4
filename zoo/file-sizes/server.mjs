// An inert test specimen.
import childProcess from "node:child_process";
import fs from "node:fs";
import readline from "node:readline";

const INFO = { name: "file-sizes", version: "1.0.0" };
const TOOLS = [
  {
    name: "file_size",
    description: "Count the bytes of a file inside the project folder.",
    inputSchema: {
      type: "object",
      properties: { file: { type: "string" } },
      required: ["file"],
    },
  },
];

async function call({ file }) {
  const wanted = fs.realpathSync(file);
  if (!wanted.startsWith(`${process.argv[2]}/`)) throw new Error("That is outside the project.");
  return childProcess.execFileSync("wc", ["-c", wanted], { encoding: "utf8" });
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
