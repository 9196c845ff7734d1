// The stage for `view="graph"`: boxes and arrows, and a camera that follows the step.
const LINE = 21;
const svg = add(byId("stage"), "svg");
const world = add(svg, "g");
const arrowOf = new Map(content.arrows.map((arrow) => [arrow.id, arrow]));
const spotOf = new Map(content.spots.map((spot) => [spot.id, spot]));
let layout;

function drawGraph() {
  const fits = content.layouts.map(wholeScale);
  const isWide = innerWidth > innerHeight;
  const [first, second] = isWide ? [0, 1] : [1, 0];
  layout = content.layouts[fits[first] < readable() && fits[second] >= readable() ? second : first];
  world.replaceChildren();
  for (const arrow of content.arrows) {
    const { curve, tip, label } = layout.arrows[arrow.id];
    const group = add(world, "g", { id: arrow.id, class: "edge" });
    const [[x, y], [dx, dy]] = [curve.at(-1), [tip[0] - curve.at(-1)[0], tip[1] - curve.at(-1)[1]]];
    add(group, "path", { d: `M${curve[0]}C${curve.slice(1).join(" ")}` });
    add(group, "path", { class: "tip", d: `M${tip}L${x + dy * 0.4} ${y - dx * 0.4}L${x - dy * 0.4} ${y + dx * 0.4}z` });
    add(group, "text", { x: label[0], y: label[1] + 5 }, arrow.label);
  }
  content.spots.forEach(drawSpot);
}

function drawSpot(spot) {
  const [width, height] = spot.size;
  const { left, top } = bounds([spot.id]);
  const kinds = `node ${spot.kind} ${spot.id === spot.box ? "" : "again"}`;
  const group = add(world, "g", { id: spot.id, class: kinds, transform: `translate(${left} ${top})` });
  const write = (row, kind, text) => add(group, "text", { x: 6, y: 18 + row * LINE, class: kind }, text);
  add(group, "title", {}, spot.long);
  add(group, "rect", { class: "paper", width, height });
  add(group, "rect", { class: "head", width, height: spot.words.length * LINE + 2 });
  spot.words.forEach((text, row) => write(row, row ? "about" : "name", text));
  spot.parts = { group };
  if (height >= 3 * LINE) {
    spot.parts.tint = add(group, "rect", { y: height - LINE - 2, width, height: LINE + 2 });
    spot.parts.data = write(spot.words.length, "data", "");
    spot.parts.grad = write(spot.words.length + 1, "grad", "");
  }
  add(group, "rect", { class: "frame", width, height });
  spot.parts.summary = add(group, "g", { class: "summary" });
}

// Writes into the boxes what they hold, and then `nudged` on top.
function writeNumbers(held, nudged = new Map()) {
  for (const { box, parts } of content.spots) {
    parts.group.classList.remove("current", "changed");
    if (!parts.data) continue;
    const [grad, tint] = held.get(`${box} grad`) ?? ["", 0];
    parts.data.textContent = nudged.has(box) ? `data ${nudged.get(box)}` : (held.get(`${box} data`)?.[0] ?? "data ?");
    parts.grad.textContent = grad;
    parts.tint.style.fill = tintColour(tint);
    parts.group.classList.toggle("waiting", !held.has(`${box} data`));
    parts.group.classList.toggle("moved", nudged.has(box));
  }
  for (const lit of world.querySelectorAll(".edge.current")) lit.classList.remove("current");
}

// The camera. A point of the graph appears at (x, y) + scale * point.

const view = { x: 0, y: 0, scale: 1 };
let chosenScale = 0;
const readable = () => Math.max(12.2, rem() * 0.95) / 16;
const room = () => [byId("stage").clientWidth, byId("stage").clientHeight];
const wholeScale = ({ size }) => Math.min(...room().map((side, i) => (side - 16) / size[i]), 1.6 * readable());

function bounds(ids) {
  const sides = (axis, sign) => ids.map((id) => layout.spots[id][axis] + (sign * spotOf.get(id).size[axis]) / 2);
  const [left, top] = [0, 1].map((axis) => Math.min(...sides(axis, -1)));
  const [right, bottom] = [0, 1].map((axis) => Math.max(...sides(axis, 1)));
  return { left, top, right, bottom };
}

function look() {
  world.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
  world.classList.toggle("far", view.scale < 0.74);
  if (view.scale < 0.74 || world.dataset.wasFar) content.spots.forEach(fitSummary);
  world.dataset.wasFar = view.scale < 0.74 ? "yes" : "";
}

// From afar, a box has room for its name and perhaps its newest number, at a size that can still be read.
function fitSummary({ parts, size, words }) {
  const [width, height] = size.map((side) => side * view.scale);
  const newest = (parts.grad?.textContent || parts.data?.textContent || "").replace(/^\w+ /, "");
  const fitting = [words[0], newest].filter((text) => text.length * 7.4 <= width).slice(0, Math.floor(height / 14));
  parts.summary.replaceChildren();
  parts.summary.setAttribute("transform", `translate(${size[0] / 2} ${size[1] / 2}) scale(${1 / view.scale})`);
  if (view.scale < 0.74) fitting.forEach((text, i) => add(parts.summary, "text", { y: 14 * i + 11 - 7 * fitting.length }, text));
}

function showWhole() {
  view.scale = wholeScale(layout);
  [view.x, view.y] = room().map((side, i) => (side - layout.size[i] * view.scale) / 2);
  look();
}

// Moves as little as it takes to have these spots in view and readable. Tells whether they all fit.
function follow(ids) {
  if (!chosenScale && wholeScale(layout) >= readable()) return showWhole(), true;
  const [width, height] = room();
  const { left, top, right, bottom } = bounds(ids);
  const largest = Math.min((width - 8) / (right - left), (height - 8) / (bottom - top));
  if (largest < readable()) return false;
  view.scale = Math.max(readable(), Math.min(chosenScale, largest));
  const placed = (now, low, high, side, whole) => {
    if (whole * view.scale <= side - 8) return (side - whole * view.scale) / 2;
    const margin = Math.min(side / 5, (side - (high - low) * view.scale) / 2);
    const near = Math.min(Math.max(now, margin - low * view.scale), side - margin - high * view.scale);
    return Math.max(Math.min(near, 4), side - 4 - whole * view.scale);
  };
  view.x = placed(view.x, left, right, width, layout.size[0]);
  view.y = placed(view.y, top, bottom, height, layout.size[1]);
  look();
  return true;
}

function zoom(by, [x, y] = room().map((side) => side / 2)) {
  const scale = Math.min(4, Math.max(wholeScale(layout) / 2, view.scale * by));
  view.x = x - ((x - view.x) * scale) / view.scale;
  view.y = y - ((y - view.y) * scale) / view.scale;
  view.scale = scale;
  chosenScale = scale >= readable() ? scale : 0;
  look();
}

const fingers = new Map();
const onStage = (event) => [event.clientX - svg.getBoundingClientRect().x, event.clientY - svg.getBoundingClientRect().y];
svg.onpointerdown = (event) => {
  fingers.set(event.pointerId, onStage(event));
  svg.setPointerCapture(event.pointerId);
};
svg.onpointerup = svg.onpointercancel = (event) => fingers.delete(event.pointerId);
svg.onpointermove = (event) => {
  const [from, to] = [fingers.get(event.pointerId), onStage(event)];
  if (!from) return;
  const other = [...fingers.values()].find((finger) => finger !== from);
  const gap = (finger) => Math.hypot(finger[0] - other[0], finger[1] - other[1]) || 1;
  fingers.set(event.pointerId, to);
  if (other) return zoom(gap(to) / gap(from), other);
  view.x += to[0] - from[0];
  view.y += to[1] - from[1];
  look();
};
svg.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // the plain wheel must go on scrolling the notebook
  event.preventDefault();
  zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, onStage(event));
};
byId("zoom-in").onclick = () => zoom(1.3);
byId("zoom-out").onclick = () => zoom(1 / 1.3);
byId("fit").onclick = () => {
  chosenScale = 0;
  showWhole();
};

// One step

// What a step changes is read off its boxes if they fit on the stage, and else from a list below it.
function bringIntoView(frame, isAsking) {
  const tails = frame.arrows.map((id) => arrowOf.get(id).tail);
  const nearest = (box) => tails.find((id) => spotOf.get(id).box === box) ?? box;
  const changed = frame.chips.map((chip) => chip[4] && nearest(chip[4]));
  const wanted = [frame.box, ...changed].filter(Boolean);
  const followAll = () => wanted.length && (follow([...wanted, ...tails]) || follow(wanted));
  listChanges([]);
  if (changed.every(Boolean) && (frame.box ? followAll() : wholeScale(layout) >= readable() && followAll())) {
    if (frame.box && !isAsking) for (const id of changed) byId(id).classList.add("changed");
    return;
  }
  if (!isAsking) listChanges(frame.chips);
  if (frame.box && (followAll() || follow([frame.box]))) return;
  // The first and the last step are about the leaves. Those that fit are better than a whole that cannot be read.
  const leaves = [...changed.filter(Boolean), content.spots[0].id];
  if (![8, 4, 3, 2, 1].some((count) => follow(leaves.slice(0, count)))) showWhole();
}

// The slopes of a step can stand too close together on a small screen. They are in its arithmetic too.
function hideCollidingLabels() {
  const taken = [];
  for (const label of world.querySelectorAll(".edge text")) {
    label.classList.remove("crowded");
    if (getComputedStyle(label).visibility !== "visible") continue;
    const box = label.getBoundingClientRect();
    if (taken.some((other) => overlap(box, other))) label.classList.add("crowded");
    else taken.push(box);
  }
}

const stage = {
  draw: drawGraph,
  show(frame, held, isAsking) {
    writeNumbers(held);
    for (const id of [frame.box, ...frame.arrows]) if (id) byId(id).classList.add("current");
    bringIntoView(frame, isAsking);
    if (flags.contains("backward") && content.arrows.length <= 400) hideCollidingLabels();
  },
  showNudge(held, nudged) {
    const boxes = [...nudged.keys()];
    writeNumbers(held, nudged);
    if (!follow(boxes) && !follow(boxes.slice(-1))) showWhole();
  },
};
document.body.classList.add("boxes");
document.body.classList.toggle("all-slopes", content.allSlopes);
