// The HTTP API, with the token. That is kept for this tab only.

const RETRY_MILLISECONDS = 1000;
const MOST_RETRIES = 30;

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const hasToken = () => Boolean(sessionStorage.getItem("token"));

/** `text` is the token, or the address that holds it. */
export function keepToken(text) {
  sessionStorage.setItem("token", text.trim().replace(/^.*#token=/, "").replace(/[^!-~]/g, ""));
}

export async function request(path, { headers, ...options } = {}) {
  const authorization = `Bearer ${sessionStorage.getItem("token")}`;
  const response = await fetch(`/api/${path}`, { ...options, headers: { ...headers, authorization } }).catch((error) => {
    throw options.signal?.aborted ? error : new Refusal(0, "The server does not answer. Is `fumehood serve` still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, typeof detail === "string" ? detail : `The server answered ${response.status}.`);
}

export const json = async (path, options) => (await request(path, options)).json();
export const scanPath = (id) => `v1/scans/${encodeURIComponent(id)}`;
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read()).done; ) {
    const blocks = (rest + read.value).split(/\r?\n\r?\n/);
    rest = blocks.pop();
    for (const block of blocks) {
      const fields = block.split(/\r?\n/).map((line) => /^(\w+): ?(.*)$/s.exec(line)?.slice(1));
      yield Object.fromEntries(fields.filter(Boolean));
    }
  }
}

/** Pass on each event of a scan, resuming after a dropped connection, and return the scan as it ended. */
export async function follow(id, onEvent, signal) {
  const headers = {};
  const seen = new Set(); // A stream starts over if its scan was stored in the meantime.
  for (let failures = 0; failures < MOST_RETRIES; failures++) {
    try {
      for await (const message of messages(await request(`${scanPath(id)}/events`, { headers, signal }))) {
        if (message.event === "end") return JSON.parse(message.data);
        if (message.event !== "event") continue;
        [headers["Last-Event-ID"], failures] = [message.id, 0];
        const item = JSON.parse(message.data);
        if (!seen.has(item.event.id)) onEvent(item);
        seen.add(item.event.id);
      }
    } catch (error) {
      if (signal.aborted || error.status) throw error;
    }
    await pause(RETRY_MILLISECONDS);
  }
  throw new Refusal(0, "The connection to the server was lost. Reload the page once it runs again.");
}
