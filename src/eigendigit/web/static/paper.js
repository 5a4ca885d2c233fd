// Drawing on a page: setting it upright, and dragging a box on it.

import { svg } from "./dom.js";

const LEAST_DRAG = 5; // pixels of the screen, each way: less is a click

// The size of a page when its writing is upright, and the matrix that takes its pixels there.
export function upright({ width, height, turns }) {
  let matrix = new DOMMatrix();
  for (let turn = 0; turn < turns; turn += 1) {
    matrix = new DOMMatrix([0, -1, 1, 0, 0, width]).multiply(matrix);
    [width, height] = [height, width];
  }
  return { width, height, matrix };
}

export function through(matrix, [left, top, right, bottom]) {
  const move = (x, y) => [matrix.a * x + matrix.c * y + matrix.e, matrix.b * x + matrix.d * y + matrix.f];
  const [[x1, y1], [x2, y2]] = [move(left, top), move(right, bottom)];
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

export const frame = ([left, top, right, bottom]) => ({ x: left, y: top, width: right - left, height: bottom - top });
export const outline = ([left, top, right, bottom]) => `M${left} ${top}H${right}V${bottom}H${left}Z`;
export const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);

// Of some things with a box, the smallest that holds a point.
export function under([x, y], things, boxOf = (thing) => thing.box) {
  const holds = ([left, top, right, bottom] = []) => left <= x && x <= right && top <= y && y <= bottom;
  return things.filter((thing) => holds(boxOf(thing) ?? undefined)).sort((a, b) => area(boxOf(a)) - area(boxOf(b)))[0];
}

// `onBox` gets a box and `onPoint` a click, both in the units of the drawing.
export function watchDrags(drawing, { onBox, onPoint }) {
  let drag = null;
  const boxTo = ({ clientX, clientY }) => through(drawing.getScreenCTM().inverse(), [drag.x, drag.y, clientX, clientY]);
  const end = () => {
    drag?.outline.remove();
    drag = null;
  };
  drawing.onpointerdown = (event) => {
    if (event.button !== 0) return;
    end();
    drag = { x: event.clientX, y: event.clientY, outline: drawing.appendChild(svg("rect", { class: "checked" })) };
    drawing.setPointerCapture(event.pointerId);
  };
  drawing.onpointermove = (event) => {
    if (drag) for (const entry of Object.entries(frame(boxTo(event)))) drag.outline.setAttribute(...entry);
  };
  drawing.onpointerup = (event) => {
    if (!drag) return;
    const box = boxTo(event);
    const isBox = Math.min(Math.abs(event.clientX - drag.x), Math.abs(event.clientY - drag.y)) > LEAST_DRAG;
    end();
    if (isBox) onBox(box, event);
    else onPoint(box.slice(0, 2), event);
  };
  drawing.onpointercancel = end;
  drawing.onmousedown = (event) => event.preventDefault(); // the keyboard stays where it is
}
