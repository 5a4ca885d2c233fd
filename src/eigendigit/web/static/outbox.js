// The user's changes, from when they are made until the server has them. They outlive the tab.
// Each field has at most one, `pending`: the state that it should have, and the version that this replaces.

import { call } from "./api.js";
import { showProblem } from "./dom.js";
import { decisionOf, pageById, showDrawn, takeField, tell, touch, work } from "./work.js";

const waiting = new Set();
const history = [];
const prefix = () => `eigendigit:${work.id}:`;
const isSame = (a, b) => a.correction === b.correction && a.removed === b.removed;
const isThere = ({ field }) => pageById(field.sheet.id);

export const countUnsent = () => waiting.size;
export const canUndo = () => history.some(isThere);

const forgetSteps = (field) => history.splice(0, Infinity, ...history.filter((step) => step.field !== field));

// A box that has no id yet is kept with its page and its edges.
function remember(field) {
  const { id, sheet, box, pending } = field;
  if (field.key) localStorage.removeItem(field.key);
  field.key = prefix() + (id ?? `${sheet.id}/${box}`);
  if (pending) localStorage.setItem(field.key, JSON.stringify({ id, pageId: sheet?.id, box, pending }));
  else localStorage.removeItem(field.key);
}

function post(field, marks, seenVersion) {
  const version = field.pending?.version ?? (field.version === field.ownVersion ? field.version : seenVersion);
  Object.assign(field, { pending: { ...marks, version, sent: field.pending?.sent ?? [] }, conflict: null });
  waiting.add(field);
  remember(field);
  touch(field);
  tell("change");
}

function marksOf(field) {
  const { correction, removed, objection, confirmed } = decisionOf(field);
  return { correction, removed, confirmed: confirmed ?? !objection };
}

// `seenVersion` is the one that the user was looking at.
export function change(field, changes, seenVersion = field.version) {
  history.push({ field, before: marksOf(field) });
  post(field, { ...marksOf(field), ...changes }, seenVersion);
}

export function undo() {
  history.splice(0, Infinity, ...history.filter(isThere));
  const step = history.pop();
  if (step) post(step.field, step.before, step.field.ownVersion ?? step.field.version);
  return step?.field;
}

// The field exists here at once, so that what the user types next goes into it.
export function addField(sheet, box) {
  const field = { id: null, sheet, box, added: true, text: "", status: "review", reason: "reading…", rivals: [] };
  Object.assign(field, { correction: null, removed: false });
  history.push({ field, before: { correction: null, removed: true } });
  waiting.add(field);
  showDrawn(field);
  tell("change");
  return field;
}

// Take over what another tab could not send. One that is open may still be sending the rest itself.
export function recover(takesAll) {
  for (const [key, stored] of Object.entries(localStorage)) {
    if (!key.startsWith(prefix())) continue;
    const { id, pageId, box, pending } = JSON.parse(stored);
    if ([...waiting].some((field) => field.key === key) || !(takesAll || pending.hasFailed)) continue;
    if (id === null && !pageById(pageId)) continue;
    const field = Object.assign(id === null ? addField(pageById(pageId), box) : takeField({ id }), { key, pending });
    waiting.add(field);
    touch(field);
  }
}

function settle(field, answer, sent) {
  takeField(answer, field);
  field.ownVersion = field.version;
  if (field.pending === sent) field.pending = null;
  else if (field.pending) field.pending.version = field.version;
}

async function deliver(field) {
  if (field.id === null) {
    const { id, page } = await call("POST", `/pages/${field.sheet.id}/fields`, { box: field.box });
    return settle(field, page.fields.find((one) => one.id === id) ?? { id }, null);
  }
  const { pending } = field;
  const { correction, removed, confirmed, version, sent } = pending;
  const earlier = sent.filter((marks) => !isSame(marks, pending));
  sent.splice(0, Infinity, ...earlier, { correction, removed });
  try {
    settle(field, await call("PUT", `/fields/${field.id}`, { correction, removed, confirmed, version }), pending);
  } catch (error) {
    if (!error.field) throw error;
    if (earlier.some((marks) => isSame(marks, error.field))) return settle(field, error.field, null); // ours, unanswered
    takeField(error.field, field);
    Object.assign(field, { conflict: field.pending, pending: null });
    forgetSteps(field); // undoing them would undo the other's change
    showProblem(`Your change${correction ? ` to ${correction}` : ""} was not saved. ${error.message} Please look at it again.`);
  }
}

// Send everything, in order. If the server is away this throws, and the changes wait for the next call.
export async function flush() {
  for (const field of waiting) {
    try {
      while (field.id === null || field.pending) await deliver(field);
    } catch (error) {
      if (error.mayPass) throw markUnsent(error);
      showProblem(`A change was not saved. ${error.message}`);
      field.pending = null;
      if (field.id === null) dropDrawn(field);
    } finally {
      remember(field);
    }
    waiting.delete(field);
    touch(field);
    tell("answer", field);
  }
}

function markUnsent(error) {
  for (const field of waiting) {
    if (!field.pending || field.pending.hasFailed) continue;
    field.pending.hasFailed = true;
    remember(field);
    touch(field);
  }
  return error;
}

function dropDrawn(field) {
  forgetSteps(field);
  showDrawn(field, false);
}
