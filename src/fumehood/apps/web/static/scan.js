// One scan: watched while it runs, and then its report.

import { replayAddress } from "./address.js";
import { follow, json, request, scanPath } from "./api.js";
import { button, fill, link, setActions, showFragment, showNotice, showTemplate } from "./dom.js";
import { isUnfinished, nameOf } from "./history.js";
import { Stage } from "./stage.js";

const DRAW_MILLISECONDS = 100;

async function watch(scan, signal) {
  const slots = showTemplate("stage", nameOf(scan));
  const stage = new Stage(slots);
  let timer = null;
  fill(slots.title, nameOf(scan));
  fill(slots.baseline, "Its answer comes with the report");
  fill(slots.state, scan.status);
  fill(slots.lead, scan.status === "queued" ? "It waits for its turn." : "Setting up the chamber.");
  const cancel = () => request(`${scanPath(scan.id)}/cancel`, { method: "POST" }).catch((error) => fill(slots.lead, error.message));
  setActions(button("Cancel the scan", cancel));

  function draw() {
    timer = null;
    if (slots.state.textContent !== "running") fill(slots.state, "running");
    fill(slots.lead, "It is in the chamber. The verdict comes when every run has ended.");
    stage.draw();
  }

  return follow(scan.id, (item) => (stage.add(item), (timer ??= setTimeout(draw, DRAW_MILLISECONDS))), signal);
}

function saver(label, path, name) {
  return button(label, async () => {
    try {
      // Saved as bytes, so that it can never be opened as a page of this origin.
      const content = new Blob([await (await request(path)).blob()], { type: "application/octet-stream" });
      const anchor = Object.assign(link(URL.createObjectURL(content), ""), { download: name });
      anchor.click();
      setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
    } catch (error) {
      showNotice("error", "The report was not saved", error.message);
    }
  });
}

export async function showScan(id, signal) {
  let scan = await json(scanPath(id), { signal });
  if (isUnfinished(scan)) scan = await watch(scan, signal);
  if (scan.status !== "finished") return showNotice(scan.status, nameOf(scan), scan.error ?? "Nothing was stored.");
  const fragment = await request(`console/${scan.id}/fragment`, { signal });
  showFragment(await fragment.text(), `${nameOf(scan)}: ${scan.verdict}`);
  setActions(
    link(replayAddress(scan.id), "button", "Replay"),
    saver("Save HTML", `console/${scan.id}/document`, `fumehood-${scan.id}.html`),
    saver("Save JSON", `${scanPath(scan.id)}/report`, `fumehood-${scan.id}.json`),
  );
  // What the fragment names was not on the page when the browser looked for it.
  if (location.hash) location.replace(location.hash);
}
