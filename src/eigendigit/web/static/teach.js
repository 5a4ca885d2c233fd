// Teach: adapt the reader in use, and list the readers so that the user can go back to one.

import { call } from "./api.js";
import { $, button, counted, html, percent, showFigures } from "./dom.js";
import { settled, sync } from "./sync.js";
import { allFields, work } from "./work.js";

const FEWEST = 5;
let isTeaching = false;

const isExample = (field) => /^[-+.,/:\d½]*[\d½][-.,]*$/.test(field.correction ?? "") && field.box && !field.removed && !field.objection;
const nameOf = ({ model }) => model?.split(/[\\/]/).at(-1) ?? "The bundled model";

function readerRow(reader) {
  const { number, examples, before, after, in_use: isInUse } = reader;
  const use = button("Use", () => call("PUT", "/reader", { number }).then(sync), { "aria-label": `Use ${nameOf(reader)}` });
  const scores = examples ? [examples.toLocaleString(), percent(before), percent(after)] : ["", "", ""];
  return html("tr", {}, ...[nameOf(reader), ...scores, isInUse ? html("b", {}, "In use") : use].map((cell) => html("td", {}, cell)));
}

export function refresh() {
  const examples = allFields().filter(isExample);
  const taughtTo = work.readers.find((reader) => reader.in_use)?.version ?? -1;
  const lacking = FEWEST - examples.filter((field) => field.version > taughtTo).length;
  const label = lacking > 0 ? `Check ${counted(lacking, "more number")} first` : `Teach from ${counted(examples.length, "checked number")}`;
  $("#teach").textContent = isTeaching ? "Teaching…" : label;
  $("#teach").disabled = isTeaching || lacking > 0;
  $("#readers tbody").replaceChildren(...work.readers.map(readerRow));
  $("#readers").hidden = work.readers.length < 2;
  $("#model").textContent = work.model ?? "the bundled model";
}

export const show = refresh;

function verdict({ new: fresh, left_out: leftOut, before, after, taken }) {
  return [
    `Measured on ${counted(fresh, "example")} that the reader in use had not been taught, each while it was held back.`,
    leftOut > 0 && `Left out ${leftOut}, where the text did not seem to match the ink.`,
    !taken && "The result is no better, so the reader in use stays as it is.",
    taken && (after > before ? "The result is better." : "The result reads these equally well."),
    taken && "It reads the next pages. To use it on these, press Read again under Read.",
  ].filter(Boolean).join(" ");
}

$("#teach").onclick = async () => {
  isTeaching = true;
  refresh();
  try {
    await settled();
    const result = await call("POST", "/teach");
    const figures = html("dl", { class: "figures" });
    showFigures(figures, { "Right before": percent(result.before), "Right after": percent(result.after) });
    $("#taught").replaceChildren(figures, html("p", {}, verdict(result)));
    await sync();
  } finally {
    isTeaching = false;
    refresh();
  }
};
