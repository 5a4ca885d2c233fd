// Shows the view that the address names, keeps it up to date, and says in the header how the work stands.

import * as copies from "./copies.js";
import { $, counted, showProblem } from "./dom.js";
import * as draw from "./draw.js";
import * as form from "./editor.js";
import * as exporting from "./export.js";
import { countUnsent } from "./outbox.js";
import * as read from "./read.js";
import * as review from "./review.js";
import { loadSettings } from "./settings.js";
import { link, run } from "./sync.js";
import * as teach from "./teach.js";
import { resumeUploads, uploading } from "./uploads.js";
import { countOpen, gaps, isBusy, on, work } from "./work.js";

const views = { read, form, review, copies, export: exporting, teach, draw };
let current;
let hasChanged = false;

function route() {
  const [name, ...more] = location.hash.slice(1).split("/");
  current?.leave?.();
  const shown = Object.hasOwn(views, name) ? name : "read";
  for (const other of Object.keys(views)) $(`#${other}-view`).hidden = other !== shown;
  for (const tab of $("nav").children) tab.ariaCurrent = tab.hash === `#${shown === "form" ? "read" : shown}` ? "page" : null;
  current = views[shown];
  current.show?.(...more);
}

function showSaving() {
  const [open, unsent] = [countOpen(), countUnsent()];
  hasChanged ||= unsent > 0;
  $("#badge").textContent = open.toLocaleString();
  $("#badge").hidden = !open;
  const idle = review.isEdited() ? "Enter saves what you typed" : hasChanged ? "All changes saved" : "";
  $("#saving").textContent = !unsent ? idle : link.failure ? "Some changes are not saved" : "Saving…";
  const waiting = unsent ? ` ${counted(unsent, "change")} not saved yet will be sent when this work is served here again.` : "";
  $("#outage").textContent = link.failure ? link.failure.message + waiting : (work.trouble ?? "");
}

function showGaps() {
  const { unread, tableless } = gaps();
  const isReading = uploading.size > 0 || [...work.files.values()].some(isBusy);
  const lacks = [unread && `${counted(unread, "page")} not read`, tableless.length && `${tableless.length} without a table`];
  $("#gaps").textContent = [isReading && "Reading", ...lacks].filter(Boolean).join(" · ");
  $("#gaps").className = `dot ${isReading ? "saving" : "error"}`;
}

history.replaceState(null, "", `/${location.hash}`); // the key is in the cookie now
addEventListener("unhandledrejection", (event) => {
  showProblem(event.reason.message);
  if ("status" in event.reason) event.preventDefault(); // a refusal by the server is no fault of the page
});
$("#problem button").onclick = () => ($("#problem").hidden = true);
addEventListener("beforeunload", (event) => countUnsent() && event.preventDefault());
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (event.dataTransfer.files.length) return (current.drop ?? read.drop)(event.dataTransfer);
});
for (const name of ["field", "change", "link", "typing"]) on(name, showSaving);
on("work", showGaps);

run();
while (work.revision === null) await new Promise((resolve) => on("link", resolve));
loadSettings();
on("work", () => current.refresh?.());
addEventListener("hashchange", route);
route();
resumeUploads();
