// A recording: the main picture, the network and the loss, each drawn once and then updated frame by frame.
const { main, network, loss } = content;
const decode = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const channels = (palette) =>
  palette.map(([colour, strength]) => [...[1, 3, 5].map((i) => parseInt(colour.slice(i, i + 2), 16)), 255 * strength]);
const mainColours = main.palettes?.map(channels);
const unitColours = network && [channels(network.palette)];
const ruler = document.createElement("canvas").getContext("2d");
let plot, lossPlot, cursor, crosses;
let matrices = [];
let units = [];
let lines = [];
let pointedAt = null;

function widthOf(names) {
  ruler.font = `${rem()}px ${getComputedStyle(document.body).fontFamily}`;
  return Math.max(0, ...names.map((name) => ruler.measureText(name).width));
}

// Python gives the same names ever shorter, and always told apart.
const fitting = (spellings, room) => spellings.find((names) => widthOf(names) <= room) ?? spellings.at(-1);

// Stretches squares of levels, and only then colours the highest, which keeps the edge between two classes sharp.
function shade(canvas, fields, palettes, pixels) {
  const side = Math.sqrt(fields[0].length);
  const image = new ImageData(pixels, pixels);
  const between = (a, b, share) => a + (b - a) * share;
  for (let k = 0; k < pixels * pixels; k++) {
    const [u, v] = [k % pixels, Math.floor(k / pixels)].map((place) => ((place + 0.5) / pixels) * (side - 1));
    const at = Math.floor(v) * side + Math.floor(u);
    const along = (field, i) => between(field[i], field[i + 1], u % 1);
    const levels = fields.map((field) => between(along(field, at), along(field, at + side), v % 1));
    const highest = Math.max(...levels);
    image.data.set(palettes[levels.indexOf(highest)][Math.round(highest)], 4 * k);
  }
  canvas.width = canvas.height = pixels;
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function drawUnit(canvas, frame, levels, pixels) {
  if (frame.fields) return shade(canvas, [levels], unitColours, pixels);
  canvas.width = canvas.height = 2 * pixels;
  const pen = canvas.getContext("2d");
  pen.strokeStyle = getComputedStyle(canvas).color;
  pen.lineWidth = Math.max(3, pixels / 40);
  levels.forEach((level, i) => pen.lineTo((2 * pixels * i) / (levels.length - 1), pixels * (1.95 - (1.9 * level) / 255)));
  pen.stroke();
}

function addDot(parent, x, y, size, [colour, sides, isHollow], kind = "") {
  const radius = size * (sides ? 1.3 : 1);
  const corners = [...Array(sides || 16).keys()].map((k) => (2 * Math.PI * k) / (sides || 16));
  const points = corners.map((angle) => [x + radius * Math.sin(angle), y - radius * Math.cos(angle)]).join(" ");
  const style = isHollow ? `fill:var(--paper);stroke:${colour};stroke-width:2` : `fill:${colour}`;
  add(parent, "polygon", { class: `dot ${isHollow ? "hollow" : kind}`, points, style });
}

function addArrows({ area, x, height }, arrows = []) {
  for (const [across, isUp, isFaint] of arrows) {
    const [tip, inwards] = isUp ? [2, 1] : [height - 2, -1];
    const d = `M${x(across)} ${tip}v${14 * inwards}m-4 ${-8 * inwards}l4 ${-6 * inwards}l4 ${6 * inwards}`;
    add(area, "path", { d, class: `arrow ${isFaint ? "faint" : ""}` });
  }
}

// A small chart has room for only some of its ticks.
function chartIn(holder, axes, names) {
  const thinned = (ticks, room, each) => ticks.filter((_, i) => i % Math.ceil((ticks.length * each) / Math.max(each, room)) === 0);
  const across = thinned(axes.x.ticks, holder.clientWidth - 6 * rem(), widthOf(axes.x.ticks.map(([, text]) => text)) + 4);
  const up = thinned(axes.y.ticks, holder.clientHeight - 2.7 * rem(), 1.3 * rem());
  return chart(holder, { x: { name: names[0], ticks: across }, y: { name: names[1], ticks: up } });
}

function layOutMain() {
  const holder = byId("main");
  const rooms = [holder.clientWidth - 7 * rem(), holder.clientHeight - 2.2 * rem()];
  const names = rooms.map((room, i) => fitting(main.axis_names.map((pair) => [pair[i]]), room)[0]);
  plot = chartIn(holder, main.axes, names);
  byId("shade").style = `left:${plot.left}px;top:${plot.top}px;width:${plot.width}px;height:${plot.height}px`;
}

function showMain(frame) {
  const { area, x, y, line } = plot;
  const through = (points, attributes) => line(points.map(([a]) => a), points.map(([, b]) => b), attributes);
  area.replaceChildren();
  if (frame.fields) shade(byId("shade"), frame.fields.map(decode), mainColours, 220);
  if (frame.area) through(frame.area, { style: "fill:var(--positive);fill-opacity:0.25;stroke:none" });
  if (frame.edge) through(frame.edge);
  if (frame.after) through(frame.after, { class: "curve dashed", style: "stroke-width:1.5" });
  if (main.diagonal) line([0, 1000], [0, 1000], { class: "curve dashed", style: "stroke:var(--line)" });
  frame.pieces?.forEach((piece, i) => {
    const isPointedAt = units[pointedAt]?.depth === network.columns.length - 2 && units[pointedAt].index === i;
    line(main.xs, piece, { class: `curve piece ${isPointedAt ? "current" : ""}`, style: `stroke:var(--piece${i % 5})` });
  });
  const radius = rem() * (main.dots.length < 20 ? 0.62 : 0.28);
  main.dots.forEach(([across, fixedHeight, look], i) => {
    const up = frame.heights ? frame.heights[i] : fixedHeight;
    if (up === null) return;
    addDot(area, x(across), y(up), radius, look, frame.fields ? "shaded" : "");
    if (frame.rings?.includes(i)) add(area, "circle", { class: "ring", cx: x(across), cy: y(up), r: 2.2 * radius });
  });
  if (frame.curve) {
    line(main.xs, frame.curve, { style: "stroke-width:3.5" });
    // A curve that overfits runs through the training rows, and would hide them.
    if (area.querySelector(".hollow")) area.append(...area.querySelectorAll(".dot:not(.hollow)"));
  }
  addArrows(plot, frame.arrows);
}

// The names of the rows and of the columns. Columns with no room for names get numbers, which the rows explain.
function matrixNames(fullWidth, columns) {
  const names = fitting(main.classes, 0.27 * fullWidth);
  const room = (fullWidth - widthOf(names) - 3 * rem()) / columns;
  const heads = fitting(main.classes, room);
  if (widthOf(heads) <= room) return [names, heads];
  return [names.map((name, i) => (name === String(i) ? name : `${name} ${i}`)), names.map((_, i) => String(i))];
}

// One above the other if they fit so, and else side by side.
function layOutMatrices() {
  const holder = byId("main");
  holder.replaceChildren();
  const svg = add(holder, "svg", { class: "matrix" });
  const [count, classes, top] = [main.matrices.length, main.classes[0].length, 2.7 * rem()];
  const isStacked = count * (top + classes * 1.3 * rem()) <= holder.clientHeight;
  const [abreast, above] = isStacked ? [1, count] : [count, 1];
  const [names, heads] = matrixNames(holder.clientWidth, abreast * classes);
  const left = widthOf([...names, "true"]) + 8;
  const [across, down] = [(holder.clientWidth - left) / abreast, holder.clientHeight / above];
  const [width, height] = [across - 8, down - top - 4].map((room) => Math.max(0, room) / classes);
  matrices = main.matrices.map((title, k) => {
    const [x, y] = isStacked ? [left, top + k * down] : [left + k * across, top];
    const matrix = add(svg, "g", { transform: `translate(${x} ${y})` });
    const fittingTitle = fitting([[title], [title.split(" ")[0]]], across)[0];
    add(matrix, "text", { class: "faint", x: (classes * width) / 2, y: -1.9 * rem() }, fittingTitle);
    for (let j = 0; j < classes; j += Math.ceil((widthOf(heads) + 1) / Math.max(1, width))) {
      add(matrix, "text", { x: (j + 0.5) * width, y: -0.7 * rem() }, heads[j]);
    }
    if (isStacked || k === 0) addRowNames(matrix, names, height);
    const cells = add(matrix, "g");
    add(matrix, "rect", { width: classes * width, height: classes * height, style: "fill:none;stroke:var(--line)" });
    return { cells, width, height };
  });
}

function addRowNames(matrix, names, height) {
  add(matrix, "text", { class: "faint", x: -5, y: -0.7 * rem(), "text-anchor": "end" }, "true");
  for (let i = 0; i < names.length; i += Math.ceil((0.85 * rem()) / Math.max(1, height))) {
    add(matrix, "text", { x: -5, y: (i + 0.5) * height, "text-anchor": "end" }, names[i]);
  }
}

function showMatrices(frame) {
  const names = main.classes[0];
  matrices.forEach(({ cells, width, height }, k) => {
    cells.replaceChildren();
    for (const [actual, picked, rows, strength] of frame.cells[k]) {
      const [x, y] = [picked * width, actual * height];
      const style = `fill:var(--${actual === picked ? "positive" : "negative"});fill-opacity:${strength}`;
      const cell = add(cells, "g", { class: "cell" });
      add(cell, "title", {}, `${names[actual]}, picked as ${names[picked]}: ${rows}`);
      add(cell, "rect", { x, y, width, height, style });
      const fits = height >= 0.85 * rem() && widthOf([rows]) <= width + (actual === picked ? 6 : 1);
      if (fits) add(cell, "text", { x: x + width / 2, y: y + height / 2 }, rows);
    }
  });
}

function layOutNetwork() {
  const holder = byId("network");
  holder.replaceChildren();
  const svg = add(holder, "svg");
  const counts = network.columns.map((column) => column.units.length);
  const top = 1.4 * rem();
  const down = Math.max(1, holder.clientHeight - top);
  const names = down / counts[0] >= 0.9 * rem() ? fitting(network.inputs, 0.36 * holder.clientWidth) : [];
  const left = widthOf(names) + 6;
  const across = (holder.clientWidth - left) / (counts.length - 0.2);
  const side = Math.min((frames[0].units ? 4.5 : 1.3) * rem(), across * 0.55, (0.88 * down) / Math.max(...counts));
  const middle = (depth, i) => [left + across * (depth + 0.3), top + (down * (i + 0.5)) / counts[depth]];
  lines = network.links.map(([depth, i, j]) => {
    const [[x0, y0], [x1, y1]] = [middle(depth, i), middle(depth + 1, j)];
    const path = add(svg, "path", { d: `M${x0 + side / 2} ${y0}C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1 - side / 2} ${y1}` });
    return { path, widest: Math.min(8, Math.max(2.5, side / 6)) };
  });
  names.forEach((name, i) => {
    const [x, y] = middle(0, i);
    add(svg, "text", { class: "input", x: x - side / 2 - 5, y: y + 0.35 * rem(), "text-anchor": "end" }, name);
  });
  units = network.columns.flatMap(({ title, units: own }, depth) => {
    const [short] = fitting([[title], [title.replace(/ \D+$/, "")], [title.match(/(\d+) \D+$/)?.[1] ?? ""]], across - 4);
    add(svg, "text", { x: Math.max(middle(depth, 0)[0], widthOf([short]) / 2), y: rem() }, short);
    return own.map((name, index) => {
      const [x, y] = middle(depth, index).map((place) => place - side / 2);
      const style = `left:${x}px;top:${y}px;width:${side}px;height:${side}px;border-radius:${frames[0].units ? 0 : 50}%`;
      return { name, depth, index, x, y, side, canvas: add(holder, "canvas", { style, tabindex: 0, "aria-label": name, role: "img" }) };
    });
  });
  crosses = add(holder, "svg", { class: "cross" });
  units.forEach(({ canvas }, k) => {
    canvas.onpointerenter = canvas.onfocus = canvas.onclick = () => point(k);
    canvas.onpointerleave = canvas.onblur = () => document.activeElement !== canvas && point(null);
  });
}

function point(k) {
  pointedAt = k;
  show();
}

function showNetwork(frame) {
  frame.weights.forEach((weight, i) => {
    const share = Math.abs(weight) / 100;
    const { path, widest } = lines[i];
    path.style = `stroke:var(--${weight < 0 ? "negative" : "positive"});stroke-width:${0.4 + widest * share};opacity:${0.25 + 0.75 * share}`;
  });
  crosses.replaceChildren();
  for (const { x, y, side } of frame.dead.map((k) => units[k])) {
    const arm = Math.max(3.5, side / 2);
    add(crosses, "path", { d: `M${x + side / 2 - arm} ${y + side / 2 - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}` });
  }
  const levels = decode(frame.units ?? "");
  const size = levels.length / units.length;
  const own = (k) => levels.subarray(k * size, (k + 1) * size);
  if (frame.units) units.forEach(({ canvas }, k) => drawUnit(canvas, frame, own(k), 30));
  byId("lens").hidden = pointedAt === null;
  if (pointedAt !== null) showLens(frame, own(pointedAt));
}

// The lens lies on the far half of the network, so that the unit and the main picture stay in view.
function showLens(frame, levels) {
  const { name, x, side } = units[pointedAt];
  const [picture, words] = byId("lens").children;
  byId("lens").style = x + side / 2 < byId("network").clientWidth / 2 ? "right:0" : "left:0";
  picture.hidden = !frame.units;
  if (frame.units) drawUnit(picture, frame, levels, 160);
  words.textContent = `${name}: from ${frame.ranges[pointedAt]}${frame.dead.includes(pointedAt) ? ". It is dead" : ""}`;
}

function layOutLoss() {
  const { name: up } = loss.axes.y;
  const [short] = fitting([[up], [up.split(" ").at(-1)]], byId("loss").clientHeight - 2.2 * rem());
  lossPlot = chartIn(byId("loss"), loss.axes, [loss.axes.x.name, short]);
  const { area, x, y, width } = lossPlot;
  loss.lines.forEach(([name, xs, ys], i) => {
    const colour = `var(--${i ? "negative" : "ink"})`;
    lossPlot.line(xs, ys, { class: `curve ${i ? "dashed" : ""}`, style: `stroke:${colour};stroke-width:2` });
    const place = { x: width / 2 + (i ? 6 : -6), y: 1.1 * rem(), "text-anchor": i ? "start" : "end" };
    if (loss.lines.length > 1) add(area, "text", { ...place, class: "curve-name", style: `fill:${colour}` }, name);
  });
  for (const [across, height] of loss.lowest) {
    add(area, "circle", { class: "ring", cx: x(across), cy: y(height), r: 5, style: "stroke:var(--negative)" });
  }
  addArrows(lossPlot, loss.arrows);
}

function writeWords(frame) {
  for (const part of ["title", "say", "text"]) byId(part).textContent = frame[part];
}

function layOutPictures() {
  if (main.matrices) layOutMatrices();
  else layOutMain();
  layOutLoss();
  if (network) layOutNetwork();
}

function show() {
  const frame = frames[position];
  writeWords(frame);
  // The reason for a failure is long, so the pictures make room for it only in the frame that has it.
  if (byId("reason").hidden === Boolean(frame.reason)) {
    byId("reason").hidden = !frame.reason;
    layOutPictures();
  }
  if (main.matrices) showMatrices(frame);
  else showMain(frame);
  if (network) showNetwork(frame);
  cursor?.remove();
  cursor = lossPlot.line([frame.cursor, frame.cursor], [0, 1000], { id: "cursor", style: "stroke:var(--accent);stroke-width:3" });
}

function resized() {
  byId("reason").hidden = true;
  reserveHeight(byId("words"), writeWords);
  layOutPictures();
}

for (const [name, look] of main.key) {
  const entry = add(byId("key"), "span");
  addDot(add(entry, "svg", { viewBox: "-8 -8 16 16" }), 0, 0, 6, look);
  entry.append(name);
  byId("key").append(" ");
}
byId("about").textContent = main.say;
byId("reason").textContent = frames.at(-1).reason ?? "";
byId("second").hidden = !network;
byId("about-network").textContent = network ? network.say + (frames[0].units ? " Point at it." : "") : "";
document.querySelector("main").classList.toggle("no-network", !network);
document.querySelector("main").classList.toggle("two-losses", loss.lines.length > 1);
document.addEventListener("keydown", (event) => event.key === "Escape" && point(null));
// A reader who never presses Play must still learn that the run failed.
if (frames.at(-1).reason) position = frames.length - 1;
startControls({ show, resized, milliseconds: content.milliseconds ?? 160 });
