// Copies: every copy of a form as one row. A click on a cell goes to that field in Review.

import { call } from "./api.js";
import { $, counted, html, listed } from "./dom.js";
import { captionOf, cropOf } from "./row.js";
import { decisionOf, failedSumsOf, isOpen, nameOf, on, stateOf, textOf, work } from "./work.js";

const rows = new WeakMap();
let asked = null; // the revision that the findings are of

const formOf = (page) => page.fields.find((field) => field.form)?.form;

function cell(page, field) {
  if (!field) return html("td");
  const text = decisionOf(field).removed ? "" : field.pending ? textOf(field) : String(field.value ?? textOf(field));
  const kind = `${stateOf(field)}${failedSumsOf(field).length ? " summed" : ""}`;
  const picture = stateOf(field) === "word" && html("img", { loading: "lazy", src: cropOf(field), alt: "As written" });
  const link = html("a", { href: `#review/${page.id}/${field.id}`, title: captionOf(field) }, text || picture || (isOpen(field) ? "?" : "·"));
  return html("td", { class: kind }, link);
}

function row(page, names) {
  if (rows.get(page)?.names !== String(names)) {
    const named = new Map(page.fields.map((field) => [field.name, field]));
    const head = html("th", {}, html("a", { href: `#review/${page.id}`, title: nameOf(page) }, nameOf(page)));
    rows.set(page, Object.assign(html("tr", {}, head, ...names.map((name) => cell(page, named.get(name)))), { names: String(names) }));
  }
  return rows.get(page);
}

function grid([form, pages]) {
  const names = [...new Set(pages.flatMap((page) => page.fields.map((field) => field.name).filter(Boolean)))];
  const head = html("thead", {}, html("tr", {}, ...["File", ...names].map((name) => html("th", {}, name))));
  const table = html("table", {}, head, html("tbody", {}, ...pages.map((page) => row(page, names))));
  return html("section", {}, html("h2", {}, `${form}: ${pages.length.toLocaleString()} ${pages.length === 1 ? "copy" : "copies"}`), table);
}

async function showFindings() {
  if (asked !== null) return;
  asked = work.revision;
  try {
    const { findings } = await call("GET", "/findings");
    const sentences = findings.filter(({ kind }) => kind !== "sum").map(({ file, message }) => (file ? `${file}: ${message}` : message));
    const sums = findings.filter(({ kind }) => kind === "sum").length;
    if (sums) sentences.push(`Not adding up, and underlined: ${counted(sums, "sum")}.`);
    $("#findings").replaceChildren(sentences.length ? html("div", { class: "note" }, html("ul", {}, ...listed(sentences))) : "");
  } finally {
    const isStale = asked !== work.revision;
    asked = null;
    if (isStale && !$("#copies-view").hidden) showFindings();
  }
}

export function refresh() {
  $("#grids").replaceChildren(...[...Map.groupBy(work.pages.filter(formOf), formOf)].map(grid));
  showFindings();
}

export const show = refresh;

on("work", (pages) => {
  for (const page of pages) rows.delete(page);
  $("nav [href='#copies']").hidden = !work.pages.some((page) => page.layout === "form");
});
on("field", ({ sheet }) => rows.delete(sheet));
