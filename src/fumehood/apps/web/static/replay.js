// A stored scan, played again from its events. Nothing runs. A finding appears with the last event that it cites.

import { scanAddress } from "./address.js";
import { follow, json, scanPath } from "./api.js";
import { badge, clipped, counted, element, fill, link, setActions, showTemplate } from "./dom.js";
import { toldPowers } from "./history.js";
import { Stage } from "./stage.js";

const TICK_MILLISECONDS = 50;
const MOST_TICKS = 600; // So that a long scan still plays in half a minute.

function showBaseline(slot, hits) {
  slot.classList.add(!hits ? "note" : hits.length ? "suspicious" : "clean");
  fill(slot, !hits ? "Nothing to read" : hits.length ? counted(hits.length, "rule hit") : "Nothing found");
}

function findingsOf(report, items) {
  const positions = new Map(items.map((item, at) => [item.event.id, at + 1]));
  return report.findings.map((finding, at) => ({
    position: Math.max(...finding.evidence.map((id) => positions.get(id) ?? items.length)),
    node: element(
      "li",
      "",
      badge(finding.level, finding.oracle),
      link(`${scanAddress(report.id)}#finding-${at + 1}`, "", finding.summary),
    ),
  })).sort((one, other) => one.position - other.position);
}

export async function showReplay(id, signal) {
  const report = await json(`${scanPath(id)}/report`, { signal });
  const items = [];
  await follow(report.id, (item) => items.push(item), signal);

  const slots = showTemplate("stage", `Replay of ${report.artifact.name}`);
  const levels = report.findings.toReversed().flatMap((finding) => finding.evidence.map((id) => [id, finding.level]));
  const stage = new Stage(slots, new Map(levels));
  const findings = findingsOf(report, items);
  let position = 0, isPlaying = true;

  function setPlaying(playing) {
    isPlaying = playing;
    fill(slots.play, playing ? "Pause" : position < items.length ? "Play" : "Again");
  }

  function seek(wanted, playing) {
    position = Math.min(wanted, items.length);
    if (position < stage.events) stage.reset();
    for (const item of items.slice(stage.events, position)) stage.add(item);
    for (const finding of findings) finding.node.hidden = finding.position > position;
    stage.draw();
    const isOver = position === items.length;
    const state = isOver ? report.verdict : "replay";
    if (slots.state.textContent !== state) fill(slots.state, state).parentNode.className = `hero ${isOver ? state : "live"}`;
    const powers = isOver && report.powers.length ? `It is ${state}${toldPowers(report)}. ` : "";
    fill(slots.lead, `${powers}Event ${stage.events} of ${items.length}, as recorded. Nothing runs again.`);
    slots.position.value = stage.events;
    setPlaying(playing && !isOver);
  }

  fill(slots.title, clipped([report.artifact.name, report.artifact.version].filter(Boolean).join(" "), 200));
  fill(slots.findings, ...findings.map((finding) => finding.node));
  showBaseline(slots.baseline, report.static_baseline);
  setActions(link(scanAddress(report.id), "button", "Open the report"));
  slots.player.hidden = false;
  slots.next.hidden = !findings.length;
  slots.position.max = items.length;
  slots.position.oninput = () => seek(Number(slots.position.value), false);
  slots.play.onclick = () => seek(position < items.length ? position : 0, !isPlaying);
  slots.next.onclick = () => seek((findings.find((one) => one.position > position) ?? findings[0]).position, false);
  slots.play.focus();
  seek(0, !matchMedia("(prefers-reduced-motion: reduce)").matches);

  const stride = Math.max(1, items.length / MOST_TICKS);
  const timer = setInterval(() => isPlaying && seek(position + stride * slots.speed.value, true), TICK_MILLISECONDS);
  signal.addEventListener("abort", () => clearInterval(timer));
}
