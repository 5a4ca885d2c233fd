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
