// The player: the words, the quiz and the nudges. `stage` draws the picture, and comes from boxes.js or circles.js.
const flags = document.body.classList;
const turn = frames.findIndex((frame) => frame.turns);

const tintColour = (tint) =>
  `color-mix(in srgb, var(--${tint < 0 ? "negative" : "positive"}) ${Math.abs(tint) * 50}%, transparent)`;

// The text and tint of each number after so many frames, under keys such as "box3 grad".
function heldAfter(count) {
  const held = new Map();
  for (const frame of frames.slice(0, count)) {
    for (const [box, which, text, tint] of frame.changes) held.set(`${box} ${which}`, [text, tint]);
  }
  return held;
}

// One step

function writeWords(frame) {
  const question = questionOf(frame);
  byId("title").textContent = frame.title;
  byId("say").textContent = question ? "" : frame.say;
  byId("text").textContent = question ? frame.given : frame.text;
  byId("quiz").hidden = !question;
  if (question) byId("ask").textContent = question.ask;
}

function show() {
  const frame = frames[position];
  const isAsking = Boolean(questionOf(frame));
  setMode("nudging", false);
  flags.toggle("backward", position >= turn);
  flags.toggle("asking", isAsking);
  writeWords(frame);
  // A question that is only drawn again, as after resizing, keeps what has been typed.
  if (questionOf(frame) !== lastAsked) byId("verdict").textContent = byId("answer").value = "";
  lastAsked = questionOf(frame);
  // A nudge shows every gradient, so in a quiz it waits for the end.
  byId("show-nudge").disabled = !content.nudges.length || (content.quiz && position < frames.length - 1);
  lightScript(frame.script ?? [0, 0]);
  stage.show(frame, heldAfter(isAsking ? position : position + 1), isAsking);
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
if (!scriptLines.length) byId("script").textContent = "There is no script for a very large graph, for an op with no formula, or for an engine that goes wrong.";

function lightScript([from, to]) {
  const sheet = byId("script");
  for (const lit of sheet.querySelectorAll(".current")) lit.classList.remove("current");
  for (const line of scriptLines.slice(from, to)) line.classList.add("current");
  sheet.scrollTop = to ? scriptLines[from].offsetTop - Math.min(sheet.clientHeight / 4, 3 * rem()) : 0;
}

// The quiz

const answered = new Map();
let lastAsked;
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
  if (questionOf(frame).right.some(isWithin)) return moveOn((answered.get(frame) ?? 0) + 1, "Right.");
  const { hint } = questionOf(frame);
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
  flags.add("backward");
  listChanges([]);
  byId("outcome").textContent = nudge.says[at];
  stage.showNudge(heldAfter(frames.length), new Map(nudge.boxes.map((box, i) => [box, nudge.data[at][i]])));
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
byId("show-nudge").onclick = () => toggleMode("nudging");
byId("show-script").onclick = () => toggleMode("scripted");
byId("show-key").onclick = () => toggleMode("keyed");

const controls = startControls({
  show,
  milliseconds: 2500,
  mustWait: () => questionOf(frames[position]),
  resized() {
    setMode("nudging", false);
    listChanges([]);
    // On a phone the list of changes needs the room more than the layout needs to stand still.
    const isCrowded = flags.contains("boxes") && frames.some((frame) => frame.chips.length > 20);
    if (innerHeight > 450 && (innerWidth >= 700 || !isCrowded)) reserveHeight(byId("words"), writeWords);
    else byId("words").style.minHeight = "";
    stage.draw();
  },
});
