// Form: mark the fields on one copy, try them on another, and save.

import { call, multipart, send, urlOf } from "./api.js";
import { clearFaults, fill, markFault, showRoster, valuesOf } from "./boxes.js";
import { $, button, counted, download, html, keyOf, svg } from "./dom.js";
import * as drafts from "./draft.js";
import { frame, under, watchDrags } from "./paper.js";
import { useForm } from "./settings.js";
import { showSums } from "./sums.js";
import { sync } from "./sync.js";

const REDRAWN = 0.3; // the overlap from which a dragged box is the chosen field's new box
const view = $("#form-view");
const drawing = $("#form-sheet");
const boxes = $("#field-boxes");
const history = []; // the draft as JSON, before each change to its boxes
const ownKind = new WeakSet(); // fields whose kind is no longer guessed from their name
let formId = null;
let draft = null;
let picture = null;
let chosen = null;

const combOf = ({ box }) => drafts.combAround(box, picture.cells);
const repeatBoxes = (axis) => drafts.boxesAfter(draft, picture, chosen.box, axis, Math.min(Number($("#repeats").value), 200) || undefined);

function drawFields() {
  const size = Math.max(picture.width, picture.height) / 90;
  const marks = draft.fields.map((field) => {
    const label = svg("text", { x: field.box[0] + size / 4, y: field.box[1] + size, "font-size": size }, field.name);
    return svg("g", { class: `checked${field === chosen ? " active" : ""}` }, svg("rect", frame(field.box)), label);
  });
  $("#form-fields").replaceChildren(...marks);
  const chip = (field) => button(field.name || "?", () => choose(field), { "aria-pressed": field === chosen });
  $("#field-list").replaceChildren(...draft.fields.map(chip));
  $("#field-count").textContent = counted(draft.fields.length, "field");
  $("#form-undo").disabled = !history.length;
  boxes.dataset.kind = chosen?.kind ?? "";
  $("#field-comb").hidden = !chosen || !combOf(chosen);
  for (const [axis, words] of chosen ? ["along the row", "down"].entries() : []) {
    const count = repeatBoxes(axis).length;
    Object.assign($("#repeat").children[axis + 1], { disabled: !count, textContent: `${count ? `+${count} ` : ""}${words}` });
  }
}

function changed(redrawsSums = true) {
  drafts.keep(formId, draft);
  clearFaults(view);
  drawFields();
  if (redrawsSums) showSums(draft, changed);
}

function choose(field) {
  chosen = field;
  boxes.hidden = !field;
  $("#form-hint").hidden = Boolean(field);
  if (field) {
    fill(boxes, field);
    showRoster(boxes, field.roster, (roster) => {
      field.roster = roster;
      changed();
    });
  }
  drawFields();
  if (field && matchMedia("(hover: hover)").matches) $("[data-box=name]", boxes).select();
}

// `act` gives the field to choose afterwards.
function edit(act) {
  history.push(JSON.stringify(drafts.toJson(draft)));
  choose(act());
  changed();
}

async function open(json) {
  const fresh = json && (picture?.id === json.picture ? picture : await call("GET", `/pictures/${json.picture}`));
  [draft, picture] = [json && drafts.fromJson(json), fresh];
  $("#form-start").hidden = Boolean(draft);
  $("#form-picture").hidden = $("#form-panel").hidden = !draft;
  if (!draft) return;
  for (const field of draft.fields) ownKind.add(field);
  const { id, width, height, cells } = picture;
  drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  $("#form-paper").replaceChildren(
    svg("image", { width, height, preserveAspectRatio: "none", href: urlOf(`/pictures/${id}/image`) }),
    ...cells.map((cell) => svg("rect", { class: "cell", ...frame(cell) })),
  );
  fill($("#form-name"), draft);
  $("#form-delete").textContent = formId ? "Delete" : "Discard";
  $("#trial").replaceChildren();
  clearFaults(view);
  showSums(draft, changed);
  choose(null);
}

export async function show(id) {
  formId = Number(id) || null;
  history.length = 0;
  await open(null);
  await open(drafts.kept(formId) ?? (formId && (await call("GET", `/forms/${formId}`))));
}

async function begin(files) {
  if (!files.length) return;
  if (files.some(({ name }) => /\.toml$/i.test(name))) {
    const parts = new FormData();
    for (const file of files) parts.append("file", file);
    await open(await call("POST", "/drafts", parts));
  } else {
    const { id } = await call("POST", "/pictures", multipart({ file: files[0] }));
    await open({ name: files[0].name.replace(/\.[^.]*$/, ""), picture: id, fields: [], checks: [] });
  }
  changed();
}

// Run a request about the draft. If the server finds a mistake in it, go there and say so.
async function submit(request) {
  clearFaults(view);
  try {
    return await request(drafts.toJson(draft));
  } catch (error) {
    if (!error.where) throw error;
    const [part, at] = error.where;
    if (part === "fields") choose(draft.fields[at]);
    const group = { fields: boxes, checks: $("#checks").children[at], name: $("#form-name") }[part];
    markFault(group, error.where.at(-1), error.message)?.focus();
    group.scrollIntoView({ block: "nearest" });
  }
}

function trialRow({ name, text, value, status, reason, crop }) {
  const said = status === "word" ? "a picture" : (value ?? text) === "" ? "blank" : String(value ?? text);
  const cells = [name ?? "", crop ? html("img", { src: crop, alt: "" }) : "", [html("b", {}, name ? said : ""), html("small", {}, reason)]];
  return html("tr", { class: status }, ...cells.map((cell) => html("td", {}, ...[cell].flat())));
}

async function tryOn([file]) {
  if (!file) return;
  $("#trial").replaceChildren(html("p", { class: "hint" }, `Reading ${file.name}…`));
  const answer = await submit((json) => call("POST", "/trials", multipart({ file, draft: JSON.stringify(json) }))).finally(() => $("#trial").replaceChildren());
  if (!answer) return;
  $("#trial").replaceChildren(html("h2", {}, `Tried on ${file.name}`), html("table", {}, ...answer.fields.map(trialRow)));
  $("#trial").scrollIntoView({ block: "start" });
}

async function save() {
  const answer = await submit((json) => (formId ? call("PUT", `/forms/${formId}`, json) : call("POST", "/forms", json)));
  if (!answer) return false;
  drafts.discard(formId);
  await sync();
  useForm((formId = answer.id));
  return true;
}

function takeBack() {
  if (history.length) open(JSON.parse(history.pop())).then(changed);
}

export const drop = ({ files }) => (draft ? tryOn : begin)([...files]);

watchDrags(drawing, {
  onBox(dragged) {
    const box = dragged.map((edge, at) => Math.round(Math.max(0, Math.min(edge, at % 2 ? picture.height : picture.width))));
    if (box[0] === box[2] || box[1] === box[3]) return;
    drawing.classList.remove("adding");
    $("#form-add").ariaPressed = false;
    edit(() => (chosen && drafts.overlap(chosen.box, box) > REDRAWN ? Object.assign(chosen, { box }) : drafts.addField(draft, box)));
  },
  onPoint(point) {
    const field = under(point, draft.fields);
    const cell = under(point, picture.cells, (box) => box);
    if (field || !cell) choose(field ?? null);
    else edit(() => drafts.addField(draft, cell));
  },
});

boxes.oninput = ({ target }) => {
  if (!target.dataset.box) return drawFields();
  Object.assign(chosen, valuesOf(boxes));
  if (target.dataset.box === "kind") ownKind.add(chosen);
  if (target.dataset.box === "name" && !ownKind.has(chosen)) $("[data-box=kind]", boxes).value = chosen.kind = drafts.kindFor(chosen.name) ?? "decimal";
  changed();
};
$("#form-name").oninput = () => {
  Object.assign(draft, valuesOf($("#form-name")));
  changed(false);
};
for (const axis of [0, 1]) {
  $("#repeat").children[axis + 1].onclick = () =>
    edit(() => {
      drafts.repeat(draft, chosen, repeatBoxes(axis));
      $("#repeats").value = "";
      return null;
    });
}
$("#field-comb").onclick = () => edit(() => Object.assign(chosen, { box: combOf(chosen) }));
$("#field-delete").onclick = () =>
  edit(() => {
    draft.fields.splice(draft.fields.indexOf(chosen), 1);
    return null;
  });
$("#add-check").onclick = () =>
  edit(() => {
    drafts.addSum(draft);
    return null;
  });
for (const [input, act] of [[$("#form-files"), begin], [$("#trial-file"), tryOn]]) {
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    return act(files);
  };
}
$("#form-turn").onclick = async () => {
  const { id } = await call("POST", `/pictures/${picture.id}/turned`);
  const json = drafts.toJson(draft);
  history.push(JSON.stringify(json));
  const turned = ([left, top, right, bottom]) => [picture.height - bottom, left, picture.height - top, right];
  await open({ ...json, picture: id, fields: json.fields.map((field) => ({ ...field, box: turned(field.box) })) });
  changed();
};
$("#form-add").onclick = ({ target }) => (target.ariaPressed = drawing.classList.toggle("adding"));
$("#form-zoom").onclick = ({ target }) => (target.ariaPressed = drawing.classList.toggle("zoomed"));
$("#form-undo").onclick = takeBack;
$("#form-save").onclick = async () => (await save()) && (location.hash = "read");
$("#form-download").onclick = async () => {
  if (!(await save())) return;
  window.history.replaceState(null, "", `#form/${formId}`);
  await download(await send("GET", `/forms/${formId}/archive`), `${draft.name}.zip`);
};
$("#form-delete").onclick = async () => {
  if (!confirm(formId ? `Delete the form ${draft.name}? The copies read with it stay.` : "Discard this form?")) return;
  drafts.discard(formId);
  if (formId) await call("DELETE", `/forms/${formId}`).then(sync);
  location.hash = "read";
};
addEventListener("keydown", (event) => {
  if (!view.hidden && keyOf(event) === "Ctrl z" && !event.target.matches("input")) takeBack();
});
