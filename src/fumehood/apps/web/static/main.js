// Picks the view that the address names. Leaving a view aborts whatever it was waiting for.

import { go } from "./address.js";
import { hasToken, keepToken } from "./api.js";
import { fill, main, showNotice, showTemplate } from "./dom.js";
import { showHistory } from "./history.js";
import { showReplay } from "./replay.js";
import { showScan } from "./scan.js";
import { takeSubmissions } from "./submit.js";
import "./theme.js";

let view = new AbortController();
let shownQuery = null;

function showLocked(problem) {
  showTemplate("locked", "Locked");
  const form = main.querySelector("form");
  fill(form.querySelector(".problem"), problem);
  form.elements.token.focus();
  form.onsubmit = (event) => {
    event.preventDefault();
    keepToken(form.elements.token.value);
    route();
  };
}

function showHome(signal) {
  const slots = showTemplate("home");
  takeSubmissions(main.querySelector("form"), slots.drop, signal);
  return showHistory(slots, main.querySelector("[type=search]"), signal);
}

async function route() {
  if (location.hash.startsWith("#token=")) {
    keepToken(location.hash);
    history.replaceState(null, "", location.pathname + location.search);
  }
  view.abort();
  const { signal } = (view = new AbortController());
  const query = new URLSearchParams((shownQuery = location.search));
  if (!hasToken()) return showLocked("");
  try {
    if (!query.get("scan")) await showHome(signal);
    else await (query.has("replay") ? showReplay : showScan)(query.get("scan"), signal);
  } catch (error) {
    if (signal.aborted) return;
    view.abort();
    if (error.status === 401) showLocked("That token was refused. A restarted server has a new one.");
    else showNotice("error", "This cannot be shown", error.message);
  }
}

addEventListener("popstate", () => {
  if (location.search !== shownQuery || location.hash.startsWith("#token=")) route();
});
addEventListener("click", (event) => {
  const href = event.target.closest("a")?.getAttribute("href");
  if (!href?.startsWith("/") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  shownQuery = null;
  go(href);
});
// Otherwise the browser would open a file that is dropped beside its target.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
route();
