// One row of the review list: a field's picture, its reading, and what is known of it.

import { urlOf } from "./api.js";
import { $, fromTemplate, html, percent } from "./dom.js";
import { decisionOf, duplicatesOf, failedSumsOf, nameOf, stateOf, textOf } from "./work.js";

const SHORT = 5; // characters: two rivals of such a text fit before the reason, and one of a longer
const LONG = 9; // characters that fit in large type

export const cropOf = (field) => (field.box && field.id !== null ? urlOf(`/fields/${field.id}/crop?box=${field.box}`) : "");
export const labelOf = (field) => field.name ?? (field.table ? `row ${field.row}, column ${field.column}` : "");

export function captionOf(field) {
  const sure = `${percent(field.confidence)} sure`;
  const [twin] = duplicatesOf(field);
  const duplicate = twin && `${nameOf(twin.sheet)} has the same ID`;
  const finding = failedSumsOf(field)[0]?.reason ?? duplicate;
  const checked = field.correction === field.text ? "accepted" : `corrected from ${field.text || "nothing"}`;
  const isUnsure = field.text && field.doubts?.some((doubt) => doubt !== "sum");
  return {
    saving: "saving…",
    unsaved: "not saved yet: it is sent when the server is back",
    questioned: field.conflict
      ? `changed elsewhere; you had ${field.conflict.removed ? "removed it" : field.conflict.correction || "nothing"}`
      : `${field.objection}. Enter keeps it, or type it again`,
    checked: finding ? `${checked} · ${finding}` : checked,
    removed: "removed",
    blank: "blank",
    word: "a word: type to give it a text",
    ok: sure,
    review: [isUnsure && sure, duplicate, field.reason].filter(Boolean).join(" · "),
  }[stateOf(field)];
}

export const makeRow = () => fromTemplate("#row");

export function paintRow(row, field, isActive) {
  const input = $("input", row);
  const crop = cropOf(field);
  row.className = `row ${stateOf(field)}${isActive ? " active" : ""}${decisionOf(field).removed ? " struck" : ""}`;
  row.dataset.id = field.id;
  if (row.dataset.crop !== crop) $(".crop", row).replaceChildren(crop && html("img", { src: crop, alt: "The field as written" }));
  row.dataset.crop = crop;
  if (!isActive) input.value = textOf(field);
  input.classList.toggle("long", textOf(field).length > LONG);
  input.placeholder = field.status === "word" ? "word" : "empty";
  input.ariaLabel = $(".label", row).textContent = labelOf(field);
  input.ariaLabel ||= "Reading";
  const rivals = field.rivals.slice(0, field.text.length > SHORT ? 1 : 2).map(({ text, confidence }) =>
    html("button", { class: "rival", tabindex: -1, title: `Take this: ${percent(confidence)} likely` }, text),
  );
  const shown = JSON.stringify([field.rivals, captionOf(field)]);
  if (row.dataset.why !== shown) $(".why", row).replaceChildren(...rivals, ($(".why", row).title = captionOf(field)));
  row.dataset.why = shown;
}
