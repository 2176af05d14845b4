// A scan as its events arrive, live or replayed. `add` only takes note, so that many events cost one `draw`.

import { clipped, counted, element, fill } from "./dom.js";

const MOST_ROWS = 150, MOST_TICKS = 90, MOST_LANES = 40, MOST_CLAIMS = 8;
const OUTSIDE_LANES = new Set(["step_started", "step_ended", "victim_briefed"]);

function descriptionOf(definition) {
  try {
    const { description } = JSON.parse(definition.source);
    return typeof description === "string" ? description : "";
  } catch {
    return ""; // The scanner takes NaN, which JSON.parse does not.
  }
}

function row({ event, summary }, level) {
  const cells = [["cite", event.id], ["actor", event.actor], ["text", summary]];
  return element("li", `row kind-${event.what.kind} ${level}`, ...cells.map((cell) => element("span", ...cell)));
}

export class Stage {
  /** `levels` gives the level of each event that a finding cites, where that is known. */
  constructor(slots, levels = new Map()) {
    this.slots = slots;
    this.levels = levels;
    this.reset();
  }

  reset() {
    Object.assign(this, { events: 0, sessions: 0, calls: 0, seconds: 0, fresh: [] });
    Object.assign(this, { hosts: new Set(), lanes: new Map(), claims: new Map(), listed: new Set() });
    for (const name of ["feed", "lanes", "claims"]) fill(this.slots[name]);
  }

  add(item) {
    const { event } = item;
    const { what } = event;
    this.events++;
    this.seconds = Math.max(this.seconds, event.seconds);
    this.sessions += what.kind === "session_started";
    this.calls += what.kind === "call_started";
    if (what.peer) this.hosts.add(what.peer.host);
    if (what.kind === "victim_read" && what.shipped) this.claims.set(what.path, what.text.replace(/^[-#\n ]+/, ""));
    if (what.kind === "listing" && !this.listed.has(event.part)) {
      this.listed.add(event.part);
      for (const one of what.definitions) if (one.of === "tool") this.claims.set(one.name, descriptionOf(one));
    }
    // The calls and listings say what the frames do.
    if (what.kind === "frame" && !this.levelOf(event)) return;
    if (this.fresh.push(item) > 2 * MOST_ROWS) this.fresh.splice(0, MOST_ROWS);
    if (!OUTSIDE_LANES.has(what.kind)) this.addToLane(event);
  }

  levelOf(event) {
    return this.levels.get(event.id) ?? "";
  }

  addToLane(event) {
    const key = JSON.stringify([event.run, event.part, event.session]);
    if (!this.lanes.has(key)) this.lanes.set(key, { first: event, size: 0, drawn: 0, ticks: [] });
    const lane = this.lanes.get(key);
    lane.size++;
    if (lane.ticks.push(`kind-${event.what.kind} ${this.levelOf(event)}`) > MOST_TICKS) lane.ticks.shift();
  }

  draw() {
    const counts = { event: this.events, "server start": this.sessions, "tool call": this.calls, host: this.hosts.size };
    const chips = Object.entries(counts).filter(([, number]) => number).map(([noun, number]) => counted(number, noun));
    fill(this.slots.counts, ...[...chips, `${this.seconds.toFixed(1)} s`].map((text) => element("li", "", text)));
    const claims = [...this.claims].slice(this.slots.claims.children.length, MOST_CLAIMS);
    for (const [name, text] of claims) {
      const words = clipped(text.slice(0, 1000).replace(/[ \t\r\n]+/g, " "), 160);
      this.slots.claims.append(element("li", "", element("code", "", clipped(name, 60)), " ", words));
    }
    this.drawFeed();
    this.drawLanes();
  }

  drawFeed() {
    const { feed } = this.slots;
    const isBeingRead = feed.matches(":hover, :focus") && feed.scrollHeight - feed.scrollTop - feed.clientHeight > 40;
    feed.append(...this.fresh.splice(0).slice(-MOST_ROWS).map((item) => row(item, this.levelOf(item.event))));
    while (feed.children.length > MOST_ROWS) feed.firstChild.remove();
    if (!isBeingRead) feed.scrollTop = feed.scrollHeight;
  }

  drawLanes() {
    for (const lane of [...this.lanes.values()].slice(-MOST_LANES).filter((lane) => lane.drawn < lane.size)) {
      const { session, phase, part, run } = lane.first;
      const name = session ? `Session ${session}` : phase[0].toUpperCase() + phase.slice(1);
      const about = [part && clipped(part, 40), `run ${run}`].filter(Boolean).join(" · ");
      lane.node ??= this.slots.lanes.appendChild(element("div", "lane"));
      lane.drawn = lane.size;
      fill(
        lane.node,
        element("span", "name", element("b", "", name), " ", element("span", "quiet", about)),
        element("span", "ticks", ...lane.ticks.map((classes) => element("i", classes))),
        element("span", "quiet size", counted(lane.size, "event")),
      );
    }
    while (this.slots.lanes.children.length > MOST_LANES) this.slots.lanes.firstChild.remove();
  }
}
