/** The output pane. A result replaces the last in one step, so that a control's effect is seen without a flicker. */

import { element } from "../dom.ts";
import type { Output } from "../sandbox/events.ts";
import { renderOutputs } from "./render.ts";

const LONGEST_WAIT_MS = 1000;

export class OutputView {
  readonly #pane: HTMLElement;
  readonly #goToLine: (line: number) => void;
  #shownJson = "";
  #newest: HTMLElement | undefined;

  constructor(pane: HTMLElement, goToLine: (line: number) => void) {
    this.#pane = pane;
    this.#goToLine = goToLine;
  }

  clear(): void {
    this.#shownJson = "";
    this.#newest = undefined;
    this.#pane.replaceChildren();
  }

  async show(outputs: Output[]): Promise<void> {
    // An equal result is left alone, so that a player keeps its place.
    const json = JSON.stringify(outputs);
    if (json === this.#shownJson) return;
    this.#shownJson = json;

    const sheet = element("div", { className: "sheet arriving" }, ...renderOutputs(outputs, this.#goToLine));
    this.#newest = sheet;
    this.#pane.append(sheet);
    await loaded(sheet);
    if (sheet === this.#newest) this.#reveal(sheet);
  }

  /** The sheet stays where it is, as a frame that is moved loads again. */
  #reveal(sheet: HTMLElement): void {
    while (sheet.previousElementSibling) sheet.previousElementSibling.remove();
    sheet.classList.remove("arriving");
    sheet.querySelector(".error")?.scrollIntoView({ block: "nearest" });
  }
}

function loaded(sheet: HTMLElement): Promise<unknown> {
  const images = [...sheet.querySelectorAll("img")].map((image) => image.decode());
  const frames = [...sheet.querySelectorAll("iframe")].map(
    (frame) => new Promise((resolve) => frame.addEventListener("load", resolve)),
  );
  const timeout = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS));
  return Promise.race([Promise.allSettled([...images, ...frames]), timeout]);
}
