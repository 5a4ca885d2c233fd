// Around the review list: how much is left, the spot check, and the fields of a sum that fails.

import { call } from "./api.js";
import { $, button, counted, html } from "./dom.js";
import { sample } from "./order.js";
import { cropOf, labelOf } from "./row.js";
import { settled } from "./sync.js";
import { countOpen, failedSumsOf, fieldById, gaps, isDecided, stateOf, tell, textOf, work } from "./work.js";

const OFFER = "How far can you trust the rest? Check 60 sure and blank fields, picked at random.";

export function showProgress(count) {
  const open = countOpen();
  const due = sample().filter((field) => !isDecided(field)).length;
  const done = open || due ? "" : gaps().unread ? "Some pages are not read" : "Nothing doubtful is left";
  $("#left").textContent = done || (open ? `${open.toLocaleString()} to check, of ${counted(count, "field")}` : `Spot check: ${due} to go`);
  $("#finished").hidden = $("#spot").hidden = !done;
  $("#spot p").textContent = work.spot_check?.report || OFFER;
  $("#spot button").textContent = work.spot_check?.report && !work.spot_check.pages_since ? "Check more" : "Spot check";
}

export function showSum(active) {
  const [sum] = failedSumsOf(active);
  $("#sum").hidden = !sum;
  if (!sum) return;
  const members = sum.fields.map(fieldById);
  const strip = $("#sum-fields");
  const crops = members.map(cropOf);
  if (strip.dataset.shown !== String([sum.fields, crops])) {
    const chip = (field, at) => button(crops[at] && html("img", { src: crops[at], alt: "" }), () => tell("pick", field), { tabindex: -1 });
    strip.replaceChildren(...members.map(chip));
    for (const made of strip.children) made.append(html("b"), html("small"));
    strip.dataset.shown = [sum.fields, crops];
  }
  members.forEach((field, at) => {
    const chip = strip.children[at];
    chip.className = `${stateOf(field)}${field === active ? " active" : ""}`;
    $("b", chip).textContent = `${field === members.at(-1) ? "= " : ""}${textOf(field) || "·"}`;
    $("small", chip).textContent = field.name ?? `r${field.row} c${field.column}`;
    chip.title = labelOf(field);
  });
  $(".active", strip).scrollIntoView({ block: "nearest" });
  $("#sum h2").textContent = sum.reason[0].toUpperCase() + sum.reason.slice(1);
  $("#accept-sum").hidden = members.every(isDecided);
}

// The fields of the active one's sum that the user can see now: a long sum scrolls.
export function sumInView(active) {
  const strip = $("#sum-fields");
  const { top, bottom } = strip.getBoundingClientRect();
  const isInView = (chip) => chip.top >= top - 1 && chip.bottom <= bottom + 1;
  return failedSumsOf(active)[0].fields.filter((_, at) => isInView(strip.children[at].getBoundingClientRect())).map(fieldById);
}

export async function drawSample() {
  await settled();
  await call("POST", "/spot-check", {});
  await settled();
}

$("#spot button").onclick = async ({ detail }) => {
  if (detail > 1) return;
  await drawSample();
  tell("sample");
};
