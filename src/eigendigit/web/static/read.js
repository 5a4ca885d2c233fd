// Read: send files, follow the progress, and show each page with its boxes.

import { call, jsonLines, send } from "./api.js";
import { $, counted, fromTemplate, html, showProblem, svg } from "./dom.js";
import { allFields, countOpen, isOpen, load, nameOf, putPage, stateOf, work } from "./work.js";

const MAX_BYTES = 999e6;
const AT_ONCE = 2;
let tiles = new WeakMap();
let batch = null;

function form(entries) {
  const data = new FormData();
  for (const [name, value] of entries) data.append(name, value);
  return data;
}

function options() {
  const entries = [["layout", $("#options").elements.layout.value]];
  for (const rule of $("#rules").children) {
    const columns = $(".columns", rule).value.trim();
    for (const name of ["pattern", "range", "allowed"]) {
      const value = $(`.${name}`, rule).value.trim();
      if (value) entries.push([name, columns ? `${columns}=${value}` : value]);
    }
  }
  return entries;
}

function addRule() {
  const rule = fromTemplate("#rule");
  $(".roster", rule).onchange = async ({ target }) => {
    const [file] = target.files;
    target.value = "";
    const list = (column) => call("POST", "/roster", form([["file", file], ["column", column]]));
    const answer = await list("").catch((error) => {
      if (error.code !== "several-columns") throw error;
      const column = prompt(`${error.message}\n\nWhich column?`);
      return column && list(column);
    });
    if (answer) $(".allowed", rule).value = `${answer.values.join("; ")};`;
  };
  $("#rules").append(rule);
}

async function readFile({ file, settings }, signal) {
  if (file.size > MAX_BYTES) return showProblem(`${file.name} is over 1 GB. Split it, or use eigendigit read.`);
  const response = await send("POST", "/files", form([...settings, ["file", file]]), signal);
  let share = 0;
  for await (const line of jsonLines(response)) {
    if (line.error) throw new Error(line.error);
    batch.done += 1 / line.pages;
    share = line.page.page / line.pages;
    showProgress(line.pages > 1 ? `${file.name}, page ${line.page.page} of ${line.pages}` : file.name);
    putPage(line.page);
  }
  if (share < 1) throw new Error(`Reading ${file.name} stopped early. Drop it again to finish.`);
}

function showProgress(name) {
  const file = Math.min(Math.floor(batch.done + 1e-6) + 1, batch.total);
  $("#progress span").textContent = `Reading file ${file} of ${batch.total}: ${name}`;
  Object.assign($("#progress progress"), { max: batch.total, value: batch.done });
}

async function readFiles(files) {
  if (!files.length) return;
  const isRunning = batch !== null;
  batch ??= { queue: [], total: 0, done: 0, stopper: new AbortController() };
  const { queue, stopper } = batch;
  const settings = options();
  for (const file of files) queue.push({ file, settings });
  batch.total += files.length;
  if (isRunning) return;
  $("#problem").hidden = true;
  $("#progress").hidden = false;
  showProgress(files[0].name);
  const worker = async () => {
    while (queue.length && !stopper.signal.aborted) {
      await readFile(queue.shift(), stopper.signal).catch((error) => {
        if (!stopper.signal.aborted) showProblem(error.message);
        stopper.abort();
      });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  batch = null;
  await load().finally(() => ($("#progress").hidden = batch === null));
}

async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (let part; (part = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    files.push(...(await Promise.all(part.map(filesIn))).flat());
  }
  return files;
}

function preview(page) {
  if (!page.width) return [html("p", {}, `Not read: ${page.fields[0].reason}.`)];
  const outlines = {};
  for (const field of page.fields) {
    const [left, top, right, bottom] = field.box;
    const state = stateOf(field);
    if (state === "blank" || state === "removed") continue;
    outlines[state] = `${outlines[state] ?? ""}M${left} ${top}H${right}V${bottom}H${left}Z`;
  }
  const paths = Object.entries(outlines).map(([state, d]) => svg("path", { class: state, d }));
  return [
    html("img", { loading: "lazy", alt: "", src: `/api/pages/${page.id}/thumbnail` }),
    svg("svg", { viewBox: `0 0 ${page.width} ${page.height}` }, ...paths),
  ];
}

function tile(page) {
  const open = page.fields.filter(isOpen).length;
  const state = !page.width ? "error" : open ? "review" : "ok";
  const summary = `${counted(page.fields.length, "field")}${open ? `, ${open} to check` : ""}`;
  const name = nameOf(page);
  const remove = html("button", { title: "Delete this file from the work", "aria-label": `Delete ${page.file}` }, "✕");
  remove.onclick = async () => {
    if (!confirm(`Delete all pages of ${page.file} from this work, with their corrections? Your own file stays.`)) return;
    await call("DELETE", `/files/${page.file_id}`);
    await load();
  };
  const link = html(
    "a",
    { href: `#review/${page.id}` },
    html("div", { class: "preview" }, ...preview(page)),
    html("strong", { title: name }, name),
    html("small", { class: `dot ${state}` }, page.width ? summary : "error"),
  );
  return html("div", { class: "card tile" }, link, remove);
}

export function refresh() {
  const gallery = $("#gallery");
  work.pages.forEach((page, index) => {
    if (!tiles.has(page)) tiles.set(page, tile(page));
    const there = gallery.children[index];
    if (!there) gallery.append(tiles.get(page));
    else if (there !== tiles.get(page)) there.replaceWith(tiles.get(page));
  });
  while (gallery.children.length > work.pages.length) gallery.lastChild.remove();
  const totals = `${counted(work.pages.length, "page")}, ${counted(allFields().length, "field")}`;
  $("#read-summary h2").textContent = `${totals}, ${countOpen().toLocaleString()} to check`;
  $("#read-summary").hidden = !work.pages.length;
}

export function show() {
  tiles = new WeakMap();
  refresh();
}

$("#files").onchange = ({ target }) => {
  const files = [...target.files];
  target.value = "";
  readFiles(files);
};
$("#options").onsubmit = (event) => event.preventDefault();
$("#add-rule").onclick = addRule;
$("#stop").onclick = () => batch?.stopper.abort();
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const dropped = [...event.dataTransfer.items].filter(({ kind }) => kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
  });
  if (dropped.length) location.hash = "read";
  readFiles((await Promise.all(dropped)).flat());
});
addRule();
