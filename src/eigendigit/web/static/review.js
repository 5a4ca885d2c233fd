// Review: the keys and clicks that decide fields. Each acts only on the field that the user sees.

import { $, keyOf } from "./dom.js";
import { fieldAt, inputOf, isInView, list, reorder, repaint, scrollTo } from "./list.js";
import { forget, inOrder, nextToCheck, sample } from "./order.js";
import { addField, canUndo, change, undo } from "./outbox.js";
import { showProgress, showSum, sumInView } from "./panels.js";
import { neighbour, paint, showField } from "./sheet.js";
import { decisionOf, failedSumsOf, fieldById, isDecided, isOpen, isQuestioned, on, pageById, tell, textOf } from "./work.js";

// Nobody reacts sooner than this many milliseconds, so an earlier key was meant for what showed before.
const REACTION = 250;
const view = $("#review-view");
let shown = null; // the active field as the user saw it
let movedAt = -Infinity; // when the page last went to a field by itself
let changedAt = -Infinity; // and when it last changed what the active one says
let lastLeft = null; // the field that the user decided with their last key
let wasTyped = false; // and whether they typed its text

const typed = () => inputOf(list.active).value.trim();
export const isEdited = () => Boolean(list.active) && typed() !== shown.text;
const isJustNow = (moment) => performance.now() - moment < REACTION;

function reset() {
  const input = inputOf(list.active);
  shown = { text: textOf(list.active), version: list.active.version, wasOpen: isOpen(list.active) };
  input.value = shown.text;
  if (document.activeElement === input) input.select();
}

function decide(changes) {
  const { version } = shown;
  shown.text = typed(); // so that it is no longer an edit, and the change refreshes it
  change(list.active, changes, version);
  reset();
}

function keepEdit() {
  if (isEdited()) decide({ correction: typed(), removed: false, confirmed: false });
}

function select(field) {
  if (!field) return;
  const before = list.active;
  if (before !== field) keepEdit();
  list.active = field;
  if (!field.isLive || (before && !before.isLive)) reorder(inOrder());
  scrollTo(field);
  if (before !== field) reset();
  repaint(before);
  repaint(field);
  inputOf(field).focus({ preventScroll: true });
  inputOf(field).select();
  showAround();
}

function showAround() {
  showField(list.active);
  showSum(list.active);
  showProgress(list.order.length);
  $("#undo").disabled = !canUndo();
}

function selectUnasked(field) {
  movedAt = performance.now();
  select(field);
}

const beside = (by) => list.order[Math.max(0, Math.min(list.order.length - 1, list.order.indexOf(list.active) + by))];

function advance(isTyped = false) {
  [lastLeft, wasTyped] = [list.active, isTyped];
  select(nextToCheck(list.order, list.active) ?? beside(1));
}

function accept() {
  const field = list.active;
  const isTyped = isEdited();
  if (isTyped) keepEdit();
  else if (field.id === null && !isDecided(field)) return; // its reading is on the way
  else if (!isDecided(field)) decide({ correction: shown.text, confirmed: true });
  else if (isQuestioned(field)) decide({ confirmed: true });
  advance(isTyped);
}

// For a sum that is wrong on the paper.
function acceptSum() {
  if (!failedSumsOf(list.active).length || isEdited()) return accept();
  for (const field of sumInView(list.active)) if (!isDecided(field)) change(field, { correction: field.text, confirmed: true });
  advance();
}

function remove() {
  reset();
  decide({ removed: !decisionOf(list.active).removed });
  if (decisionOf(list.active).removed) advance();
}

function takeBack() {
  if (isEdited()) reset();
  else select(undo());
  changedAt = -Infinity;
}

// The server's word on the active field never replaces what the user is typing.
function renewActive() {
  if (!list.active || isEdited()) return;
  if (textOf(list.active) === shown.text) shown.version = list.active.version;
  else {
    changedAt = performance.now();
    reset();
  }
}

function arrange() {
  if (list.active && !pageById(list.active.sheet.id)) list.active = null;
  const order = inOrder();
  const isEmpty = !order.length && !list.active;
  $("#nothing").hidden = !isEmpty;
  $("#queue-pane").hidden = $("#page-pane").hidden = isEmpty;
  reorder(order);
  renewActive();
}

// Where the last decision leads, now that its sums have been checked again, if that is not here.
function afterSums() {
  const { active } = list;
  const failing = failedSumsOf(lastLeft).flatMap((sum) => sum.fields.map(fieldById));
  const isMended = shown.wasOpen && active.isLive && !isOpen(active) && !isDecided(active);
  if (!failing.includes(active) && failing.some(isOpen)) return list.order.find((field) => isOpen(field) && failing.includes(field));
  if (wasTyped && failing.length && !failing.some(isOpen) && active !== lastLeft) return lastLeft; // nothing else would show a slip
  return isMended && nextToCheck(list.order, active);
}

export function refresh() {
  arrange();
  if (!list.active) return selectUnasked(nextToCheck(list.order) ?? list.order[0]);
  const next = lastLeft && !isEdited() && afterSums();
  if (next) selectUnasked(next);
  else showAround();
}

// A key of the browser, or a dropped file, leaves the view and not the field.
export const leave = keepEdit;

function selectOn(page) {
  select(page && list.order.find((field) => field.sheet === page));
}

export function show(pageId, fieldId) {
  if (!list.active?.isLive) list.active = null;
  lastLeft = null;
  arrange();
  const page = pageById(Number(pageId));
  const wanted = fieldById(Number(fieldId));
  if (wanted?.isLive) select(wanted);
  else if (page && !page.unread) selectOn(page);
  else select(list.active && isOpen(list.active) ? list.active : (nextToCheck(list.order) ?? list.active ?? list.order[0]));
}

const DECIDING = { Enter: accept, "Shift Enter": acceptSum, "Ctrl d": remove };
const MOVING = {
  ArrowDown: () => select(beside(1)),
  ArrowUp: () => select(beside(-1)),
  PageDown: () => select(beside(10)),
  PageUp: () => select(beside(-10)),
  Escape: () => isEdited() && reset(),
  "Ctrl z": takeBack,
};

addEventListener("keydown", (event) => {
  if (view.hidden || !list.active || event.isComposing) return;
  const key = keyOf(event);
  const isTyping = /^(Shift )?(.|Backspace|Delete)$/.test(key);
  if (!(isTyping || DECIDING[key] || MOVING[key])) return;
  if (/Enter| $/.test(key) && event.target.closest("button, a")) return;
  const wasInView = isInView(list.active);
  lastLeft = null;
  if (!isTyping || isJustNow(movedAt)) event.preventDefault();
  if (MOVING[key]) return MOVING[key]();
  if (isJustNow(movedAt)) movedAt = performance.now(); // and so is the rest of a run of keys
  if (!wasInView) scrollTo(list.active);
  if (event.target !== inputOf(list.active)) select(list.active);
  const isUnseen = !wasInView || event.repeat || isJustNow(movedAt) || (isJustNow(changedAt) && !isEdited());
  if (!isUnseen) DECIDING[key]?.();
});

// The second click of a double click would land on the row that the first has brought there.
$("#queue").onmousedown = (event) => {
  const field = fieldAt(event.target);
  if (!field || (field === list.active && event.target === inputOf(field))) return;
  event.preventDefault();
  lastLeft = null;
  if (event.detail < 2 && (field !== list.active || !event.target.closest("button"))) select(field);
};
$("#queue").onclick = ({ target, detail }) => {
  if (detail > 1 || fieldAt(target) !== list.active || isJustNow(movedAt)) return;
  if (target.matches(".rival")) inputOf(list.active).value = target.textContent;
  if (target.matches(".rival, .accept")) accept();
  if (target.matches(".remove")) remove();
};
for (const name of ["input", "keyup"]) $("#queue").addEventListener(name, () => tell("typing"));
$("#queue").addEventListener("focusin", ({ target }) => fieldAt(target) !== list.active && select(fieldAt(target)));
$("#queue").addEventListener("focusout", ({ target }) => document.hasFocus() && target === inputOf(list.active) && keepEdit());
view.addEventListener("mousedown", (event) => event.target.closest(".bar button, #sum") && event.preventDefault()); // the keyboard stays with the list
addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());

on("work", (pages) => pages.forEach(forget));
on("field", (field) => {
  if (view.hidden || !list.active) return;
  if (field === list.active) renewActive();
  repaint(field);
  paint(field);
  showProgress(list.order.length);
  $("#undo").disabled = !canUndo();
});
on("answer", (field) => {
  if (!view.hidden && field === lastLeft && isQuestioned(field) && !isEdited()) selectUnasked(field);
});
on("sample", () => select(sample().find((field) => !isDecided(field))));
on("pick", (field) => {
  lastLeft = null;
  select(field);
});
on("box", ({ page, box }) => tell("pick", addField(page, box)));
$("#accept-sum").onclick = ({ detail }) => detail < 2 && acceptSum();
$("#undo").onclick = takeBack;
$("#previous").onclick = () => selectOn(neighbour(-1));
$("#next").onclick = () => selectOn(neighbour(1));
