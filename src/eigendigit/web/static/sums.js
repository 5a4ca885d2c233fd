// The editor's list of sums: for each, the fields to add up, their total, and how far off it may be.

import { $, fromTemplate, html } from "./dom.js";
import { isNumber } from "./draft.js";

function sumBoxes(draft, check, onChange) {
  const group = fromTemplate("#check");
  const numbers = draft.fields.filter(isNumber);
  const parts = numbers.filter((field) => field !== check.equals).map((field) => {
    const box = Object.assign(html("input", { type: "checkbox" }), { checked: check.sum.includes(field) });
    box.onchange = () => {
      check.sum = [...check.sum.filter((other) => other !== field), ...(box.checked ? [field] : [])];
      onChange(false);
    };
    return html("label", {}, box, field.name);
  });
  $(".parts", group).replaceChildren(...parts);
  const equals = $("[data-box=equals]", group);
  equals.replaceChildren(...numbers.map((field) => new Option(field.name)));
  equals.selectedIndex = numbers.indexOf(check.equals);
  equals.onchange = () => {
    check.equals = numbers[equals.selectedIndex];
    onChange(true);
  };
  const within = Object.assign($("[data-box=within]", group), { value: check.within });
  within.oninput = () => {
    check.within = within.value;
    onChange(false);
  };
  $("button", group).onclick = () => {
    draft.checks.splice(draft.checks.indexOf(check), 1);
    onChange(true);
  };
  return group;
}

// `onChange` is told whether the list must be drawn again.
export function showSums(draft, onChange) {
  $("#checks").replaceChildren(...draft.checks.map((check) => sumBoxes(draft, check, onChange)));
  $("#add-check").disabled = draft.fields.filter(isNumber).length < 2;
}
