// The browser's copy of the work. The server holds the truth, and `sync.js` brings it here.
// Events: "work" with the pages that changed, "field" when one changes here, and "answer" once that is stored.

export const work = { revision: null, pages: [], files: new Map(), forms: [], readers: [], spot_check: null };
const events = new EventTarget();
const pages = new Map();
const fields = new Map(); // a field keeps its object for good, so the list, the outbox and undo can hold it
const open = new Set();
let shared = new Map(); // each ID that is on several copies, with the fields that have it
const names = new Intl.Collator("en", { numeric: true });

export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));
export const tell = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

// A change counts here from the moment that it is made.
export const decisionOf = (field) => field.pending ?? field;
export const textOf = (field) => decisionOf(field).correction ?? field.text;
export const isDecided = (field) => decisionOf(field).correction !== null || decisionOf(field).removed;
export const isQuestioned = (field) => Boolean(field.conflict || (decisionOf(field).objection && !decisionOf(field).removed));
export const isUnread = (field) => field.status === "error" || Boolean(field.doubts?.includes("no-match"));
export const isDoubtful = (field) => (field.status === "review" && !isUnread(field)) || shared.has(field);
export const isOpen = (field) => field.isLive && (isQuestioned(field) || (isDoubtful(field) && !isDecided(field)));
export const countOpen = () => open.size;
export const allFields = () => work.pages.flatMap((page) => page.fields);
export const fieldById = (id) => fields.get(id);
export const pageById = (id) => pages.get(id);
export const isBusy = (file) => file.state === "waiting" || file.state === "reading";
export const duplicatesOf = (field) => shared.get(field)?.filter((other) => other !== field) ?? [];
export const failedSumsOf = (field) => field.sheet.failed_sums.filter((sum) => sum.fields.includes(field.id));

export function stateOf(field) {
  if (field.pending) return field.pending.hasFailed ? "unsaved" : "saving";
  if (isQuestioned(field)) return "questioned";
  if (field.removed) return "removed";
  return field.correction !== null ? "checked" : shared.has(field) ? "review" : field.status;
}

export const nameOf = (page) => (work.files.get(page.file_id)?.pages > 1 ? `${page.file}, page ${page.page}` : page.file);

// What an export would lack: pages with no reading, and pages that gave no table though one was asked for.
export function gaps() {
  const files = [...work.files.values()].filter((file) => file.missing);
  const errors = work.pages.filter((page) => page.unread);
  const tableless = work.pages.filter((page) => !page.unread && page.layout === "table" && !page.hasTable);
  return { files, errors, tableless, unread: files.reduce((count, file) => count + file.missing, errors.length) };
}

function recount(field) {
  open[isOpen(field) ? "add" : "delete"](field);
}

export function touch(field) {
  recount(field);
  tell("field", field);
}

export function takeField(fresh, known = fields.get(fresh.id) ?? {}) {
  fields.set(fresh.id, known);
  return Object.assign(known, fresh);
}

function setFields(page, live) {
  for (const field of page.fields) field.isLive = false;
  for (const field of live) Object.assign(field, { isLive: true, sheet: page });
  page.fields.forEach(recount);
  live.forEach(recount);
  Object.assign(page, { fields: live, hasTable: live.some((field) => field.table) });
}

function takePage({ fields: fresh, ...more }) {
  const page = Object.assign(pages.get(more.id) ?? { fields: [] }, more);
  pages.set(page.id, page);
  setFields(page, [...fresh.map((field) => takeField(field)), ...page.fields.filter((field) => field.id === null)]);
  return page;
}

// A box that the server has not heard of yet, or has refused.
export function showDrawn(field, isShown = true) {
  const others = field.sheet.fields.filter((other) => other !== field);
  setFields(field.sheet, isShown ? [...others, field] : others);
  tell("work", new Set([field.sheet]));
}

export function takeWork({ pages: fresh, files, file_ids: ids, ...more }) {
  const hasNews = more.trouble !== work.trouble || fresh;
  Object.assign(work, more);
  if (!hasNews) return;
  for (const file of files ?? []) work.files.set(file.id, file);
  const count = pages.size;
  const changed = new Set(fresh?.map(takePage));
  if (ids) forgetAllBut(new Set(ids));
  if (ids || pages.size !== count) {
    work.pages = [...pages.values()].sort((a, b) => names.compare(a.file, b.file) || a.file_id - b.file_id || a.page - b.page);
  }
  for (const field of findDuplicates()) changed.add(field.sheet);
  tell("work", changed);
}

// Gives the fields that have become duplicates, or have ceased to be.
function findDuplicates() {
  const ids = work.pages.flatMap((page) => (page.unique.length ? page.fields.filter((field) => field.value && page.unique.includes(field.name)) : []));
  const groups = Map.groupBy(ids, ({ form, name, value }) => JSON.stringify([form, name, value]));
  const before = shared;
  shared = new Map([...groups.values()].filter((group) => group.length > 1).flatMap((group) => group.map((field) => [field, group])));
  const changed = [...before.keys(), ...shared.keys()].filter((field) => before.has(field) !== shared.has(field));
  changed.forEach(recount);
  return changed;
}

function forgetAllBut(fileIds) {
  for (const id of work.files.keys()) if (!fileIds.has(id)) work.files.delete(id);
  for (const page of pages.values()) {
    if (fileIds.has(page.file_id)) continue;
    setFields(page, []);
    pages.delete(page.id);
  }
}
