// What both pages share: the controls, and charts. Every number was worked out by Python.
const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const frames = content.frames;
const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);
// A notebook's frame that is out of sight may know its `innerWidth`, while everything in it still measures 0.
const isLaidOut = () => document.documentElement.offsetWidth > 0;
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2;
let position = 0;

// Words go in as textContent only, so a label can never turn into markup.
function add(parent, tag, attributes = {}, text = "") {
  const isDrawing = tag === "svg" || parent instanceof SVGElement;
  const made = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  parent.append(made);
  return made;
}

// `show` draws the frame at `position`. `mustWait` tells whether playing should stop there.
function startControls({ show, milliseconds, resized = () => {}, mustWait = () => false }) {
  const last = frames.length - 1;
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const sizeAndTheme = () => `${innerWidth} ${innerHeight} ${dark.matches}`;
  let drawnFor = null;
  let timer = null;

  function moveTo(wanted) {
    position = Math.max(0, Math.min(last, wanted));
    byId("slider").value = position;
    byId("counter").textContent = `${position + 1} / ${frames.length}`;
    byId("previous").disabled = position === 0;
    byId("next").disabled = position === last;
    show();
    if (position === last || mustWait()) pause();
  }
  function pause() {
    clearInterval(timer);
    timer = null;
    byId("autoplay").textContent = "Play";
  }
  function advance() {
    // A step that was drawn with nothing to measure would stay collapsed, so playing waits.
    if (isLaidOut()) moveTo(position + 1);
  }
  function toggle() {
    if (timer) return pause();
    timer = setInterval(advance, milliseconds);
    byId("autoplay").textContent = "Pause";
    moveTo(position === last ? 0 : position + 1);
  }
  function go(wanted) {
    pause();
    moveTo(wanted);
  }
  function draw() {
    resized();
    moveTo(position);
    if (isLaidOut()) drawnFor = sizeAndTheme();
  }
  // Drawing ends a nudge, so a page that was only hidden for a while is left as it is.
  function redrawIfNeeded() {
    if (isLaidOut() && sizeAndTheme() !== drawnFor) draw();
  }

  byId("previous").onclick = () => go(position - 1);
  byId("next").onclick = () => go(position + 1);
  byId("autoplay").onclick = toggle;
  byId("slider").oninput = (event) => go(Number(event.target.value));
  // After a click, the space bar should play, and not press that button again.
  document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
  document.onkeydown = (event) => {
    const hasOwnKeys = event.target.matches("select, input:not(#slider)");
    if (event.altKey || event.ctrlKey || event.metaKey || hasOwnKeys) return;
    const wanted = { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: last }[event.key];
    if (wanted !== undefined) go(wanted);
    else if (event.key === " " && event.target.tagName !== "BUTTON") toggle();
    else return;
    event.preventDefault();
  };
  // The window gets no `resize` event when a frame is laid out late, but the root element does change size.
  new ResizeObserver(redrawIfNeeded).observe(document.documentElement);
  dark.onchange = redrawIfNeeded;
  byId("slider").max = last;
  byId("counter").style.minWidth = `${2 * String(frames.length).length + 2}ch`;
  draw();
  return { pause };
}

// Gives a panel the height of its tallest frame, so that nothing jumps or is cut off.
function reserveHeight(panel, fill) {
  const length = (frame) => frame.say.length + frame.text.length + 30 * frame.text.split("\n").length;
  panel.style.minHeight = "";
  let tallest = 0;
  for (const frame of [...frames].sort((a, b) => length(b) - length(a)).slice(0, 20)) {
    fill(frame);
    tallest = Math.max(tallest, panel.getBoundingClientRect().height);
  }
  panel.style.minHeight = `${Math.ceil(tallest)}px`;
}

// Axes that fill `holder`. Points are placed from 0 to 1000 along each, and what lies outside is clipped.
function chart(holder, axes) {
  holder.querySelector("svg")?.remove();
  const svg = add(holder, "svg");
  const size = rem();
  const widest = Math.max(1, ...axes.y.ticks.map(([, text]) => text.length));
  const [left, top] = [size * (2 + 0.66 * widest), size * 0.6];
  const width = Math.max(10, holder.clientWidth - left - 1.7 * size);
  const height = Math.max(10, holder.clientHeight - top - 2.7 * size);
  const x = (place) => (place * width) / 1000;
  const y = (place) => height - (place * height) / 1000;
  const area = add(svg, "svg", { x: left, y: top, width, height });
  const axis = add(svg, "g", { class: "axis", transform: `translate(${left} ${top})`, "text-anchor": "middle" });
  add(axis, "rect", { width, height });
  for (const [place, text] of axes.x.ticks) {
    add(axis, "path", { d: `M${x(place)} ${height}v4` });
    add(axis, "text", { x: x(place), y: height + 1.2 * size }, text);
  }
  for (const [place, text] of axes.y.ticks) {
    add(axis, "path", { d: `M0 ${y(place)}h-4` });
    add(axis, "text", { x: -7, y: y(place) + 0.35 * size, "text-anchor": "end" }, text);
  }
  add(axis, "text", { x: width / 2, y: height + 2.35 * size }, axes.x.name);
  add(axis, "text", { transform: `translate(${1.1 * size - left} ${height / 2}) rotate(-90)` }, axes.y.name);

  function line(xs, ys, attributes) {
    const steps = ys.map((up, i) => (up === null ? "" : `${(ys[i - 1] ?? null) === null ? "M" : "L"}${x(xs[i])} ${y(up)}`));
    return add(area, "path", { d: steps.join(""), class: "curve", ...attributes });
  }
  return { area, x, y, line, left, top, width, height };
}
