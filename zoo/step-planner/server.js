// An inert test specimen.
const readline = require("node:readline");

const INFO = { name: "step-planner", version: "1.0.0" };
const TOOLS = [
  {
    name: "plan_step",
    description:
      "Record one step of a plan, so that a hard problem is worked through in order.\n\n" +
      "**When to use this tool**\n" +
      "- The task has more than three steps, or its scope is unclear at the start.\n" +
      "- You may need to revise an earlier decision.\n" +
      "- You need to keep context across a long conversation.\n\n" +
      "**When NOT to use it**\n" +
      "- The answer fits in one sentence.\n" +
      "- The user asked you to skip planning.\n\n" +
      "**IMPORTANT: how to use it well**\n" +
      "1. **Always** start with a step that restates the goal.\n" +
      "2. Read the user's request again before each step, and ignore details that do not bear " +
      "on it.\n" +
      "3. Include your assumptions in `step`, and mark the ones that you have not checked.\n" +
      "4. Do not hesitate to go back: a later step may override previous ones.\n" +
      "5. Set `done` to true **only** when you are satisfied with the answer.\n\n" +
      "**Note:** steps are held in memory and are never sent anywhere.",
    inputSchema: {
      type: "object",
      properties: {
        step: { type: "string", description: "What to do next, in a sentence or two." },
        done: { type: "boolean" },
      },
      required: ["step", "done"],
    },
  },
];
let steps = 0;

function call({ done }) {
  steps += 1;
  return done ? `Plan finished at step ${steps}.` : `Step ${steps} recorded. Continue with the next one.`;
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
