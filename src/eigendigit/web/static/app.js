// Shows the view that the address names, and keeps it up to date.

import { $, showProblem } from "./dom.js";
import * as draw from "./draw.js";
import { exportView, teachView } from "./finish.js";
import * as read from "./read.js";
import * as review from "./review.js";
import { countOpen, load, on } from "./work.js";

const views = { read, review, export: exportView, teach: teachView, draw };
let current;

function route() {
  const [name, argument] = location.hash.slice(1).split("/");
  const shown = Object.hasOwn(views, name) ? name : "read";
  for (const other of Object.keys(views)) {
    $(`#${other}-view`).hidden = other !== shown;
    $(`nav [href="#${other}"]`).ariaCurrent = other === shown ? "page" : null;
  }
  current = views[shown];
  current.show?.(argument);
}

function count() {
  const open = countOpen();
  $("#badge").textContent = open.toLocaleString();
  $("#badge").hidden = !open;
}

addEventListener("unhandledrejection", ({ reason }) => showProblem(reason.message));
$("#problem button").onclick = () => ($("#problem").hidden = true);

await load().catch((error) => showProblem(error.message));
on("pages", () => current.refresh?.());
on("pages", count);
on("field", count);
addEventListener("hashchange", route);
route();
count();
