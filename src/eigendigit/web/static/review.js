// Review: every field in one list, doubtful ones first. Only the rows in view exist.

import { $, counted, fromTemplate, html, percent } from "./dom.js";
import { handlers, paint, showField } from "./sheet.js";
import { addField, allFields, canUndo, change, countOpen, isDoubtful, isOpen, on, stateOf, textOf, undo, work } from "./work.js";

const ROW = 84; // pixels, as in the style sheet
const SPARE = 5;
const RIVALS = 2; // as many as fit before the reason
const queue = $("#queue");
const rows = new Map();
let order = [];
let active = null;

const inputOf = (field) => rows.has(field) ? $("input", rows.get(field)) : null;
const isEdited = (field) => rows.has(field) && inputOf(field).value.trim() !== textOf(field);

function caption(field) {
  const state = stateOf(field);
  if (state === "checked") {
    return field.correction === field.text ? "accepted" : `corrected from ${field.text || "nothing"}`;
  }
  const sure = `${percent(field.confidence)} sure`;
  return {
    saving: "saving…",
    unsaved: "not saved: press Enter to try again",
    removed: "removed",
    blank: "blank",
    ok: sure,
    review: field.text ? `${sure} · ${field.reason}` : field.reason,
    error: `not read: ${field.reason}`,
  }[state];
}

function paintRow(field) {
  const row = rows.get(field);
  if (!row) return;
  row.className = `row ${stateOf(field)}${field === active ? " active" : ""}`;
  $("input", row).classList.toggle("long", textOf(field).length > 9);
  $(".why span", row).textContent = $(".why", row).title = caption(field);
}

function rivalButton(input, { text, confidence }) {
  const button = html("button", { class: "rival", tabindex: -1, title: `Take this: ${percent(confidence)} likely` }, text);
  button.onclick = () => {
    input.value = text;
    accept();
  };
  return button;
}

function makeRow(field) {
  const row = fromTemplate("#row");
  const input = $("input", row);
  row.dataset.id = field.id;
  if (field.box) $("img", row).src = `/api/fields/${field.id}/crop`;
  else $("img", row).remove();
  input.value = textOf(field);
  input.onfocus = () => field !== active && select(field);
  input.onblur = () => document.hasFocus() && keepEdit(field);
  row.onmousedown = (event) => {
    if (field === active && event.target === input) return;
    event.preventDefault();
    if (field !== active || !event.target.closest("button")) select(field);
  };
  $(".why", row).prepend(...field.rivals.slice(0, RIVALS).map((rival) => rivalButton(input, rival)));
  $(".accept", row).onclick = accept;
  $(".remove", row).onclick = remove;
  return row;
}

function drawRows() {
  const first = Math.max(0, Math.floor(queue.scrollTop / ROW) - SPARE);
  const last = Math.ceil((queue.scrollTop + queue.clientHeight) / ROW) + SPARE;
  const wanted = new Map(order.slice(first, last).map((field, index) => [field, first + index]));
  if (active) wanted.set(active, order.indexOf(active));
  for (const [field, row] of rows) {
    if (wanted.has(field)) continue;
    rows.delete(field);
    row.remove();
  }
  for (const [field, index] of wanted) {
    if (!rows.has(field)) {
      rows.set(field, queue.firstChild.appendChild(makeRow(field)));
      paintRow(field);
    }
    rows.get(field).style.top = `${index * ROW}px`;
  }
}

function keepEdit(field) {
  if (isEdited(field)) change(field, { correction: inputOf(field).value.trim(), removed: false });
}

function select(field) {
  if (!field) return;
  const before = active;
  if (before !== field) keepEdit(before);
  active = field;
  const top = order.indexOf(field) * ROW;
  const margin = Math.max(0, Math.min(2 * ROW, (queue.clientHeight - ROW) / 2));
  queue.scrollTop = Math.min(Math.max(queue.scrollTop, top + ROW + margin - queue.clientHeight), top - margin);
  drawRows();
  paintRow(before);
  paintRow(field);
  showField(field);
  inputOf(field).value = before === field ? inputOf(field).value : textOf(field);
  inputOf(field).focus({ preventScroll: true });
  inputOf(field).select();
  summarise();
}

const step = (by) => select(order[Math.max(0, Math.min(order.length - 1, order.indexOf(active) + by))]);

function advance() {
  const later = order.slice(order.indexOf(active) + 1);
  const open = isDoubtful(active) && (later.find(isOpen) ?? order.find(isOpen));
  select(open || later[0] || active);
}

function accept() {
  if (isEdited(active) || !active.removed) change(active, { correction: inputOf(active).value.trim(), removed: false });
  else if (active.unsaved) change(active, {});
  advance();
}

function revert(field) {
  if (rows.has(field)) inputOf(field).value = textOf(field);
}

function remove() {
  revert(active);
  change(active, { removed: !active.removed });
  if (active.removed) advance();
}

function takeBack() {
  const field = isEdited(active) ? active : undo();
  revert(field);
  select(field);
}

function summarise() {
  const open = countOpen();
  $("#left").textContent = open ? `${open.toLocaleString()} to check, of ${counted(order.length, "field")}` : "Nothing doubtful is left";
  $("#finished").hidden = open > 0;
  $("#undo").disabled = !canUndo();
}

function selectOn(page) {
  select(page && (page.fields.find(isOpen) ?? page.fields[0]));
}

// The order rests on the original readings, so rows stay put as they are checked.
function arrange() {
  const rank = (field) => (isDoubtful(field) ? 0 : field.status === "ok" ? 1 : 2);
  order = allFields().sort((a, b) => rank(a) - rank(b));
  $("#nothing").hidden = order.length > 0;
  $("#queue-pane").hidden = $("#page-pane").hidden = !order.length;
  queue.firstChild.style.height = `${order.length * ROW}px`;
  if (!order.includes(active)) active = null;
  drawRows();
}

export function refresh() {
  arrange();
  if (!active) return select(order.find(isOpen) ?? order[0]);
  showField(active);
  summarise();
}

export function show(pageId) {
  arrange();
  const page = work.pages.find(({ id }) => id === Number(pageId));
  if (page) selectOn(page);
  else select(active && isOpen(active) ? active : order.find(isOpen) ?? active ?? order[0]);
}

const KEYS = {
  Enter: accept,
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  PageDown: () => step(10),
  PageUp: () => step(-10),
  Escape: () => isEdited(active) && takeBack(),
  "Ctrl z": takeBack,
  "Ctrl d": remove,
};

addEventListener("keydown", (event) => {
  if ($("#review-view").hidden || !active || event.isComposing) return;
  const action = KEYS[event.ctrlKey || event.metaKey ? `Ctrl ${event.key}` : event.key];
  if (!action || (action === accept && event.target.closest("button, a"))) return;
  event.preventDefault();
  if (!(event.repeat && (action === accept || action === remove))) action(); // a held key checks nothing
});
addEventListener("beforeunload", (event) => isEdited(active) && event.preventDefault());

on("field", (field) => {
  paintRow(field);
  paint(field);
  summarise();
});
handlers.pick = select;
handlers.add = async (page, box) => select(await addField(page, box));
queue.onscroll = drawRows;
new ResizeObserver(drawRows).observe(queue);
for (const button of document.querySelectorAll("#review-view .bar button")) {
  button.onmousedown = (event) => event.preventDefault(); // the keyboard stays with the list
}
$("#undo").onclick = takeBack;
$("#previous").onclick = () => selectOn(work.pages[work.pages.indexOf(active.sheet) - 1]);
$("#next").onclick = () => selectOn(work.pages[work.pages.indexOf(active.sheet) + 1]);
