// Shows the frames that Python wrote. There is no arithmetic here, other than for zooming.
const byId = (id) => document.getElementById(id);
const frames = JSON.parse(byId("frames").textContent);
const svg = document.querySelector("svg");
const firstBackward = frames.findIndex((frame) => frame.title === "Backward: the start");
let position = 0;
let timer = null;
let following = true;

// The last two lines of a box are its data and its grad. Each comes right after its background.
const lines = new Map();
for (const [id] of frames.flatMap((frame) => frame.changes)) {
  const [data, grad] = [...byId(id).querySelectorAll("text")].slice(-2);
  lines.set(id, { data, grad });
}

function write([id, which, text, colour]) {
  const line = lines.get(id)[which];
  line.textContent = text;
  if (colour) line.previousElementSibling.setAttribute("fill", colour);
  if (which === "data") byId(id).classList.toggle("waiting", text === "data ?");
}

function show(wanted) {
  position = Math.max(0, Math.min(frames.length - 1, wanted));
  for (const id of lines.keys()) {
    write([id, "data", "data ?", ""]);
    write([id, "grad", "", "#ffffff"]);
  }
  for (const frame of frames.slice(0, position + 1)) frame.changes.forEach(write);

  const frame = frames[position];
  for (const lit of svg.querySelectorAll(".current")) lit.classList.remove("current");
  for (const id of [frame.box, ...frame.arrows]) if (id) byId(id).classList.add("current");
  document.body.classList.toggle("backward", position >= firstBackward);
  byId("title").textContent = frame.title;
  byId("text").textContent = frame.text;
  byId("slider").value = position;
  byId("counter").textContent = `${position + 1} / ${frames.length}`;
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === frames.length - 1;
  if (frame.box) bringIntoView([frame.box, ...frame.arrows].map(byId));
  else if (following) Object.assign(view, whole);
  if (position === frames.length - 1) pause();
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("autoplay").textContent = "Play";
}

function toggleAutoplay() {
  if (timer) return pause();
  show(position === frames.length - 1 ? 0 : position + 1);
  timer = setInterval(() => show(position + 1), 1600);
  byId("autoplay").textContent = "Pause";
}

function go(wanted) {
  pause();
  show(wanted);
}

// Zooming and panning move the SVG's viewBox.
const view = svg.viewBox.baseVal;
const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
const inPicture = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());

function zoom(by, about = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
  if (view.width / by > 2 * whole.width || view.width / by < 60) return;
  view.x = about.x - (about.x - view.x) / by;
  view.y = about.y - (about.y - view.y) / by;
  view.width /= by;
  view.height /= by;
}

function pan(dx, dy) {
  const scale = svg.getScreenCTM().a;
  view.x -= dx / scale;
  view.y -= dy / scale;
}

// A large graph starts out whole and tiny. Until the reader zooms, we move in close enough to read.
function bringIntoView([box, ...arrows]) {
  if (following && svg.getScreenCTM().a < 0.8) zoom(0.95 / svg.getScreenCTM().a);
  if (view.width >= whole.width) return;
  const outer = svg.getBoundingClientRect();
  const shift = (low, high, from, to) => Math.max(0, from + 10 - low) || Math.min(0, to - 10 - high);
  for (const part of [...arrows, box]) {
    const inner = part.getBoundingClientRect();
    const reach = part === box ? 0 : 130; // room for the box at the arrow's other end
    pan(
      shift(inner.left - reach, inner.right, outer.left, outer.right),
      shift(inner.top - reach / 3, inner.bottom + reach / 3, outer.top, outer.bottom),
    );
  }
}

function zoomByHand(by, about) {
  following = false;
  zoom(by, about);
}

byId("previous").onclick = () => go(position - 1);
byId("next").onclick = () => go(position + 1);
byId("autoplay").onclick = toggleAutoplay;
byId("slider").oninput = (event) => go(Number(event.target.value));
byId("zoom-in").onclick = () => zoomByHand(1.3);
byId("zoom-out").onclick = () => zoomByHand(1 / 1.3);
byId("fit").onclick = () => {
  following = false;
  Object.assign(view, whole);
};
svg.onpointerdown = (event) => svg.setPointerCapture(event.pointerId);
svg.onpointermove = (event) => event.buttons && pan(event.movementX, event.movementY);
svg.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // the plain wheel must go on scrolling the notebook
  event.preventDefault();
  zoomByHand(event.deltaY < 0 ? 1.15 : 1 / 1.15, inPicture(event.clientX, event.clientY));
};
document.onkeydown = (event) => {
  const target = { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: frames.length - 1 }[event.key];
  if (target !== undefined) go(target);
  else if (event.key === " " && event.target.tagName !== "BUTTON") toggleAutoplay();
  else return;
  event.preventDefault();
};

// The panel keeps one height, so that the picture does not jump between steps.
byId("text").style.height = `${19 * Math.min(9, Math.max(...frames.map((frame) => frame.text.split("\n").length)))}px`;
byId("slider").max = frames.length - 1;
show(0);
