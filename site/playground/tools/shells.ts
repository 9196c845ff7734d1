/** The pages of `play` and `watch` without their numbers. `src/output/pages.ts` says why the site keeps its own copy. */

import { type Shell, splitPage } from "../src/output/shell.ts";
import type { Output } from "../src/sandbox/events.ts";

const IMPORTS = "from micrograd_plus import MLP, Value, datasets, play, watch";

// A control should show its effect at once, so a recording opens on the trained model. Play starts it from the top.
const GO_TO_THE_END = `<script>{
  const slider = document.getElementById("slider");
  slider.value = slider.max;
  slider.dispatchEvent(new Event("input"));
}</script>`;

const PAGES = [
  { example: "play(Value(2.0) * 3, view='graph')", extra: "" },
  { example: "play(MLP(2, [2, 1])([1.0, 2.0]), view='network')", extra: "" },
  { example: "watch(MLP(2, [2, 1]), *datasets.logic_gate('or'), epochs=2)", extra: GO_TO_THE_END },
];

export function makeShells(run: (code: string) => Output[]): Shell[] {
  return PAGES.map(({ example, extra }) => {
    const printed = run(`${IMPORTS}\nprint(${example}.html, end="")`).filter((output) => output.kind === "stdout");
    const parts = splitPage(printed.map((output) => output.text).join(""));
    if (!parts) throw new Error(`${example} gave no page with content.`);
    return { before: parts.before, after: parts.after, extra };
  });
}
