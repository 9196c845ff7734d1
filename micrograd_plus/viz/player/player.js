// The player: the graph and its camera, the words, the quiz and the nudges.
const LINE = 21;
const svg = add(byId("stage"), "svg");
const world = add(svg, "g");
const flags = document.body.classList;
const turn = frames.findIndex((frame) => frame.turns);
const arrowOf = new Map(content.arrows.map((arrow) => [arrow.id, arrow]));
const spotOf = new Map(content.spots.map((spot) => [spot.id, spot]));
let layout;

// The graph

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
}

const tintColour = (tint) =>
  `color-mix(in srgb, var(--${tint < 0 ? "negative" : "positive"}) ${Math.abs(tint) * 50}%, transparent)`;

// Writes into the boxes what they hold after so many frames, and then `nudged` on top.
function writeNumbers(count, nudged = new Map()) {
  const held = new Map();
  for (const frame of frames.slice(0, count)) {
    for (const [box, which, text, tint] of frame.changes) held.set(`${box} ${which}`, [text, tint]);
  }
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

function writeWords(frame) {
  const question = questionOf(frame);
  byId("title").textContent = frame.title;
  byId("say").textContent = question ? "" : frame.say;
  byId("text").textContent = question ? frame.given : frame.text;
  byId("quiz").hidden = !question;
  if (question) byId("ask").textContent = `What is ${question.ask} after this step?`;
}

function show() {
  const frame = frames[position];
  const isAsking = Boolean(questionOf(frame));
  setMode("nudging", false);
  flags.toggle("backward", position >= turn);
  flags.toggle("asking", isAsking);
  writeNumbers(isAsking ? position : position + 1);
  writeWords(frame);
  byId("verdict").textContent = byId("answer").value = "";
  for (const id of [frame.box, ...frame.arrows]) if (id) byId(id).classList.add("current");
  lightScript(frame.script ?? [0, 0]);
  bringIntoView(frame, isAsking);
}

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
  if (!frame.box || !(followAll() || follow([frame.box]))) showWhole();
}

function listChanges(chips) {
  const tray = byId("tray");
  tray.replaceChildren();
  tray.hidden = !chips.length;
  if (chips.length) add(tray, "h2", {}, chips[0][5] === "grad" ? "Their grads are now" : "Their data");
  for (const [name, number, tint, long] of chips) {
    const chip = add(tray, "span", { class: "chip", title: long, style: `background:${tintColour(tint)}` });
    add(chip, "bdi", {}, name);
    add(chip, "b", {}, number);
  }
  tray.scrollTop = 0;
}

const scriptLines = content.script.map((line) => add(byId("script"), "div", {}, line));
if (!scriptLines.length) byId("script").textContent = "This graph has a hand-written or jitted op, so it has no script.";

function lightScript([from, to]) {
  const sheet = byId("script");
  for (const lit of sheet.querySelectorAll(".current")) lit.classList.remove("current");
  for (const line of scriptLines.slice(from, to)) line.classList.add("current");
  sheet.scrollTop = to ? scriptLines[from].offsetTop - Math.min(sheet.clientHeight / 4, 3 * rem()) : 0;
}

// The quiz

const answered = new Map();
const questionOf = (frame) => frame.questions?.[answered.get(frame) ?? 0];

function typedNumber(text) {
  const [top, bottom = "1", ...rest] = text.replaceAll("−", "-").replaceAll(",", ".").replaceAll(" ", "").split("/");
  return top && !rest.length ? Number(top) / Number(bottom) : NaN;
}

function moveOn(count, praise) {
  answered.set(frames[position], count);
  show();
  if (questionOf(frames[position])) {
    byId("verdict").textContent = praise;
    byId("answer").focus();
  } else {
    byId("say").textContent = `${praise} ${byId("say").textContent}`;
    byId("next").focus();
  }
}

byId("quiz").addEventListener("click", (event) => {
  event.preventDefault(); // a sandboxed page may not submit a form, so the buttons do the work
  const [frame, typed] = [frames[position], typedNumber(byId("answer").value)];
  const isWithin = ([low, high]) => low <= typed && typed <= high;
  if (event.target.id === "reveal") return moveOn(Infinity, "");
  if (event.target.id !== "check") return;
  if (isWithin(questionOf(frame).right)) return moveOn((answered.get(frame) ?? 0) + 1, "Right.");
  const hint = "Not quite. Multiply the gradient that arrived by the slope, and add that to what the grad holds.";
  const slip = questionOf(frame).slips.find(isWithin);
  byId("verdict").textContent = Number.isNaN(typed) ? "Type a number, such as -0.5 or 1/3." : (slip?.[2] ?? hint);
});

// Nudging

function setMode(mode, isOn) {
  flags.toggle(mode, isOn);
  const button = { nudging: "show-nudge", scripted: "show-script", keyed: "show-key" }[mode];
  byId(button).setAttribute("aria-pressed", isOn);
  byId("nudge").hidden = !flags.contains("nudging");
  byId("key").hidden = !flags.contains("keyed");
}

function chooseLeaf() {
  byId("amount").max = content.nudges[byId("leaf").selectedIndex].xs.length - 1;
  byId("amount").value = byId("amount").max / 2;
  showNudge();
}

function showNudge() {
  const [nudge, at] = [content.nudges[byId("leaf").selectedIndex], Number(byId("amount").value)];
  writeNumbers(frames.length, new Map(nudge.boxes.map((box, i) => [box, nudge.data[at][i]])));
  flags.add("backward");
  listChanges([]);
  byId("outcome").textContent = nudge.says[at];
  if (!follow(nudge.boxes) && !follow(nudge.boxes.slice(-1))) showWhole();
  const plot = chart(byId("plot"), nudge.axes);
  plot.line(nudge.xs, nudge.ys);
  plot.line(nudge.xs, nudge.tangent, { class: "curve dashed", style: "stroke:var(--accent)" });
  for (const [ys, fill] of [[nudge.tangent, "accent"], [nudge.ys, "ink"]]) {
    if (ys[at] !== null) add(plot.area, "circle", { cx: plot.x(nudge.xs[at]), cy: plot.y(ys[at]), r: 6, fill: `var(--${fill})` });
  }
}

function toggleMode(mode) {
  const isOn = !flags.contains(mode);
  controls.pause();
  for (const each of ["scripted", "keyed"]) setMode(each, false);
  show();
  setMode(mode, isOn);
  if (mode === "nudging" && isOn) chooseLeaf();
  else lightScript(frames[position].script ?? [0, 0]);
}

for (const nudge of content.nudges) add(byId("leaf"), "option", {}, nudge.name);
byId("leaf").onchange = chooseLeaf;
byId("amount").oninput = showNudge;
byId("show-nudge").disabled = !content.nudges.length;
byId("show-nudge").onclick = () => toggleMode("nudging");
byId("show-script").onclick = () => toggleMode("scripted");
byId("show-key").onclick = () => toggleMode("keyed");
flags.toggle("all-slopes", content.allSlopes);

const controls = startControls({
  show,
  milliseconds: 2500,
  mustWait: () => questionOf(frames[position]),
  resized() {
    setMode("nudging", false);
    listChanges([]);
    // On a phone the list of changes needs the room more than the layout needs to stand still.
    if (innerWidth >= 700 || frames.every((frame) => frame.chips.length <= 20)) reserveHeight(byId("words"), writeWords);
    else byId("words").style.minHeight = "";
    drawGraph();
  },
});
