// The browser's copy of the work, and the only code that changes it.
// Events: "pages" when pages come or go, and "field" when one field changes.

import { call } from "./api.js";
import { $, showProblem } from "./dom.js";

export const work = { pages: [], folder: "", model: null };
const events = new EventTarget();
const history = [];
const unsaved = new Set();
const open = new Set();
let writes = Promise.resolve();
let waiting = 0;

export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));

function tell(name, field) {
  if (!field) open.clear();
  for (const fields of field ? [[field]] : work.pages.map((page) => page.fields)) {
    for (const each of fields) open[isOpen(each) ? "add" : "delete"](each);
  }
  events.dispatchEvent(new CustomEvent(name, { detail: field }));
}

export const allFields = () => [].concat(...work.pages.map((page) => page.fields));
export const textOf = (field) => field.correction ?? field.text;
export const isDoubtful = (field) => field.status === "review" || field.status === "error";
export const isOpen = (field) =>
  field.unsaved || (isDoubtful(field) && field.correction === null && !field.removed);
export const countOpen = () => open.size;
export const canUndo = () => history.length > 0;
export const settled = () => writes;

export function stateOf(field) {
  if (field.saving) return "saving";
  if (field.unsaved) return "unsaved";
  if (field.removed) return "removed";
  return field.correction === null ? field.status : "checked";
}

export function nameOf(page) {
  const isAlone = !work.pages.some((other) => other.file_id === page.file_id && other !== page);
  return isAlone && page.page === 1 ? page.file : `${page.file}, page ${page.page}`;
}

// Fields that are known already keep their objects, which the undo history points to.
function adopt(page) {
  const known = work.pages.find((other) => other.id === page.id);
  const fields = new Map(known?.fields.map((field) => [field.id, field]));
  page.fields = page.fields.map((field) => {
    const { table, row, column } = field;
    return Object.assign(fields.get(field.id) ?? field, { table, row, column, sheet: page });
  });
  return known;
}

export function putPage(page) {
  const known = adopt(page);
  if (known) work.pages[work.pages.indexOf(known)] = page;
  else work.pages.push(page);
  tell("pages");
}

export async function load() {
  const fresh = await call("GET", "/work");
  fresh.pages.forEach(adopt);
  Object.assign(work, fresh);
  const alive = new Set(allFields());
  history.splice(0, Infinity, ...history.filter(({ field }) => alive.has(field)));
  for (const field of unsaved) if (!alive.has(field)) unsaved.delete(field);
  tell("pages");
}

// Writes go out one at a time, in order. A field counts as saved only once the server says so.
function write(field, marks) {
  Object.assign(field, marks, { saving: (field.saving ?? 0) + 1 });
  waiting += 1;
  $("#saving").textContent = "Saving…";
  tell("field", field);
  writes = writes.then(async () => {
    try {
      await call("PUT", `/fields/${field.id}`, marks);
      unsaved.delete(field);
    } catch (error) {
      unsaved.add(field);
      showProblem(`A change was not saved. ${error.message}`);
    }
    field.unsaved = unsaved.has(field);
    field.saving -= 1;
    if (--waiting === 0) $("#saving").textContent = unsaved.size ? "Some changes are not saved" : "All changes saved";
    tell("field", field);
  });
}

export function change(field, changes) {
  const before = { correction: field.correction, removed: field.removed };
  history.push({ field, before });
  write(field, { ...before, ...changes });
}

export function undo() {
  const step = history.pop();
  if (step) write(step.field, step.before);
  return step?.field;
}

export async function addField(page, box) {
  const answer = await call("POST", `/pages/${page.id}/fields`, { box });
  putPage(answer.page);
  const field = answer.page.fields.find(({ id }) => id === answer.id);
  history.push({ field, before: { correction: null, removed: true } });
  return field;
}

addEventListener("beforeunload", (event) => {
  if (waiting || unsaved.size) event.preventDefault();
});
