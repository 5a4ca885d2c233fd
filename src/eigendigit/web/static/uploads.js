// Files on their way to the server. It is told all their names first, so it misses any that do not come,
// and the browser keeps them until they have, so a reload or a restart only delays them.

import { call } from "./api.js";
import { showProblem } from "./dom.js";
import { sync } from "./sync.js";
import { tell, work } from "./work.js";

const PAUSE = 1500; // milliseconds before another try
const MAX_BYTES = 1e9; // the server hangs up on more, and the browser would not show why
export const uploading = new Map(); // by the id that the server expects each under
let stopper = null;

const opening = Object.assign(indexedDB.open("eigendigit"), { onupgradeneeded: () => opening.result.createObjectStore("uploads") });
const database = new Promise((resolve) => Object.assign(opening, { onsuccess: () => resolve(opening.result), onerror: () => resolve(null) }));

// If the browser cannot keep a file, it is sent all the same.
async function onShelf(act) {
  const request = (await database) && act((await database).transaction("uploads", "readwrite").objectStore("uploads"));
  return request && new Promise((resolve) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => resolve() }));
}

function forget(id) {
  uploading.delete(id);
  onShelf((shelf) => shelf.delete([work.id, id]));
}

async function upload(id, file, signal) {
  try {
    await file.slice(0, 1).arrayBuffer(); // else a file that has gone would look like a server that has
    await call("PUT", `/files/${id}/content`, file, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error.mayPass) return new Promise((resolve) => setTimeout(resolve, PAUSE));
    if (error.status !== 404) showProblem(`${file.name} was not read. ${error.message}`);
  }
  forget(id);
  sync();
}

async function drain() {
  if (stopper) return;
  while (uploading.size) {
    stopper = new AbortController();
    await upload(...uploading.entries().next().value, stopper.signal);
  }
  stopper = null;
  await sync();
  tell("work", new Set());
}

// `named` has pairs of a path and a file. Gives the paths that were left out, as being no pictures.
export async function sendFiles(named, settings) {
  const { files: ids } = await call("POST", "/batches", { names: named.map(([name]) => name), settings });
  for (const [at, id] of ids.entries()) {
    const [name, file] = named[at];
    if (id === null) continue;
    if (file.size > MAX_BYTES) showProblem(`${name} is over the limit of 1 GB. Split it, or use eigendigit read.`);
    else uploading.set(id, file);
    if (uploading.has(id)) onShelf((shelf) => shelf.put({ id, file }, [work.id, id]));
  }
  drain();
  return named.filter((_, at) => ids[at] === null).map(([name]) => name);
}

export async function resumeUploads() {
  const kept = await onShelf((shelf) => shelf.getAll(IDBKeyRange.bound([work.id, 0], [work.id, Infinity])));
  for (const { id, file } of kept ?? []) uploading.set(id, file);
  drain();
}

export function stopUploads() {
  [...uploading.keys()].forEach(forget);
  stopper?.abort();
}

// Each file in and below what was dropped, with its path.
export async function droppedFiles({ items }) {
  const asked = (ask) => new Promise(ask);
  async function below(entry) {
    if (entry.isFile) return [[entry.fullPath.slice(1), await asked((...ends) => entry.file(...ends))]];
    const reader = entry.createReader();
    const found = [];
    for (let part; (part = await asked((...ends) => reader.readEntries(...ends))).length; ) {
      found.push(await Promise.all(part.filter(({ name }) => !name.startsWith(".")).map(below)));
    }
    return found.flat(2);
  }
  const dropped = [...items].filter(({ kind }) => kind === "file").map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? below(entry) : [[file.name, file]];
  });
  return (await Promise.all(dropped)).flat();
}
