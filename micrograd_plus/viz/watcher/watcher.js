// A recording: the main picture, the network and the loss, each drawn once and then updated frame by frame.
const { main, network, loss } = content;
const decode = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const channels = (palette) =>
  palette?.map(([colour, strength]) => [...[1, 3, 5].map((i) => parseInt(colour.slice(i, i + 2), 16)), 255 * strength]);
const mainColours = channels(main.palette);
const unitColours = channels(network?.palette);
let plot, lossPlot, cursor;
let units = [];
let lines = [];
let pointedAt = null;

// Stretches a square of levels, and only then colours it, which keeps the edge between two classes sharp.
function shade(canvas, levels, colours, pixels, smooth = true) {
  const side = Math.sqrt(levels.length);
  const image = new ImageData(pixels, pixels);
  const between = (a, b, share) => a + (b - a) * (smooth ? share : Math.round(share));
  for (let k = 0; k < pixels * pixels; k++) {
    const [u, v] = [k % pixels, Math.floor(k / pixels)].map((place) => ((place + 0.5) / pixels) * (side - 1));
    const at = Math.floor(v) * side + Math.floor(u);
    const [upper, lower] = [at, at + side].map((i) => between(levels[i], levels[i + 1], u % 1));
    image.data.set(colours[Math.round(between(upper, lower, v % 1))], 4 * k);
  }
  canvas.width = canvas.height = pixels;
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function drawUnit(canvas, frame, levels, pixels) {
  if (frame.field) return shade(canvas, levels, unitColours, pixels);
  canvas.width = canvas.height = 2 * pixels;
  const pen = canvas.getContext("2d");
  pen.strokeStyle = getComputedStyle(canvas).color;
  pen.lineWidth = Math.max(3, pixels / 40);
  levels.forEach((level, i) => pen.lineTo((2 * pixels * i) / (levels.length - 1), pixels * (1.95 - (1.9 * level) / 255)));
  pen.stroke();
}

function dot(x, y, radius, sides) {
  const corners = [...Array(sides || 16).keys()].map((k) => (2 * Math.PI * k) / (sides || 16));
  return corners.map((angle) => [x + radius * Math.sin(angle), y - radius * Math.cos(angle)]).join(" ");
}

function showMain(frame) {
  const { area, x, y, line } = plot;
  const through = (points, attributes) => line(points.map(([a]) => a), points.map(([, b]) => b), attributes);
  area.replaceChildren();
  if (frame.field) shade(byId("shade"), decode(frame.field), mainColours, 220, main.smooth);
  if (frame.area) through(frame.area, { style: "fill:var(--positive);fill-opacity:0.25;stroke:none" });
  if (frame.before) through(frame.before, { class: "curve dashed", style: "stroke:var(--line);stroke-width:1.5" });
  if (frame.edge) through(frame.edge);
  if (main.diagonal) line([0, 1000], [0, 1000], { class: "curve dashed", style: "stroke:var(--line)" });
  frame.pieces?.forEach((piece, i) => {
    const isPointedAt = units[pointedAt]?.depth === network.columns.length - 2 && units[pointedAt].index === i;
    line(main.xs, piece, { class: `curve piece ${isPointedAt ? "current" : ""}`, style: `stroke:var(--piece${i % 5})` });
  });
  const radius = rem() * (main.dots.length < 20 ? 0.62 : 0.28);
  main.dots.forEach(([across, fixedHeight, fill, sides], i) => {
    const up = frame.heights ? frame.heights[i] : fixedHeight;
    if (up === null) return;
    const points = dot(x(across), y(up), radius * (sides ? 1.3 : 1), sides);
    add(area, "polygon", { class: `dot ${frame.field ? "shaded" : ""}`, points, fill });
    if (frame.rings?.includes(i)) add(area, "circle", { class: "ring", cx: x(across), cy: y(up), r: 2.2 * radius });
  });
  if (frame.curve) line(main.xs, frame.curve, { style: "stroke-width:3.5" });
}

function layOutNetwork() {
  const holder = byId("network");
  holder.replaceChildren();
  const svg = add(holder, "svg");
  const counts = network.columns.map((column) => column.units.length);
  const [across, top] = [holder.clientWidth / counts.length, 1.4 * rem()];
  const down = holder.clientHeight - top;
  const side = Math.min((frames[0].units ? 4.5 : 1.3) * rem(), across * 0.55, (0.88 * down) / Math.max(...counts));
  const middle = (depth, i) => [across * (depth + 0.5), top + (down * (i + 0.5)) / counts[depth]];
  lines = network.links.map(([depth, i, j]) => {
    const [[x0, y0], [x1, y1]] = [middle(depth, i), middle(depth + 1, j)];
    const path = add(svg, "path", { d: `M${x0 + side / 2} ${y0}C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1 - side / 2} ${y1}` });
    return { path, widest: Math.min(8, Math.max(2.5, side / 6)) };
  });
  units = network.columns.flatMap((column, depth) => {
    const title = add(svg, "text", { x: middle(depth, 0)[0], y: rem() }, column.title);
    if (title.getComputedTextLength() > across - 4) title.textContent = column.title.replace(/ \D+$/, "");
    return column.units.map((name, index) => {
      const [x, y] = middle(depth, index).map((place) => place - side / 2);
      const style = `left:${x}px;top:${y}px;width:${side}px;height:${side}px;border-radius:${frames[0].units ? 0 : 50}%`;
      if (!depth && side >= rem() && x > 2.6 * rem()) {
        const fitting = name.slice(0, Math.floor(x / (0.62 * rem())));
        add(svg, "text", { x: x - 5, y: y + side / 2 + 0.35 * rem(), "text-anchor": "end" }, fitting);
      }
      return { name, depth, index, canvas: add(holder, "canvas", { style, tabindex: 0, title: name, role: "img" }) };
    });
  });
  units.forEach(({ canvas }, k) => {
    canvas.onpointerenter = canvas.onfocus = () => point(k);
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
  byId("lens").hidden = !frame.units || pointedAt === null;
  if (!frame.units) return;
  const levels = decode(frame.units);
  const size = levels.length / units.length;
  const own = (k) => levels.subarray(k * size, (k + 1) * size);
  units.forEach(({ canvas }, k) => drawUnit(canvas, frame, own(k), 30));
  if (pointedAt === null) return;
  drawUnit(byId("lens").firstChild, frame, own(pointedAt), 160);
  byId("lens").lastChild.textContent = `${units[pointedAt].name}: from ${frame.ranges[pointedAt]}`;
}

function writeWords(frame) {
  for (const part of ["title", "say", "text"]) byId(part).textContent = frame[part];
}

function show() {
  const frame = frames[position];
  writeWords(frame);
  showMain(frame);
  if (network) showNetwork(frame);
  cursor?.remove();
  cursor = lossPlot.line([frame.cursor, frame.cursor], [0, 1000], { id: "cursor", style: "stroke:var(--accent);stroke-width:3" });
}

function resized() {
  reserveHeight(byId("words"), writeWords);
  plot = chart(byId("main"), main.axes);
  byId("shade").style = `left:${plot.left}px;top:${plot.top}px;width:${plot.width}px;height:${plot.height}px`;
  lossPlot = chart(byId("loss"), loss.axes);
  loss.lines.forEach(([name, xs, ys], i) => {
    const colour = `var(--${i ? "negative" : "ink"})`;
    lossPlot.line(xs, ys, { class: `curve ${i ? "dashed" : ""}`, style: `stroke:${colour};stroke-width:2` });
    if (i) add(lossPlot.area, "text", { x: lossPlot.width - 6, y: 1.1 * rem(), "text-anchor": "end", style: `fill:${colour}` }, name);
  });
  if (network) layOutNetwork();
}

byId("about").textContent = main.say;
byId("second").hidden = !network;
document.querySelector("main").classList.toggle("no-network", !network);
byId("about-network").textContent =
  (frames[0].units ? "Each square is what a unit computes: point at it. " : "") + "Weights: blue +, orange −, wider is larger.";
startControls({ show, resized, milliseconds: content.milliseconds ?? 160 });
