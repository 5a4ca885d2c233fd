// The page beside the review list: its picture, its boxes, and dragging a new box.

import { $, svg } from "./dom.js";
import { nameOf, stateOf, textOf, work } from "./work.js";

const sheet = $("#sheet");
const groups = new Map();
export const handlers = { pick() {}, add() {} };
let page = null;
let active = null;
let drag = null;

function frame([left, top, right, bottom]) {
  return { x: left, y: top, width: right - left, height: bottom - top };
}

function boxOf(field) {
  const box = frame(field.box);
  const size = Math.min(Math.min(box.height, 2 * box.width) * 0.32, Math.max(page.width, page.height) / 40);
  const isInside = field.table || box.y < size;
  const label = { x: box.x + (isInside ? size / 5 : 0), y: box.y + (isInside ? size : -size / 4), "font-size": size };
  return svg("g", { "data-id": field.id }, svg("rect", box), svg("text", label));
}

export function paint(field) {
  const group = groups.get(field);
  if (!group) return;
  group.setAttribute("class", `${stateOf(field)}${field === active ? " active" : ""}`);
  group.lastChild.textContent = field.removed ? "" : textOf(field);
}

export function showField(field) {
  if (field.sheet !== page) {
    const picture = page?.id === field.sheet.id && $("image", sheet);
    page = field.sheet;
    const { id, width, height } = page;
    groups.clear();
    for (const other of page.fields) if (other.box) groups.set(other, boxOf(other));
    page.fields.forEach(paint);
    sheet.setAttribute("viewBox", `0 0 ${width} ${height}`);
    sheet.replaceChildren(...groups.values());
    if (width) sheet.prepend(picture || svg("image", { width, height, preserveAspectRatio: "none", href: `/api/pages/${id}/image` }));
    $("#page-name").textContent = nameOf(page);
  }
  $("#previous").disabled = page === work.pages[0];
  $("#next").disabled = page === work.pages.at(-1);
  const before = active;
  active = field;
  paint(before);
  paint(field);
  reveal();
}

function reveal() {
  if (sheet.classList.contains("zoomed")) groups.get(active)?.scrollIntoView({ block: "center", inline: "center" });
}

function toggle(button, name, isOn = !sheet.classList.contains(name)) {
  sheet.classList.toggle(name, isOn);
  $(button).ariaPressed = isOn;
}

function dragged(event) {
  const toPage = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(sheet.getScreenCTM().inverse());
  const [a, b] = [toPage(drag.start), toPage(event)];
  return [Math.min(a.x, b.x), Math.min(a.y, b.y), Math.max(a.x, b.x), Math.max(a.y, b.y)];
}

function endDrag() {
  drag?.outline.remove();
  drag = null;
}

sheet.onpointerdown = (event) => {
  if (event.button !== 0) return;
  endDrag();
  drag = { start: event, id: event.target.closest("g")?.dataset.id, outline: svg("rect", { class: "checked" }) };
  sheet.append(drag.outline);
  sheet.setPointerCapture(event.pointerId);
};
sheet.onpointermove = (event) => {
  if (drag) for (const entry of Object.entries(frame(dragged(event)))) drag.outline.setAttribute(...entry);
};
sheet.onpointerup = (event) => {
  if (!drag) return;
  const { start, id } = drag;
  const box = dragged(event);
  endDrag();
  if (Math.min(Math.abs(event.clientX - start.clientX), Math.abs(event.clientY - start.clientY)) > 5) {
    toggle("#add", "adding", false);
    handlers.add(page, box);
  } else {
    handlers.pick(page.fields.find((field) => field.id === Number(id)) ?? active);
  }
};
sheet.onpointercancel = endDrag;
sheet.onmousedown = (event) => event.preventDefault(); // the keyboard stays with the list
$("#add").onclick = () => toggle("#add", "adding");
$("#zoom").onclick = () => {
  toggle("#zoom", "zoomed");
  reveal();
};
