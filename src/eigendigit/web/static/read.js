// Read: send files, follow the server's reading of them, and show each page with its boxes.

import { call, urlOf } from "./api.js";
import { $, button, counted, html, listed, showProblem, svg } from "./dom.js";
import { outline, upright } from "./paper.js";
import { settings, showFault, showForms } from "./settings.js";
import { sync } from "./sync.js";
import { droppedFiles, sendFiles, stopUploads, uploading } from "./uploads.js";
import { countOpen, isBusy, isOpen, nameOf, on, stateOf, work } from "./work.js";

const tiles = new WeakMap();
const inBatch = new Set(); // the ids of the files that the progress bar counts
let skipped = [];

const files = () => [...work.files.values()];
const isComing = (file) => isBusy(file) || uploading.has(file.id);

async function withSettings(act) {
  try {
    await act(settings());
    $("#problem").hidden = true;
  } catch (error) {
    if (!showFault(error)) throw error;
    $("#options [aria-invalid]")?.focus();
    return showProblem(`Nothing was read. ${error.message}`);
  }
  await sync();
}

const readFiles = (named) => named.length && withSettings(async (chosen) => (skipped = await sendFiles(named, chosen)));
const readAgain = (ids) => withSettings((chosen) => call("POST", "/reading", { files: ids, settings: chosen }));
const goOn = (some) => call("POST", "/reading", { files: some.map(({ id }) => id) }).then(sync);

async function typeIn(page, form) {
  await call("POST", `/pages/${page.id}/copy`, { form });
  await sync();
  location.hash = `review/${page.id}`;
}

async function remove(some, question) {
  if (question && !confirm(question)) return;
  for (const { id } of some) await call("DELETE", `/files/${id}`);
  await sync();
}

const removeFile = (file) =>
  remove([file], `Delete all pages of ${file.name} from this work, with their corrections? Your own file stays.`);

function preview(page) {
  if (!page.width) return [html("p", {}, `Not read: ${page.unread}.`)];
  const outlines = {};
  for (const field of page.fields) {
    const state = stateOf(field);
    if (field.box && !["blank", "word", "removed"].includes(state)) outlines[state] = (outlines[state] ?? "") + outline(field.box);
  }
  const { width, height, matrix } = upright(page);
  const paths = Object.entries(outlines).map(([state, d]) => svg("path", { class: state, d, transform: matrix }));
  return [
    html("img", { loading: "lazy", alt: "", src: urlOf(`/pages/${page.id}/thumbnail?turns=${page.turns}`) }),
    svg("svg", { viewBox: `0 0 ${width} ${height}` }, ...paths),
  ];
}

function tile(page) {
  const file = work.files.get(page.file_id);
  const open = page.fields.filter(isOpen).length;
  const lacks = page.layout === "table" && !page.hasTable;
  const state = page.unread || lacks ? "error" : open ? "review" : "ok";
  const summary = `${lacks ? "no table, " : ""}${counted(page.fields.length, "field")}${open ? `, ${open} to check` : ""}`;
  const name = nameOf(page);
  const link = html(
    "a",
    !page.unread ? { href: `#review/${page.id}` } : {},
    html("div", { class: "preview" }, ...preview(page)),
    html("strong", { title: name }, name),
    html("small", { class: `dot ${state}` }, !page.unread ? summary : page.width ? "matches no form" : "not read"),
  );
  const again = button("↻", () => readAgain([file.id]), { title: "Read this file again, with the settings above", "aria-label": `Read ${file.name} again` });
  const drop = button("✕", () => removeFile(file), { title: "Delete this file from the work", "aria-label": `Delete ${file.name}` });
  const offer = (form) => button(page.forms.length > 1 ? `Type it in as ${form}` : "Type it in", () => typeIn(page, form), { class: "type-in" });
  const offers = page.unread && page.width ? page.forms.map(offer) : [];
  return html("div", { class: "card tile" }, link, ...offers, html("div", { class: "tools" }, again, drop));
}

function showGallery() {
  const gallery = $("#gallery");
  const shown = [...gallery.children];
  work.pages.forEach((page, index) => {
    if (!tiles.has(page)) tiles.set(page, tile(page));
    if (!shown[index]) gallery.append(tiles.get(page));
    else if (gallery.children[index] !== tiles.get(page)) gallery.insertBefore(tiles.get(page), gallery.children[index]);
  });
  while (gallery.children.length > work.pages.length) gallery.lastChild.remove();
  const fields = work.pages.reduce((count, page) => count + (page.unread ? 0 : page.fields.length), 0);
  $("#read-summary h2").textContent = `${counted(work.pages.length, "page")}, ${counted(fields, "field")}, ${countOpen().toLocaleString()} to check`;
  $("#read-summary").hidden = !work.pages.length;
}

function showProgress() {
  const coming = files().filter(isComing);
  if (!coming.length) inBatch.clear();
  for (const { id } of coming) inBatch.add(id);
  $("#progress").hidden = !coming.length;
  $("#again").disabled = coming.length > 0;
  if (!coming.length) return;
  const { name, done, pages } = coming.find(({ state }) => state === "reading") ?? coming[0];
  const finished = inBatch.size - coming.length;
  const where = pages > 1 ? `${name}, page ${Math.min(done + 1, pages)} of ${pages}` : name;
  $("#progress span").textContent = `Reading file ${finished + 1} of ${inBatch.size}: ${where}`;
  const value = coming.reduce((sum, file) => sum + file.done / file.pages, finished);
  Object.assign($("#progress progress"), { max: inBatch.size, value });
}

function notice(title, items, ...actions) {
  return items.length ? [html("div", { class: "note" }, html("div", { class: "bar" }, html("h2", {}, title), ...actions), html("ul", {}, ...listed(items)))] : [];
}

function showNotices() {
  const stopped = files().filter(({ state }) => state === "stopped");
  const absent = files().filter((file) => file.state === "expected" && !isComing(file));
  const progress = (file) => [`${file.name}: ${file.done ? `${file.done} of ${file.pages} pages read` : "not begun"} `, button("Delete", () => removeFile(file), { class: "quiet" })];
  const notes = files().flatMap(({ name, notices }) => notices.map((text) => `${name}: ${text}`));
  $("#read-notices").replaceChildren(
    ...notice("Reading was stopped", stopped.map(progress), button("Go on", () => goOn(stopped))),
    ...notice("These have not arrived. Drop them again", absent.map(({ name }) => name), button("Leave them out", () => remove(absent))),
    ...notice("Skipped, as they are not images or PDFs", skipped),
    ...notice("Notices", notes),
  );
}

export function refresh() {
  showForms();
  showProgress();
  showNotices();
  showGallery();
}

export const show = refresh;

export async function drop(transfer) {
  location.hash = "read";
  await readFiles(await droppedFiles(transfer));
}

on("work", (pages) => pages.forEach((page) => tiles.delete(page)));
on("field", ({ sheet }) => tiles.delete(sheet));
for (const input of [$("#files"), $("#folder-files")]) {
  input.onchange = () => {
    const named = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
    input.value = "";
    return readFiles(named);
  };
}
$("#again").onclick = async () => {
  const arrived = files().filter(({ state }) => state !== "expected");
  const absent = arrived.filter(({ kept }) => !kept);
  await readAgain(arrived.filter(({ kept }) => kept).map(({ id }) => id));
  if (absent.length) showProblem(`Not read again, as the work folder has no copy: ${counted(absent.length, "file")}, such as ${absent[0].name}. Drop those again.`);
};
$("#stop").onclick = async () => {
  stopUploads();
  await call("DELETE", "/reading");
  await sync();
};
