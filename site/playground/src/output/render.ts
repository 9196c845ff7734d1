/** One element for each thing that a run shows. */

import { element } from "../dom.ts";
import type { Failure, Output } from "../sandbox/events.ts";
import { renderHtml } from "./html.ts";
import { renderLatex } from "./latex.ts";

type GoToLine = (line: number) => void;

const WIDEST_REPORT = 100;
const NOT_SHOWN = "(Its HTML is not shown: it is too large, or it needs a script or a frame of its own.)";

export function renderOutputs(outputs: Output[], goToLine: GoToLine): HTMLElement[] {
  const elements = joinLines(outputs).map((output) => render(output, goToLine));
  for (const block of elements.flatMap((shown) => [shown, ...shown.querySelectorAll("pre")])) noteWidth(block);
  return elements;
}

/** Text that was wrapped for a terminal is ragged if it wraps again. Its width lets the styles shrink it to fit. */
function noteWidth(block: HTMLElement): void {
  if (!(block instanceof HTMLPreElement)) return;
  const columns = block.textContent.split("\n").reduce((widest, line) => Math.max(widest, line.length), 1);
  if (columns <= WIDEST_REPORT) block.style.setProperty("--columns", String(columns));
}

/** Lines that were printed one after another make one block. */
function joinLines(outputs: Output[]): Output[] {
  const joined: Output[] = [];
  for (const output of outputs) {
    const last = joined.at(-1);
    const isPrinted = output.kind === "stdout" || output.kind === "stderr";
    if (isPrinted && last?.kind === output.kind) last.text += output.text;
    else joined.push({ ...output });
  }
  return joined;
}

function render(output: Output, goToLine: GoToLine): HTMLElement {
  switch (output.kind) {
    case "html":
      return renderHtml(output.markup) ?? renderText("value", `${output.text}\n${NOT_SHOWN}`);
    case "latex":
      return renderLatex(output.markup) ?? renderText("value", output.text);
    case "error":
      return renderFailure(output, goToLine);
    default:
      return renderText(output.kind, output.text);
  }
}

function renderText(className: string, text: string): HTMLElement {
  return element("pre", { className }, text);
}

function renderFailure(failure: Failure, goToLine: GoToLine): HTMLElement {
  const calls = failure.calls.map((call) => {
    const place = call.function === "<module>" ? `Line ${call.line}` : `Line ${call.line}, in ${call.function}`;
    const button = element("button", { type: "button", onclick: () => goToLine(call.line) }, place);
    return element("li", {}, button, element("code", {}, call.code));
  });
  return element("div", { className: "error" }, element("pre", {}, failure.text), element("ol", {}, ...calls));
}
