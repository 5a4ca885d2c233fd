// The form that is being made, and the changes to it. The browser keeps it until it is saved.

import { area, under } from "./paper.js";
import { work } from "./work.js";

// Words in a name that say what kind its field is. Only whole ones count: a candidate is no date.
const KINDS = { date: ["date", "birthday"], time: ["time"], id: ["roll", "id", "code"], picture: ["name", "surname", "signature", "signed"] };
const ALIKE = 0.3; // how much the next cell's width or height may differ, as a share
const BLANK = { kind: "decimal", range: "", pattern: "", allowed: "", roster: {}, order: "", required: false, luhn: false, unique: true };

export const isNumber = (field) => field.kind === "integer" || field.kind === "decimal";

export function kindFor(name) {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase().split(/\P{L}/u);
  return Object.keys(KINDS).find((kind) => KINDS[kind].some((word) => words.includes(word)));
}

// Here a sum holds its fields themselves, so that renaming one does not break it.
export function fromJson({ fields, checks, ...more }) {
  const all = fields.map((field) => ({ ...BLANK, ...field }));
  const named = (name) => all.find((field) => field.name === name);
  return { ...more, fields: all, checks: checks.map((one) => ({ ...one, sum: one.sum.map(named), equals: named(one.equals) })) };
}

export function toJson({ name, picture, fields, checks }) {
  const sums = checks.map(({ sum, equals, within }) => ({
    sum: fields.filter((field) => sum.includes(field) && field !== equals && isNumber(field)).map((field) => field.name.trim()),
    equals: fields.includes(equals) ? equals.name.trim() : "",
    within,
  }));
  return { name, picture, fields, checks: sums };
}

const shelf = (formId) => `eigendigit-draft:${work.id}:${formId ?? "new"}`;
export const keep = (formId, draft) => localStorage.setItem(shelf(formId), JSON.stringify(toJson(draft)));
export const kept = (formId) => JSON.parse(localStorage.getItem(shelf(formId)));
export const discard = (formId) => localStorage.removeItem(shelf(formId));

// q1 gives q2, and 1a gives 1b.
function following(name) {
  if (/\d[a-y]$/i.test(name)) return name.slice(0, -1) + String.fromCharCode(name.charCodeAt(name.length - 1) + 1);
  const [, head, number, tail] = name.match(/^(.*?)(\d+)(\D*)$/) ?? [name, `${name} `, "1", ""];
  return head + String(Number(number) + 1).padStart(number.length, "0") + tail;
}

function freeName(draft, name) {
  while (draft.fields.some((field) => field.name === name)) name = following(name);
  return name;
}

export function addField(draft, box) {
  draft.fields.push({ ...BLANK, name: freeName(draft, "field1"), box: box.map(Math.round) });
  return draft.fields.at(-1);
}

// How much two boxes are one: what they share, over what they cover.
export function overlap(a, b) {
  const both = Math.max(0, Math.min(a[2], b[2]) - Math.max(a[0], b[0])) * Math.max(0, Math.min(a[3], b[3]) - Math.max(a[1], b[1]));
  return both / (area(a) + area(b) - both);
}

const middle = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
const sides = ([left, top, right, bottom]) => [right - left, bottom - top];

// The printed cell of like size beside a box: to its right for axis 0, and below it for 1.
function cellAfter(box, cells, axis) {
  const point = middle(box).map((at, along) => at + (along === axis ? sides(box)[axis] : 0));
  const isAlike = (cell) => sides(cell).every((side, along) => Math.abs(side / sides(box)[along] - 1) < ALIKE);
  return under(point, cells.filter((cell) => isAlike(cell) && overlap(cell, box) < 0.5), (cell) => cell);
}

// The row of one-digit boxes that a box is one of, if it is.
export function combAround(box, cells) {
  const [width, height] = sides(box);
  const rows = cells.filter((cell) => sides(cell)[0] > 1.5 * width && Math.abs(sides(cell)[1] / height - 1) < ALIKE);
  return under(middle(box), rows, (cell) => cell);
}

// Up to `most` boxes after one. They follow the printed cells, and with a count they go on past those.
export function boxesAfter(draft, picture, box, axis, most) {
  const boxes = [];
  while (boxes.length < (most ?? Infinity)) {
    const step = sides(box)[axis];
    box = cellAfter(box, picture.cells, axis) ?? (most && box.map((edge, at) => edge + (at % 2 === axis ? step : 0)));
    if (!box || box[2] > picture.width || box[3] > picture.height || draft.fields.some((field) => overlap(field.box, box) > 0.5)) break;
    boxes.push(box);
  }
  return boxes;
}

export function repeat(draft, field, boxes) {
  let last = field;
  for (const box of boxes) {
    const next = { ...field, box, name: freeName(draft, following(last.name)) };
    draft.fields.splice(draft.fields.indexOf(last) + 1, 0, next);
    last = next;
  }
}

// The likeliest sum: a field called total, or else the last number, adds up the numbers that no sum has yet.
export function addSum(draft) {
  const summed = draft.checks.flatMap((one) => [...one.sum, one.equals]);
  const free = draft.fields.filter((field) => isNumber(field) && !summed.includes(field));
  const equals = free.find((field) => /total|sum/i.test(field.name)) ?? free.at(-1);
  draft.checks.push({ sum: free.filter((field) => field !== equals), equals, within: "" });
}
