// Export and Teach: what becomes of the checked fields.

import { call } from "./api.js";
import { $, counted, html, percent, showFigures } from "./dom.js";
import { allFields, countOpen, load, settled, work } from "./work.js";

const FEWEST = 5;
let isTeaching = false;

async function showExport() {
  await settled();
  const fields = allFields().filter((field) => !field.removed);
  const open = countOpen();
  showFigures($("#totals"), {
    Pages: work.pages.length,
    Fields: fields.length,
    Checked: fields.filter((field) => field.correction !== null).length,
    "To check": open,
  });
  $("#unchecked").hidden = !open;
  $("#unchecked").textContent = `${counted(open, "doubtful field")} will go out unchecked, and marked as such.`;
  $("#stack-choice").hidden = !fields.some((field) => field.table);
  $("#folder").textContent = work.folder;
}

function showTeach() {
  const count = allFields().filter((field) => /^[-.,\d]*\d[-.,\d]*$/.test(field.correction ?? "") && field.box && !field.removed).length;
  const label = count < FEWEST ? `Check ${counted(FEWEST - count, "more number")} first` : `Teach from ${counted(count, "checked number")}`;
  $("#teach").textContent = isTeaching ? "Teaching…" : label;
  $("#teach").disabled = isTeaching || count < FEWEST;
  $("#model").textContent = work.model ?? "the bundled model";
}

function verdict({ examples, left_out: leftOut, before, after }) {
  return [
    `Measured on ${counted(examples, "example")}, each while it was held back.`,
    leftOut > 0 && `Left out ${leftOut}, where the text did not seem to match the ink.`,
    after > before ? "The next pages are read with the taught model." : "The result is no better on these examples.",
    after < before && "So the reader keeps its weights, and only its confidence changes.",
  ].filter(Boolean).join(" ");
}

$("#stack").onchange = ({ target }) => {
  $("#xlsx").href = `/api/export?format=xlsx${target.checked ? "&stack=1" : ""}`;
};

$("#teach").onclick = async () => {
  isTeaching = true;
  showTeach();
  try {
    await settled();
    const result = await call("POST", "/teach");
    const figures = html("dl", { class: "figures" });
    showFigures(figures, { "Right before": percent(result.before), "Right after": percent(result.after) });
    $("#taught").replaceChildren(figures, html("p", {}, verdict(result)));
    await load();
  } finally {
    isTeaching = false;
    showTeach();
  }
};

export const exportView = { show: showExport, refresh: showExport };
export const teachView = { show: showTeach, refresh: showTeach };
