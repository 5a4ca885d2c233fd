// The review list as a window on its fields: only the rows in view exist, and the active one.

import { $ } from "./dom.js";
import { makeRow, paintRow } from "./row.js";

const ROW = 92; // pixels, as in the style sheet
const SPARE = 5;
const queue = $("#queue");
const rows = new Map();
export const list = { order: [], active: null };

export const inputOf = (field) => rows.has(field) && $("input", rows.get(field));
export const fieldAt = (element) => [...rows].find(([, row]) => row.contains(element))?.[0];

export function repaint(field) {
  if (rows.has(field)) paintRow(rows.get(field), field, field === list.active);
}

export function draw() {
  const first = Math.max(0, Math.floor(queue.scrollTop / ROW) - SPARE);
  const last = Math.ceil((queue.scrollTop + queue.clientHeight) / ROW) + SPARE;
  const wanted = new Map(list.order.slice(first, last).map((field, index) => [field, first + index]));
  if (list.active) wanted.set(list.active, list.order.indexOf(list.active));
  for (const [field, row] of rows) {
    if (wanted.has(field)) continue;
    rows.delete(field);
    row.remove();
  }
  for (const [field, index] of wanted) {
    if (!rows.has(field)) {
      rows.set(field, queue.firstChild.appendChild(makeRow()));
      repaint(field);
    }
    rows.get(field).style.top = `${index * ROW}px`;
  }
}

// The active row stays where it is on the screen, even if it is no longer among the fields.
export function reorder(order) {
  const { active } = list;
  const before = list.order.indexOf(active);
  if (active && !active.isLive) order.splice(Math.max(before, 0), 0, active);
  const wasAt = queue.scrollTop;
  list.order = order;
  queue.firstChild.style.height = `${order.length * ROW}px`;
  if (before >= 0) queue.scrollTop = wasAt + (order.indexOf(active) - before) * ROW;
  draw();
  for (const field of rows.keys()) repaint(field);
}

export function isInView(field) {
  const middle = (list.order.indexOf(field) + 0.5) * ROW - queue.scrollTop;
  return middle > 0 && middle < queue.clientHeight;
}

export function scrollTo(field) {
  const top = list.order.indexOf(field) * ROW;
  const margin = Math.max(0, Math.min(2 * ROW, (queue.clientHeight - ROW) / 2));
  queue.scrollTop = Math.min(Math.max(queue.scrollTop, top + ROW + margin - queue.clientHeight), top - margin);
  draw();
}

queue.onscroll = draw;
new ResizeObserver(draw).observe(queue);
