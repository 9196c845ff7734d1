/** The bar that says what Python is doing. Its `data-state` is also what the styles and the tests go by. */

import { byId } from "../dom.ts";

export type State = "loading" | "running" | "done" | "failed" | "stopped" | "edited" | "broken";

const LONGEST_DETAIL = 200;

export function setStatus(state: State, words: string): void {
  byId("run-bar", HTMLElement).dataset.state = state;
  byId("status", HTMLElement).textContent = words;
  // A disabled button would drop the keyboard's focus just after it was pressed.
  byId("stop", HTMLButtonElement).ariaDisabled = String(state !== "running");
  byId("output", HTMLElement).ariaBusy = String(state === "running");
  setProgress("", null);
}

/** `share` goes from 0 to 1, or is null if it is unknown. Screen readers are not interrupted with `detail`. */
export function setProgress(detail: string, share: number | null): void {
  const bar = byId("progress", HTMLProgressElement);
  byId("detail", HTMLElement).textContent = detail.slice(0, LONGEST_DETAIL);
  if (share === null) bar.removeAttribute("value");
  else bar.value = share;
}
