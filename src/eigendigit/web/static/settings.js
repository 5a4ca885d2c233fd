// The settings of the Read view. The server keeps them as they are typed, and says which box is at fault.

import { call } from "./api.js";
import { clearFaults, fill, markFault, showRoster, valuesOf } from "./boxes.js";
import { $, fromTemplate, html } from "./dom.js";
import { work } from "./work.js";

const options = $("#options");
const rosters = new WeakMap();
let forms = [];
let saving = Promise.resolve();

export function settings() {
  const rules = [...$("#rules").children].map((rule) => ({ ...valuesOf(rule), roster: rosters.get(rule) }));
  return { layout: options.elements.layout.value, rules, forms, ...valuesOf($("#totals-boxes")), ...valuesOf($("#decimal-box")) };
}

// True if the error is a mistake in one of these boxes.
export function showFault({ where, message }) {
  clearFaults(options);
  if (!where) return false;
  const group = where[0] === "rules" ? $("#rules").children[where[1]] : where[0] === "forms" ? $("#form-choice") : $("#totals-boxes");
  markFault(group, where.at(-1), message);
  return true;
}

// Half a range is no mistake yet, so faults show only when a box is left.
function save(showsFault) {
  options.dataset.layout = options.elements.layout.value;
  saving = saving.catch(() => {}).then(async () => {
    const { error: message, where } = await call("PUT", "/settings", settings());
    if (!where || where[0] === "forms") clearFaults(options);
    else if (showsFault) showFault({ where, message });
  });
}

function addRule(values = {}) {
  const rule = fromTemplate("#rule");
  fill(rule, values);
  rosters.set(rule, values.roster ?? {});
  showRoster(rule, rosters.get(rule), (roster) => {
    rosters.set(rule, roster);
    save(true);
  });
  $("#rules").append(rule);
}

function formChoice({ id, name, fields }) {
  const box = Object.assign(html("input", { type: "checkbox" }), { checked: forms.includes(id) });
  box.oninput = () => (forms = [...forms.filter((other) => other !== id), ...(box.checked ? [id] : [])]);
  return html("li", {}, html("label", {}, box, name, html("small", {}, `${fields} fields`)), html("a", { href: `#form/${id}` }, "Edit"));
}

export function showForms() {
  forms = forms.filter((id) => work.forms.some((form) => form.id === id));
  const shown = JSON.stringify([work.forms, forms]);
  if ($("#forms").dataset.shown !== shown) $("#forms").replaceChildren(...work.forms.map(formChoice));
  $("#forms").dataset.shown = shown;
}

export function useForm(id) {
  forms = [...forms, id];
  options.elements.layout.value = "form";
  showForms();
  save(false);
}

export function loadSettings() {
  const { layout, rules, forms: chosen } = work.settings;
  options.elements.layout.value = options.dataset.layout = layout;
  forms = chosen;
  (rules.length ? rules : [{}]).forEach((rule) => addRule(rule));
  fill($("#totals-boxes"), work.settings);
  fill($("#decimal-box"), work.settings);
  $("details", options).open = Boolean($(".roster-chip:not([hidden])", options)) || [...options.querySelectorAll("[data-box]")].some((box) => box.value);
}

options.onsubmit = (event) => event.preventDefault();
options.oninput = () => save(false);
options.onchange = () => save(true);
$("#add-rule").onclick = () => addRule();
