// Boxes that users type in: their values as an object, a roster in place of typed values, and the one at fault.

import { call, multipart } from "./api.js";
import { $, counted, html } from "./dom.js";

const boxesIn = (group) => [...group.querySelectorAll("[data-box]")];
const valueKey = (box) => (box.type === "checkbox" ? "checked" : "value");

export const valuesOf = (group) => Object.fromEntries(boxesIn(group).map((box) => [box.dataset.box, box[valueKey(box)]]));

export function fill(group, values) {
  for (const box of boxesIn(group)) box[valueKey(box)] = values[box.dataset.box] ?? "";
}

export function clearFaults(within) {
  for (const note of within.querySelectorAll(".fault")) note.remove();
  for (const box of within.querySelectorAll("[aria-invalid]")) box.ariaInvalid = null;
}

export function markFault(group, name, message) {
  const box = $(`[data-box="${name}"]`, group);
  if (box) box.ariaInvalid = true;
  group.append(html("p", { class: "fault", role: "alert" }, message));
  group.closest("details")?.setAttribute("open", "");
  return box;
}

async function sendRoster(file) {
  const list = (column) => call("POST", "/roster", multipart({ file, column }));
  const answer = await list("").catch((error) => {
    if (error.code !== "several-columns") throw error;
    const column = prompt(`${error.message}\n\nWhich column?`);
    return column && list(column);
  });
  return answer && { id: answer.id, name: answer.name, count: answer.values.length };
}

// The values of a roster stay on the server. The page holds only its id, name and count.
export function showRoster(group, roster, onChange) {
  const chip = $(".roster-chip", group);
  chip.hidden = !roster.id;
  $("[data-box=allowed]", group).hidden = Boolean(roster.id);
  $("span", chip).textContent = roster.id ? `${counted(roster.count, "value")} from ${roster.name}` : "";
  const take = (chosen) => {
    showRoster(group, chosen, onChange);
    onChange(chosen);
  };
  $("button", chip).onclick = () => take({});
  $(".roster", group).onchange = async (event) => {
    event.stopPropagation();
    const [file] = event.target.files;
    event.target.value = "";
    const chosen = file && (await sendRoster(file));
    if (chosen) take(chosen);
  };
}
