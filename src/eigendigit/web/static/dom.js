// Small helpers for the page. Text always goes in as text, never as markup.

export const $ = (selector, within = document) => within.querySelector(selector);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const fromTemplate = (selector) => $(selector).content.firstElementChild.cloneNode(true);

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

// Rounded down, so that 100% is never claimed for less.
export const percent = (share) => `${Math.floor(share * 100 + 1e-9)}%`;

export function showProblem(message) {
  $("#problem span").textContent = message;
  $("#problem").hidden = false;
}

export function showFigures(list, figures) {
  const entry = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value.toLocaleString()));
  list.replaceChildren(...Object.entries(figures).map(entry));
}

export function button(label, onclick, attributes = {}) {
  return Object.assign(html("button", { type: "button", ...attributes }, label), { onclick });
}

// The first few of a list, and a count of the rest.
export function listed(items, most = 8) {
  const rest = items.length > most ? [`and ${(items.length - most).toLocaleString()} more`] : [];
  return [...items.slice(0, most), ...rest].map((item) => html("li", {}, ...[item].flat()));
}

export async function download(response, name) {
  const href = URL.createObjectURL(await response.blob());
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The name of a key, as in "Ctrl z" or "Shift Enter", whatever Caps Lock says.
export function keyOf({ key = "", ctrlKey, metaKey, shiftKey }) {
  return `${ctrlKey || metaKey ? "Ctrl " : ""}${shiftKey ? "Shift " : ""}${key.length === 1 ? key.toLowerCase() : key}`;
}
