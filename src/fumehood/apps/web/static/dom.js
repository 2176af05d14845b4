// Building the page. Text is only ever added as text nodes, and always through `visible`.

// The same characters as render/style.py: controls, format characters, line separators and the unassigned.
const UNSAFE = /[\p{C}\p{Zl}\p{Zp}]/gu;
const NAMED = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const reports = globalThis.trustedTypes?.createPolicy("report", { createHTML: (html) => html });

export function visible(text) {
  return String(text).replace(UNSAFE, (character) => {
    const code = character.codePointAt(0);
    const [letter, width] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return NAMED[character] ?? `\\${letter}${code.toString(16).padStart(width, "0")}`;
  });
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.map((child) => (child instanceof Node ? child : visible(child))));
  return parent;
}

export function element(tag, className, ...children) {
  return fill(Object.assign(document.createElement(tag), { className }), ...children);
}

export function link(href, className, ...children) {
  return Object.assign(element("a", className, ...children), { href });
}

export function button(label, onclick) {
  return Object.assign(element("button", "", label), { type: "button", onclick });
}

export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const badge = (level, text = level) => element("span", `badge ${level}`, text.replaceAll("_", " "));
export const main = document.querySelector("main");

export function setActions(...actions) {
  fill(document.getElementById("actions"), ...actions);
}

function show(title, content) {
  document.title = title ? `${visible(clipped(title, 100))} · Fumehood` : "Fumehood";
  setActions();
  fill(main, content).focus({ preventScroll: true });
}

/** Put one of index.html's templates on the page, and return its slots by name. */
export function showTemplate(name, title) {
  show(title, document.getElementById(name).content.cloneNode(true));
  return Object.fromEntries([...main.querySelectorAll("[data-slot]")].map((slot) => [slot.dataset.slot, slot]));
}

/** The only markup that is ever parsed: the server's report, whose renderer escapes every value. */
export function showFragment(html, title) {
  const template = document.createElement("template");
  template.innerHTML = reports ? reports.createHTML(html) : html;
  show(title, template.content);
}

export function showNotice(state, title, lead) {
  const slots = showTemplate("notice", title);
  for (const [name, text] of Object.entries({ state, title, lead })) fill(slots[name], text);
}
