// Starting a scan: of what is typed, or of a file that is dropped or chosen.

import { go, scanAddress } from "./address.js";
import { json } from "./api.js";
import { fill } from "./dom.js";

const linesOf = (field) => field.value.split("\n").map((line) => line.trim()).filter(Boolean);

function variable(line) {
  const at = line.indexOf("=");
  if (at < 1) throw new Error("Write each variable as NAME=VALUE.");
  return [line.slice(0, at), line.slice(at + 1)];
}

function optionsOf({ elements }) {
  return {
    args: linesOf(elements.args),
    env: Object.fromEntries(linesOf(elements.env).map(variable)),
    secrets: linesOf(elements.secrets),
    kind: elements.kind.value || null,
    timeout: Number(elements.timeout.value) || null,
    prove: elements.prove.checked,
  };
}

function sendTarget(form, signal) {
  const body = JSON.stringify({ target: form.elements.target.value.trim(), ...optionsOf(form) });
  return json("v1/scans", { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
}

async function sendFile(form, files, signal) {
  if (files.length !== 1) throw new Error("Drop one file at a time.");
  const [file] = files;
  // A folder arrives as a file that cannot be read.
  if (!file.size || !(await file.slice(0, 1).arrayBuffer().catch(() => null))) {
    throw new Error(`${file.name} is empty, or a folder. Zip it first, or type its path.`);
  }
  const { args, env, secrets, ...choices } = optionsOf(form);
  const query = new URLSearchParams(Object.entries({ name: file.name, ...choices }).filter(([, value]) => value));
  const lists = { args, secrets, env: Object.entries(env).map((pair) => pair.join("=")) };
  for (const [name, values] of Object.entries(lists)) for (const value of values) query.append(name, value);
  const headers = { "Content-Type": "application/octet-stream" };
  return json(`v1/uploads?${query}`, { method: "POST", headers, body: file, signal });
}

export function takeSubmissions(form, hint, signal) {
  const problem = form.querySelector(".problem");
  const invitation = [...hint.childNodes];

  async function start(send) {
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    fill(problem);
    try {
      go(scanAddress((await send()).id));
    } catch (error) {
      fill(problem, error.message);
      fill(hint, ...invitation);
      form.ariaBusy = "false";
      form.elements.file.value = "";
    }
  }

  const upload = (files) => start(() => (fill(hint, "Uploading…"), sendFile(form, [...files], signal)));
  const highlight = (on) => form.classList.toggle("dragging", on);

  form.onsubmit = (event) => {
    event.preventDefault();
    start(() => sendTarget(form, signal));
  };
  form.elements.file.onchange = ({ target }) => target.files.length && upload(target.files);
  addEventListener("dragover", (event) => highlight(event.dataTransfer.types.includes("Files")), { signal });
  addEventListener("dragleave", () => highlight(false), { signal });
  addEventListener("drop", ({ dataTransfer: { files } }) => (highlight(false), files.length && upload(files)), { signal });
  form.elements.target.focus();
}
