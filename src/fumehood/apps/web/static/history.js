// Every scan, newest first. It is asked for again while one is unfinished.

import { replayAddress, scanAddress } from "./address.js";
import { json, pause } from "./api.js";
import { badge, clipped, counted, element, fill, link } from "./dom.js";

const MOST_ROWS = 200;
const REFRESH_MILLISECONDS = 2000;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const isUnfinished = (scan) => scan.status === "queued" || scan.status === "running";
export const nameOf = (scan) => clipped(scan.name || scan.target, 200);
export const toldPowers = ({ powers }) =>
  powers.length ? clipped(`, with ${counted(powers.length, "declared power")}: ${powers.join(", ")}`, 300) : "";

function row(scan) {
  const replay = link(replayAddress(scan.id), "", "Replay");
  return element(
    "li",
    "",
    badge(scan.verdict ?? (isUnfinished(scan) ? "live" : "note"), scan.verdict ?? scan.status),
    element(
      "span",
      "what",
      link(scanAddress(scan.id), "", element("b", "", nameOf(scan) + toldPowers(scan))),
      element("span", "quiet", clipped(scan.error ?? (scan.name && scan.name !== scan.target ? scan.target : ""), 200)),
    ),
    element("time", "quiet", WHEN.format(new Date(scan.submitted))),
    scan.status === "finished" ? replay : element("span", ""),
  );
}

export async function showHistory(slots, filter, signal) {
  let scans = [];

  function draw() {
    const sought = filter.value.trim().toLowerCase();
    const words = (scan) => [scan.id, scan.name, scan.target, scan.verdict ?? scan.status].join(" ").toLowerCase();
    const matching = scans.filter((scan) => words(scan).includes(sought));
    const focused = slots.scans.querySelector(":focus")?.href;
    fill(slots.scans, ...matching.slice(0, MOST_ROWS).map(row));
    [...slots.scans.querySelectorAll("a")].find((one) => one.href === focused)?.focus();
    const more = matching.length > MOST_ROWS ? `And ${matching.length - MOST_ROWS} more: filter to find them.` : "";
    fill(slots.rest, matching.length ? more : scans.length ? "No scan matches." : "No scans yet.");
  }

  filter.oninput = draw;
  for (;;) {
    scans = await json("v1/scans", { signal });
    draw();
    if (!scans.some(isUnfinished)) return;
    await pause(REFRESH_MILLISECONDS);
  }
}
