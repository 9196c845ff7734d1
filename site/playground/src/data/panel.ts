/** The "your own data" panel: takes a file or pasted cells, and hands on a clean CSV file. */

import { download } from "../dom.ts";
import { readText } from "./file.ts";
import { DataProblem, UnclearNumber } from "./problem.ts";
import { forgetSource, loadSource, type Source, saveSource } from "./store.ts";
import { cleanFile, readTable, type Table } from "./table.ts";
import { buildView, showNoTable, showProblem, showTable, type View } from "./view.ts";

export interface OwnData {
  csv: string;
  /** In the order of `csv`, so the target is last. */
  columns: string[];
  target: string;
}

/** `onData` is called when data is added, changed or restored after a reload, and with null when it is removed. */
export function mountDataPanel(element: HTMLElement, onData: (data: OwnData | null) => void): void {
  const view = buildView(element);
  const panel = new Panel(view, onData);
  listenForFiles(view, (file) => panel.open(file));
  view.target.addEventListener("change", () => panel.chooseTarget(view.target.value));
  view.hasHeader.addEventListener("change", () => panel.chooseHeader(view.hasHeader.checked));
  view.download.addEventListener("click", () => panel.download());
  view.remove.addEventListener("click", () => panel.remove());
  void panel.restore();
}

class Panel {
  readonly #view: View;
  readonly #onData: (data: OwnData | null) => void;
  #current: { source: Source; table: Table; csv: string } | null = null;

  constructor(view: View, onData: (data: OwnData | null) => void) {
    this.#view = view;
    this.#onData = onData;
  }

  async restore(): Promise<void> {
    // A browser that allows no storage has nothing to restore. Saving will say so.
    const source = await loadSource().catch(() => undefined);
    if (source && !this.#current) {
      this.#use(source);
    }
  }

  async open(file: File): Promise<void> {
    try {
      this.#use({ name: file.name, text: await readText(file) });
    } catch (error) {
      this.#refuse(file.name, error);
    }
  }

  chooseTarget(target: string): void {
    if (this.#current) {
      this.#show({ ...this.#current.source, target }, this.#current.table);
    }
  }

  chooseHeader(hasHeader: boolean): void {
    if (this.#current) {
      this.#use({ ...this.#current.source, hasHeader });
      this.#view.hasHeader.checked = this.#current.table.hasHeader; // the choice may have been refused
    }
  }

  download(): void {
    download("data.csv", this.#current?.csv ?? "", "text/csv");
  }

  async remove(): Promise<void> {
    // Where there is no storage, nothing was kept.
    await forgetSource().catch(() => undefined);
    this.#current = null;
    showProblem(this.#view, "");
    showNoTable(this.#view);
    this.#view.pick.focus();
    this.#onData(null);
  }

  #use(source: Source): void {
    try {
      this.#show(source, readTable(source.text, source));
    } catch (error) {
      if (error instanceof UnclearNumber) {
        this.#ask(source, error);
      } else {
        this.#refuse(source.name, error);
      }
    }
  }

  #show(source: Source, table: Table): void {
    const names = table.columns.map((column) => column.name);
    const target = names.find((name) => name === source.target) ?? names.at(-1) ?? "";
    const { csv, columns } = cleanFile(table, target);
    this.#current = { source, table, csv };
    showProblem(this.#view, "");
    showTable(this.#view, source.name, table, target);
    saveSource(source).catch(() => {
      showProblem(this.#view, "This browser would not store the data, so add it again after a reload.");
    });
    this.#onData({ csv, columns, target });
  }

  #ask(source: Source, question: UnclearNumber): void {
    const answer = (decimalMark: "point" | "comma") => () => {
      this.#use({ ...source, decimalMark });
      this.#view.target.focus(); // the button that had the focus is gone
    };
    showProblem(this.#view, `${source.name}: ${question.message}`, [
      [`${question.withPoint} (decimal point)`, answer("point")],
      [`${question.withComma} (decimal comma)`, answer("comma")],
    ]);
  }

  #refuse(name: string, error: unknown): void {
    if (!(error instanceof DataProblem)) {
      throw error;
    }
    const kept = this.#current ? " Your earlier data is still in use." : "";
    showProblem(this.#view, `${name}: ${error.message}${kept}`);
  }
}

/** A picked file, a dropped file and pasted cells all arrive as a File. */
function listenForFiles(view: View, open: (file: File) => void): void {
  view.pick.addEventListener("click", () => view.file.click());
  view.file.addEventListener("change", () => {
    const file = view.file.files?.[0];
    view.file.value = ""; // so that a corrected file of the same name can be picked again
    if (file) {
      open(file);
    }
  });
  const openCells = (text: string) => {
    view.paste.value = "";
    open(new File([text], "Pasted cells"));
  };
  view.paste.addEventListener("paste", (event) => {
    event.preventDefault();
    openCells(event.clipboardData?.getData("text/plain") ?? "");
  });
  // Some phone keyboards type the clipboard in, with no paste event.
  view.paste.addEventListener("change", () => openCells(view.paste.value));
  listenForDrops(view.root, open);
}

function listenForDrops(zone: HTMLElement, open: (file: File) => void): void {
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("data-dragging");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("data-dragging"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("data-dragging");
    const file = event.dataTransfer?.files[0];
    if (file) {
      event.preventDefault();
      open(file);
    }
  });
}
