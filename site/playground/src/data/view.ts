/** The panel's elements. A user's text only ever goes into them as text. */

import "./panel.css";
import { element } from "../dom.ts";
import type { Column } from "./columns.ts";
import { MOST_MEGABYTES } from "./file.ts";
import { counted } from "./problem.ts";
import { MOST_COLUMNS, type Table } from "./table.ts";

const PREVIEW_ROWS = 3;

const MARKUP = `
  <div class="data-ways">
    <button type="button" class="data-pick">Choose a CSV file</button>
    <input type="file" hidden accept=".csv,.tsv,.txt,text/csv,text/tab-separated-values,text/plain">
    <textarea rows="1" aria-label="Paste cells from a spreadsheet" placeholder="or paste cells here"></textarea>
  </div>
  <p class="data-hint">Or drop a file here, of up to ${MOST_MEGABYTES} MB and ${MOST_COLUMNS} columns.
    It stays in this browser.</p>
  <p class="data-problem" role="alert"></p>
  <div class="data-answers"></div>
  <p class="data-summary" role="status"></p>
  <div class="data-loaded" hidden>
    <div class="data-actions">
      <label>Target <select></select></label>
      <button type="button" class="data-download">Download data.csv</button>
      <button type="button" class="data-remove">Remove</button>
    </div>
    <ul class="data-notes"></ul>
    <div class="data-preview" role="region" aria-label="The first rows of your data" tabindex="0"><table></table></div>
    <label class="data-header"><input type="checkbox"> The first row has the columns’ names</label>
  </div>`;

export type View = ReturnType<typeof buildView>;

export function buildView(holder: HTMLElement) {
  const root = element("div", { className: "data-panel", innerHTML: MARKUP });
  holder.append(root);
  const find = <T extends HTMLElement>(selector: string) => root.querySelector(selector) as T;
  return {
    root,
    pick: find<HTMLButtonElement>(".data-pick"),
    file: find<HTMLInputElement>("[type=file]"),
    paste: find<HTMLTextAreaElement>("textarea"),
    hint: find(".data-hint"),
    problem: find(".data-problem"),
    answers: find(".data-answers"),
    summary: find(".data-summary"),
    loaded: find(".data-loaded"),
    target: find<HTMLSelectElement>("select"),
    download: find<HTMLButtonElement>(".data-download"),
    remove: find<HTMLButtonElement>(".data-remove"),
    notes: find(".data-notes"),
    preview: find<HTMLTableElement>("table"),
    hasHeader: find<HTMLInputElement>("[type=checkbox]"),
  };
}

export function showTable(view: View, name: string, table: Table, target: string): void {
  const { columns, rowCount } = table;
  view.summary.textContent = `${name}: ${counted(rowCount, "row")}, ${counted(columns.length, "column")}.`;
  view.target.replaceChildren(...columns.map((column) => new Option(column.name, column.name)));
  view.target.value = target;
  view.hasHeader.checked = table.hasHeader;
  view.notes.replaceChildren(...table.notes.map((note) => element("li", {}, note)));
  showPreview(view.preview, table, target);
  view.loaded.hidden = false;
  view.hint.hidden = true;
}

export function showNoTable(view: View): void {
  view.summary.textContent = "";
  view.preview.replaceChildren();
  view.loaded.hidden = true;
  view.hint.hidden = false;
}

/** With an empty message, it takes the last one away. Each answer becomes a button. */
export function showProblem(view: View, message: string, answers: [string, () => void][] = []): void {
  view.problem.textContent = message;
  view.answers.replaceChildren(...answers.map(([label, onclick]) => element("button", { onclick }, label)));
}

function showPreview(preview: HTMLTableElement, table: Table, target: string): void {
  const cell = (tag: "th" | "td", column: Column, text: string) => {
    const made = element(tag, { className: `data-${column.kind}` }, text);
    made.classList.toggle("data-target", column.name === target);
    return made;
  };
  preview.replaceChildren();
  const head = preview.createTHead().insertRow();
  head.append(...table.columns.map((column) => cell("th", column, column.name)));
  const body = preview.createTBody();
  for (let row = 0; row < Math.min(PREVIEW_ROWS, table.rowCount); row += 1) {
    body.insertRow().append(...table.columns.map((column) => cell("td", column, column.cells[row] ?? "")));
  }
}
