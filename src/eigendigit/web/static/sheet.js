// The page beside the review list: its picture, upright, with its boxes.
// It tells of a "pick" when a field is clicked, and of a "box" when one is dragged.

import { urlOf } from "./api.js";
import { $, svg } from "./dom.js";
import { frame, through, under, upright, watchDrags } from "./paper.js";
import { decisionOf, failedSumsOf, fieldById, nameOf, stateOf, tell, textOf, work } from "./work.js";

const MOST_DRAWN = 400; // boxes, the nearest to the field in hand: thousands would slow every key
const AROUND = 0.06; // of the page's longer side: shown around a form's fields
const sheet = $("#sheet");
const groups = new Map();
let page = null;
let view = null;
let active = null;
let summed = new Set();

function boxOf(field) {
  const box = frame(through(view.matrix, field.box));
  const size = Math.min(Math.min(box.height, 2 * box.width) * (field.table ? 0.24 : 0.32), Math.max(page.width, page.height) / 50);
  const isInside = field.table || box.y < size; // a table leaves no room outside, and a form's print is mostly above
  const y = field.name ? box.height + size : isInside ? size : -size / 4;
  const label = { x: box.x + size / 5, y: box.y + y, "font-size": size };
  return Object.assign(svg("g", {}, svg("rect", box), svg("text", label)), { drawn: `${field.box} ${page.turns}` });
}

export function paint(field) {
  const group = groups.get(field);
  if (!group) return;
  const kind = `${stateOf(field)}${field === active ? " active" : ""}${summed.has(field) ? " summed" : ""}`;
  const text = decisionOf(field).removed ? "" : textOf(field);
  if (group.getAttribute("class") !== kind) group.setAttribute("class", kind);
  if (group.lastChild.textContent !== text) group.lastChild.textContent = text;
}

function wanted() {
  const boxed = page.fields.filter((field) => field.box && !(field.added && decisionOf(field).removed));
  const first = Math.max(0, Math.min(boxed.indexOf(active) - MOST_DRAWN / 2, boxed.length - MOST_DRAWN));
  return new Set([...boxed.slice(first, first + MOST_DRAWN), ...(active.box ? [active] : [])]);
}

function drawBoxes() {
  const fields = wanted();
  sheet.classList.toggle("dense", page.fields.length > MOST_DRAWN);
  for (const [field, group] of groups) {
    if (fields.has(field) && group.drawn === `${field.box} ${page.turns}`) continue;
    groups.delete(field);
    group.remove();
  }
  for (const field of fields) {
    if (!groups.has(field)) groups.set(field, sheet.appendChild(boxOf(field)));
    paint(field);
  }
}

// Of a form, the part with the fields: on a photo of the whole sheet they would be too small to read.
function partToShow() {
  const boxes = page.fields.filter((field) => field.name && field.box).map((field) => through(view.matrix, field.box));
  const whole = [0, 0, view.width, view.height];
  const room = AROUND * Math.max(view.width, view.height);
  const edge = (limit, at) => {
    const edges = boxes.map((box) => box[at]);
    return at < 2 ? Math.max(limit, Math.min(...edges) - room) : Math.min(limit, Math.max(...edges) + room);
  };
  return boxes.length ? whole.map(edge) : whole;
}

export function showField(field) {
  [active, page] = [field, field.sheet];
  const { id, width, height, turns } = page;
  if (view?.of !== `${id} ${width} ${turns} ${page.layout}`) {
    view = { ...upright(page), of: `${id} ${width} ${turns} ${page.layout}` };
    sheet.setAttribute("viewBox", Object.values(frame(partToShow())).join(" "));
    sheet.replaceChildren(svg("image", { width, height, transform: view.matrix, preserveAspectRatio: "none", href: urlOf(`/pages/${id}/image`) }));
    groups.clear();
  }
  summed = new Set(failedSumsOf(field).flatMap((sum) => sum.fields.map(fieldById)));
  drawBoxes();
  $("#page-name").textContent = $("#page-name").title = nameOf(page);
  $("#previous").disabled = !neighbour(-1);
  $("#next").disabled = !neighbour(1);
  reveal();
}

// The next page that way which has something to review.
export function neighbour(step) {
  let at = work.pages.indexOf(page) + step;
  while (work.pages[at] && work.pages[at].unread) at += step;
  return work.pages[at];
}

function reveal() {
  if (sheet.classList.contains("zoomed")) groups.get(active)?.scrollIntoView({ block: "center", inline: "center" });
}

function toggle(button, name, isOn = !sheet.classList.contains(name)) {
  sheet.classList.toggle(name, isOn);
  $(button).ariaPressed = isOn;
}

watchDrags(sheet, {
  onBox(box) {
    toggle("#add", "adding", false);
    tell("box", { page, box: through(view.matrix.inverse(), box) });
  },
  onPoint(point) {
    const shown = page.fields.filter((field) => !(field.added && decisionOf(field).removed));
    tell("pick", under(through(view.matrix.inverse(), [...point, ...point]), shown) ?? active);
  },
});
$("#add").onclick = () => toggle("#add", "adding");
$("#zoom").onclick = () => {
  toggle("#zoom", "zoomed");
  reveal();
};
