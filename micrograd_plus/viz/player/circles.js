// The stage for `view="network"`: circles and lines, all in view. Python has placed them from 0 to 1.
const svg = add(byId("stage"), "svg", { class: "network" });
const columns = content.columns.map(([title, circles, lines, along, gap]) => ({
  title,
  along,
  gap,
  circles: circles.map(([id, name, y, cells]) => ({ id, name, y, cells })),
  lines: lines.map(([id, tail, head, name, share]) => ({ id, tail, head, name, share })),
}));
if (content.loss !== null) {
  columns.push({ title: "loss", circles: [{ id: "loss", name: "L", y: 0.5, cells: { "": "loss" } }], lines: [] });
}
let chosen = null; // the circle whose boxes are open
let redraw = () => {};

const textSize = () => Math.max(12, rem() * 0.95);

// Each circle is as large as its numbers need, or as there is room for. In a tall column it becomes a flat pill.
function place() {
  const [width, height, size] = [byId("stage").clientWidth, byId("stage").clientHeight, textSize()];
  const top = 1.5 * size;
  // The lines get all the room that the circles leave. The loss has none to label, so it stands close.
  const wide = Math.min(5.5 * size, width / columns.length - 12);
  for (const column of columns) column.width = "z" in column.circles[0].cells ? wide : Math.min(wide, 3.9 * size);
  const spare = width - 8 - columns.reduce((sum, column) => sum + column.width, 0);
  const toLoss = content.loss === null ? 0 : Math.min(spare / columns.length, 1.2 * size);
  const between = (spare - toLoss) / columns.filter((column) => column.lines.length).length;
  let left = 4;
  for (const column of columns) {
    if (column !== columns[0]) left += column.lines.length ? between : toLoss;
    column.x = left + column.width / 2;
    left += column.width;
    column.height = Math.min(column.width, (height - top) / column.circles.length - 2);
    column.rows = column.width < 3.6 * size ? 0 : Math.floor((column.height + 1) / (1.08 * size));
    column.y = (share) => top + share * (height - top);
    column.room = column.width + (column === columns.at(-2) && toLoss ? 2 * toLoss : between);
  }
}

function numbersOf(circle, held, nudged) {
  const data = ([letter, id]) => ({ id, text: `${letter} ${nudged.get(id) ?? held.get(`${id} data`)?.[0] ?? "?"}`.trim() });
  const delta = held.get(`${circle.id} grad`);
  const rows = Object.entries(circle.cells).map(data);
  if (!("z" in circle.cells)) return [{ text: circle.name, kind: "name" }, ...rows];
  return delta && !nudged.size ? [...rows, { id: circle.id, text: `δ ${delta[0]}`, kind: "gradient" }] : rows;
}

function drawCircle(column, circle, held, nudged, isCurrent) {
  const { width, height, rows } = column;
  const isNeuron = "z" in circle.cells;
  const kind = isNeuron ? "neuron" : circle.id === "loss" ? "result" : "input";
  const isMoved = Object.values(circle.cells).some((id) => nudged.has(id));
  const state = `${isCurrent ? "current" : ""} ${held.has(`${circle.id} data`) ? "" : "waiting"} ${isMoved ? "moved" : ""}`;
  const group = add(svg, "g", { id: circle.id, class: `unit ${kind} ${state}`, transform: `translate(${column.x} ${column.y(circle.y)})` });
  const shape = { x: -width / 2, y: -height / 2, width, height, rx: height / (height > 0.8 * width && rows < 5 ? 3 : 2) };
  add(group, "title", {}, circle.name);
  add(group, "rect", { ...shape, class: "frame" });
  add(group, "rect", { ...shape, style: `fill:${tintColour(held.get(`${circle.id} grad`)?.[1] / 2 || 0)}` });
  // Where there is little room, the newest numbers stay.
  const shown = rows ? numbersOf(circle, held, nudged).slice(-rows) : [];
  shown.forEach(({ id = "", text, kind = "data" }, i) => {
    const y = (i + 0.82 - shown.length / 2) * 1.08 * textSize();
    const line = add(group, "text", { y, class: kind, "data-of": id }, text);
    if (line.getComputedTextLength() > width + 4) line.textContent = kind === "name" ? `…${text.slice(-6)}` : text.split(" ").at(-1);
  });
  if (!isNeuron) return;
  for (const [name, value] of Object.entries({ tabindex: 0, role: "button", "aria-label": circle.name })) group.setAttribute(name, value);
  group.onclick = () => choose(circle);
  group.onkeydown = (event) => event.key === "Enter" && choose(circle);
}

// Draws the lines into a column, and gives the labels that they should have.
function drawLines(before, column, frame, held, nudged) {
  const labels = [];
  for (const line of column.lines) {
    const from = [before.x + before.width / 2, before.y(before.circles[line.tail].y)];
    const to = [column.x - column.width / 2, column.y(column.circles[line.head].y)];
    const [grad, isLit] = [held.get(`${line.id} grad`), frame.arrows.includes(line.id) || nudged.has(line.id)];
    const share = grad ? grad[1] : line.share;
    const strength = flags.contains("backward") && !grad ? 0.12 : 0.25 + 0.75 * Math.abs(share);
    const look = `stroke:var(--${share < 0 ? "negative" : "positive"});stroke-width:${0.6 + 3 * Math.abs(share)};opacity:${strength}`;
    const path = add(svg, "path", { id: line.id, class: `link ${isLit ? "current" : ""}`, d: `M${from}L${to}`, style: isLit ? "" : look });
    add(path, "title", {}, `${line.name}: ${held.get(`${line.id} data`)[0]}${grad ? `, grad ${grad[0]}` : ""}`);
    // A lit line's label stands at the end where the lit lines are far apart.
    const isOutgoing = isLit && frame.box && column.circles[line.head].id !== frame.box;
    const along = isLit ? (isOutgoing ? 0.6 : 0.4) : column.along;
    const isGradient = grad && !isOutgoing && !nudged.size;
    const text = isGradient ? grad[0] : `w ${nudged.get(line.id) ?? held.get(`${line.id} data`)[0]}`;
    const at = from.map((start, i) => start + along * (to[i] - start));
    if (isLit || (isGradient && !frame.arrows.length)) labels.push({ id: line.id, text, at, isGradient, ends: [from[0], to[0]] });
  }
  return labels;
}

// A column's labels are shown all or none. Tells which.
function drawLabels(labels, circles) {
  const group = add(svg, "g");
  const boxes = labels.map(({ id, text, at: [x, y], isGradient, ends }) => {
    const kind = `label ${isGradient ? "gradient" : "data"}`;
    const label = add(group, "text", { y: y + 0.35 * textSize(), class: kind, "data-of": id }, text);
    const half = label.getComputedTextLength() / 2 + 1;
    label.setAttribute("x", Math.max(ends[0] + half, Math.min(ends[1] - half, x)));
    return label.getBoundingClientRect();
  });
  const inner = boxes.map(({ left, right, top, bottom }) => ({ left: left + 2, right: right - 2, top: top + 1, bottom: bottom - 1 }));
  const stage = svg.getBoundingClientRect();
  const isOutside = boxes.some((box) => box.left < stage.left || box.right > stage.right);
  const isCrowded = isOutside || inner.some((box, i) => [...inner.slice(0, i), ...circles].some((other) => overlap(box, other)));
  if (isCrowded) group.remove();
  return !isCrowded;
}

// Tells whether every label found room.
function drawNetwork(frame, held, nudged = new Map()) {
  const focused = document.activeElement?.closest?.(".unit")?.id;
  place();
  svg.replaceChildren();
  svg.style.fontSize = `${textSize()}px`;
  const labels = columns.slice(1).map((column, i) => drawLines(columns[i], column, frame, held, nudged));
  if (content.loss !== null) {
    const [outputs, end] = columns.slice(-2);
    for (const { y } of outputs.circles) add(svg, "path", { class: "to-loss", d: `M${outputs.x} ${outputs.y(y)}L${end.x} ${end.y(0.5)}` });
  }
  for (const column of columns) {
    const title = add(svg, "text", { x: column.x, y: textSize(), class: "name" }, column.title);
    const isTooWide = () => title.getComputedTextLength() > Math.min(column.room, 2 * (byId("stage").clientWidth - column.x));
    for (const shorter of [/:.*/, /^\D+/]) if (isTooWide()) title.textContent = title.textContent.replace(shorter, "");
    for (const circle of column.circles) drawCircle(column, circle, held, nudged, circle.id === frame.box);
  }
  if (focused) byId(focused).focus();
  const circles = [...svg.querySelectorAll(".unit .frame")].map((shape) => shape.getBoundingClientRect());
  redraw = () => openBoxes(held);
  openBoxes(held);
  return labels.map((own) => own.length <= 80 && drawLabels(own, circles)).every(Boolean);
}

// The boxes of one neuron: each weight times its input, the bias, the sum and the output.

function choose(circle) {
  chosen = circle;
  redraw();
  if (circle) byId("close-unit").focus();
}

function openBoxes(held) {
  byId("unit").hidden = !chosen;
  if (!chosen) return;
  const { terms, bias, sum, output } = content.units[chosen.id];
  const table = byId("unit-boxes");
  const sign = (text) => add(table, "b", {}, text);
  function box([name, id], kind) {
    const [made, grad] = [add(table, "div", { class: `box ${kind}`, "data-of": id }), held.get(`${id} grad`)];
    add(made, "bdi", {}, name);
    add(made, "span", { class: "data" }, `data ${held.get(`${id} data`)?.[0] ?? "?"}`);
    if (grad) add(made, "span", { class: "gradient", style: `background:${tintColour(grad[1])}` }, `grad ${grad[0]}`);
  }
  byId("unit-name").textContent = chosen.name;
  table.replaceChildren();
  for (const [weight, input, product] of terms) {
    box(weight, "parameter");
    sign("×");
    box(input, "input");
    sign("=");
    box(product, "result");
  }
  if (bias) box(bias, "parameter");
  else add(table, "span");
  sign("→");
  box(sum, "result");
  if (output) sign("→");
  if (output) box(output, "result");
}

byId("close-unit").onclick = () => choose(null);
document.addEventListener("keydown", (event) => event.key === "Escape" && choose(null));

const stage = {
  draw() {},
  show(frame, held, isAsking) {
    listChanges([]);
    // A step's own weights are in its arithmetic. At the end, those with no room on their lines are listed.
    if (drawNetwork(frame, held) || isAsking || frame.box || !frame.chips.length) return;
    listChanges(frame.chips);
    drawNetwork(frame, held);
  },
  showNudge: (held, nudged) => drawNetwork({ arrows: [] }, held, nudged),
};
document.body.classList.add("circles");
