// One loop talks to the server: it sends the changes, and then fetches what is new. So no answer overtakes another.

import { call, keepTo } from "./api.js";
import { countUnsent, flush, recover } from "./outbox.js";
import { isBusy, on, takeWork, tell, work } from "./work.js";

const QUICK = 300; // milliseconds between rounds, while pages are being read
const SLOW = 1500;
export const link = { failure: null }; // why the last round failed, if it did
let wake = () => {};
let listeners = [];

async function round() {
  try {
    await flush();
    const isFirst = work.revision === null;
    takeWork(await call("GET", isFirst ? "/work" : `/work?since=${work.revision}`));
    keepTo(work.id);
    recover(isFirst);
    link.failure = null;
  } catch (error) {
    if (error.status === undefined) reportError(error);
    link.failure = error;
  }
  tell("link");
}

export async function run() {
  for (;;) {
    const served = listeners;
    listeners = [];
    await round();
    for (const listener of served) listener();
    if (listeners.length || (countUnsent() && !link.failure)) continue;
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, !link.failure && [...work.files.values()].some(isBusy) ? QUICK : SLOW);
    });
  }
}

// Resolves after a whole round that begins from now.
export function sync() {
  wake();
  return new Promise((resolve) => listeners.push(resolve));
}

// The server must have every change before it exports, teaches or draws a sample.
export async function settled() {
  do await sync();
  while (countUnsent() && !link.failure);
  if (link.failure) throw link.failure;
}

on("change", () => wake());
addEventListener("focus", () => wake());
