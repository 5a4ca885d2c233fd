// Draw: the reading follows the pen, with one request in flight at a time.

import { call } from "./api.js";
import { $, html, percent } from "./dom.js";

const canvas = $("#canvas");
const pen = canvas.getContext("2d");
let last = null;
let isStale = false;
let isAsking = false;
let clearings = 0;

function chances({ text, probabilities }) {
  const bars = probabilities.map((chance, digit) => {
    const bar = html("i");
    bar.style.width = `${100 * chance}%`;
    const kind = `chance${String(digit) === text ? " best" : ""}`;
    return html("div", { class: kind }, digit, html("span", {}, bar), html("small", {}, text ? percent(chance) : ""));
  });
  return html("div", {}, ...bars);
}

function figure(image, name, caption, isBest) {
  const picture = html("img", { src: image, alt: "" });
  return html("figure", { class: isBest ? "best" : "" }, picture, html("b", {}, name), caption);
}

function showAnswer({ text, status, confidence, reason, digits, subspaces }) {
  $("#drawn").textContent = text;
  $("#verdict").className = status;
  $("#verdict").textContent = [text && `${percent(confidence)} sure`, reason].filter(Boolean).join(" · ");
  $("#chances").replaceChildren(...(digits.length ? digits : [{ probabilities: Array(10).fill(0) }]).map(chances));
  $("#subspaces").hidden = !subspaces;
  if (!subspaces) return;
  const { rank, image, reconstructions, residuals } = subspaces;
  const least = Math.min(...residuals);
  $("#rank").textContent = rank;
  $("#rebuilt").replaceChildren(
    figure(image, "z", "yours"),
    ...residuals.map((residual, digit) => figure(reconstructions[digit], digit, residual.toFixed(2), residual === least)),
  );
}

async function ask() {
  isStale = true;
  if (isAsking) return;
  isAsking = true;
  try {
    while (isStale) {
      isStale = false;
      const asked = clearings;
      const answer = await call("POST", "/draw", await new Promise((resolve) => canvas.toBlob(resolve)));
      if (asked === clearings) showAnswer(answer);
    }
  } finally {
    isAsking = false;
  }
}

function stroke(event) {
  const bounds = canvas.getBoundingClientRect();
  const scale = canvas.width / bounds.width;
  const point = [(event.clientX - bounds.left) * scale, (event.clientY - bounds.top) * scale];
  pen.beginPath();
  pen.moveTo(...(last ?? [point[0] - 0.1, point[1]]));
  pen.lineTo(...point);
  pen.stroke();
  last = point;
  ask();
}

function clear() {
  clearings += 1;
  isStale = false;
  Object.assign(pen, { fillStyle: "#fff", strokeStyle: "#1d2230", lineWidth: 15, lineCap: "round" });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  showAnswer({ text: "", status: "blank", reason: "The reading appears as you write.", digits: [] });
}

canvas.onpointerdown = (event) => {
  if (event.button !== 0 || !event.isPrimary) return;
  canvas.setPointerCapture(event.pointerId);
  stroke(event);
};
canvas.onpointermove = (event) => last && event.isPrimary && stroke(event);
canvas.onpointerup = canvas.onpointercancel = () => (last = null);
$("#clear").onclick = clear;
clear();
