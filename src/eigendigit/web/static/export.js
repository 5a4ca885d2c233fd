// Export: what the file will hold and lack, and saving it once the server has every change.

import { call, send } from "./api.js";
import { $, counted, download, html, listed, showFigures } from "./dom.js";
import { drawSample } from "./panels.js";
import { settled } from "./sync.js";
import { allFields, countOpen, decisionOf, gaps, isBusy, isUnread, nameOf, work } from "./work.js";

function note(kind, title, items = []) {
  return html("div", { class: `note ${kind}` }, html("strong", {}, title), html("ul", {}, ...listed(items)));
}

function warnings() {
  const { files, errors, unread } = gaps();
  const open = countOpen();
  const lacking = (file) => `${file.name}: ${file.done ? `${file.missing} of ${file.pages} pages` : file.state === "expected" ? "not arrived" : "not begun"}`;
  const causes = [...files.map(lacking), ...errors.map((page) => `${nameOf(page)}: ${page.unread}`)];
  const isStacked = $("#stack").checked;
  const tableless = isStacked ? work.pages.filter((page) => !page.unread && !page.hasTable && page.layout !== "form") : gaps().tableless;
  const sums = work.pages.flatMap((page) => page.failed_sums.map(({ reason }) => `${nameOf(page)}: ${reason}`));
  return [
    [...work.files.values()].some(isBusy) && note("error", "Reading is still going on."),
    unread && note("error", `Not read, and marked as such: ${counted(unread, "page")}.`, causes),
    tableless.length && note("error", `No table, so left out of ${isStacked ? "the" : "any"} stack: ${counted(tableless.length, "page")}.`, tableless.map(nameOf)),
    open && note("review", `${counted(open, "doubtful field")} will go out unchecked, and marked as such.`),
    sums.length && note("review", `Not adding up, and marked as such: ${counted(sums.length, "sum")}.`, sums),
  ].filter(Boolean);
}

export function refresh() {
  const fields = allFields().filter((field) => !decisionOf(field).removed && !isUnread(field));
  showFigures($("#totals"), {
    Pages: work.pages.filter((page) => !page.unread).length,
    Fields: fields.length,
    Checked: fields.filter((field) => decisionOf(field).correction !== null).length,
    "To check": countOpen(),
  });
  $("#warnings").replaceChildren(...warnings());
  $("#trust span").textContent = work.spot_check?.report || "No spot check has measured how far the sure fields can be trusted.";
  $("#trust button").hidden = Boolean(work.spot_check?.report && !work.spot_check.pages_since);
  $("#trust").hidden = !fields.length;
  $("#stack-choice").hidden = !work.pages.some((page) => page.hasTable);
  $("#folder").textContent = work.folder;
}

const showNotices = (notices) => $("#exported").replaceChildren(notices.length ? note("review", "About this file", notices) : "");

export async function show() {
  showNotices([]);
  refresh();
  if (!work.pages.some((page) => page.layout === "form")) return;
  const { findings } = await call("GET", "/findings"); // such as that a form has changed since its copies were read
  showNotices(findings.filter(({ kind }) => ["note", "duplicate", "absent"].includes(kind)).map(({ message }) => message));
}

async function save(format) {
  await settled().catch((error) => {
    throw Object.assign(error, { message: `Nothing was exported, as it might lack your last changes. ${error.message}` });
  });
  const stack = format === "xlsx" && $("#stack").checked && !$("#stack-choice").hidden;
  const response = await send("GET", `/export?format=${format}${stack ? "&stack=1" : ""}`);
  const notices = JSON.parse(response.headers.get("Eigendigit-Notices"));
  await download(response, `numbers.${format}`);
  showNotices(notices);
}

for (const format of ["xlsx", "csv", "jsonl"]) {
  const button = $(`#${format}`);
  button.onclick = () => {
    button.disabled = true;
    return save(format).finally(() => (button.disabled = false));
  };
}
$("#stack").onchange = refresh;
$("#trust button").onclick = async () => {
  await drawSample();
  location.hash = "review";
};
