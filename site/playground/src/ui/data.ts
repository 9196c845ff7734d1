/** The place of the data panel in the page. */

import { mountDataPanel } from "../data/panel.ts";
import { byId } from "../dom.ts";
import type { Program } from "../work/workspace.ts";

const DATA_LESSON = "your-own-data";

/** `onCsv` gets the clean file, or an empty string when there is none. */
export function setUpData(onCsv: (csv: string) => void): void {
  mountDataPanel(byId("data-panel", HTMLElement), (data) => {
    // The panel may be closed, and the learner should know that a program can read their data.
    byId("data-summary", HTMLElement).textContent = data ? `data.csv, ${data.columns.length} columns` : "";
    onCsv(data?.csv ?? "");
  });
  window.addEventListener("dragover", showWhereToDrop);
  window.addEventListener("drop", (event) => holdsFiles(event) && event.preventDefault());
}

export function openDataFor(program: Program): void {
  const details = byId("data", HTMLDetailsElement);
  details.open = program.lesson?.name === DATA_LESSON;
  byId("data-lesson", HTMLElement).hidden = details.open;
  // On a phone, other lessons have their output directly under their controls, and the panel after that.
  details.classList.toggle("aside", !details.open);
}

/** A file that is dropped beside the panel would otherwise replace the page. */
function showWhereToDrop(event: DragEvent): void {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  const details = byId("data", HTMLDetailsElement);
  details.open = true;
  details.scrollIntoView({ block: "nearest" });
}

function holdsFiles(event: DragEvent): boolean {
  return event.dataTransfer?.types.includes("Files") ?? false;
}
