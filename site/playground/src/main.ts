/** Joins the parts of the page. */

import { preview } from "virtual:built";
import { byId } from "./dom.ts";
import { Controls } from "./editor/controls.ts";
import { Editor } from "./editor/editor.ts";
import type { Param } from "./editor/params.ts";
import { OutputView } from "./output/view.ts";
import { Runner } from "./runner.ts";
import type { Job } from "./sandbox/messages.ts";
import { openDataFor, setUpData } from "./ui/data.ts";
import { showHeading } from "./ui/heading.ts";
import { setUpMenu } from "./ui/menu.ts";
import { hideNotice, showNotice } from "./ui/notice.ts";
import { saveFile, shareLink } from "./ui/share.ts";
import { setStatus } from "./ui/status.ts";
import { setUpTheme } from "./ui/theme.ts";
import { type Program, Workspace } from "./work/workspace.ts";

const editor = new Editor(byId("editor", HTMLElement), onEdit);
const controls = new Controls(byId("controls", HTMLElement), onControl);
const output = new OutputView(byId("output", HTMLElement), (line) => editor.goToLine(line));
const runner = new Runner(output, onFinish);
const workspace = new Workspace({ onOpen, onProblem: showNotice });
let csv = "";

function currentJob(): Job {
  return { code: editor.code, csv };
}

function onOpen(program: Program): void {
  hideNotice();
  editor.open(program.code);
  controls.update(editor.code);
  showHeading(program);
  openDataFor(program);
  output.clear();
  for (const scroller of [window, byId("work", HTMLElement)]) scroller.scrollTo(0, 0);
  if (program.code === preview.code) void output.show(preview.outputs);
  runner.run(currentJob());
}

function onEdit(code: string): void {
  workspace.edit(code);
  controls.update(code);
  showHeading(workspace.program);
  runner.noteEdit();
}

function onControl(param: Param, literal: string): void {
  editor.replace(param.from, param.literal.length, literal);
  runner.runWhenSettled(currentJob());
}

function onCsv(newCsv: string): void {
  csv = newCsv;
  runner.run(currentJob());
}

function onFinish(job: Job, errorLine: number | null): void {
  // If the learner typed during the run, its line numbers may no longer be the editor's.
  if (job.code === editor.code) editor.markError(errorLine);
  else runner.noteEdit();
}

function onRun(): void {
  runner.run(currentJob());
  // On a phone the output is out of sight while the code is being edited.
  byId("output", HTMLElement).scrollIntoView({ block: "nearest" });
}

function onKey(event: KeyboardEvent): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  runner.run(currentJob());
}

function onBroken(error: unknown): void {
  setStatus("broken", "Python could not start");
  showNotice(`Python could not start. Check your connection and reload, or try a newer browser. (${String(error)})`);
}

byId("run", HTMLButtonElement).onclick = onRun;
byId("stop", HTMLButtonElement).onclick = () => runner.stop();
byId("share", HTMLButtonElement).onclick = () => shareLink(workspace.program);
byId("save-file", HTMLButtonElement).onclick = () => saveFile(workspace.program);
byId("original", HTMLButtonElement).onclick = () => workspace.startOver();
window.addEventListener("keydown", onKey);
setUpTheme();
setUpMenu(workspace);
setUpData(onCsv);
runner.load().catch(onBroken);
workspace.openAddress();
