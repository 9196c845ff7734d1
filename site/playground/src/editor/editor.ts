/** The code editor. */

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, codeFolding, foldEffect, indentOnInput, indentUnit } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { findDocstring } from "../work/docstring.ts";
import { errorLine, setErrorLine } from "./error-line.ts";
import { theme } from "./theme.ts";

// The page takes Ctrl+Enter for Run.
const KEYS = [...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap];

export class Editor {
  readonly #view: EditorView;
  readonly #extensions: Extension;

  constructor(parent: HTMLElement, onEdit: (code: string) => void) {
    this.#view = new EditorView({ parent });
    this.#extensions = [
      [python(), indentUnit.of("    "), indentOnInput(), bracketMatching(), history()],
      [lineNumbers(), codeFolding(), errorLine, theme, EditorView.lineWrapping],
      keymap.of([...KEYS, indentWithTab]),
      EditorView.contentAttributes.of({ "aria-label": "Python code", "aria-describedby": "editor-help" }),
      EditorView.domEventHandlers({ drop: isFileDrop, focus: letTabPassThrough, keydown: takeTabBack }),
      EditorView.updateListener.of((update) => update.docChanged && onEdit(this.code)),
    ];
  }

  get code(): string {
    return this.#view.state.doc.toString();
  }

  /** Show another program, with an undo history of its own. Its docstring is folded, as the page shows that. */
  open(code: string): void {
    this.#view.setState(EditorState.create({ doc: code, extensions: this.#extensions }));
    const docstring = findDocstring(this.code);
    if (docstring?.text.includes("\n")) {
      const from = docstring.from + docstring.text.indexOf("\n");
      this.#view.dispatch({ effects: foldEffect.of({ from, to: docstring.from + docstring.text.length }) });
    }
  }

  replace(from: number, length: number, insert: string): void {
    this.#view.dispatch({ changes: { from, to: from + length, insert } });
  }

  markError(line: number | null): void {
    this.#view.dispatch({ effects: setErrorLine.of(line) });
  }

  goToLine(line: number): void {
    const { doc } = this.#view.state;
    const anchor = doc.line(Math.max(1, Math.min(line, doc.lines))).to;
    this.#view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.#view.focus();
  }
}

/** CodeMirror would paste a dropped file into the code, and so put a learner's data in their links. */
function isFileDrop(event: DragEvent): boolean {
  return Boolean(event.dataTransfer?.files.length);
}

/** Someone who is tabbing through the page goes straight past the editor. Tab indents once they work in it. */
function letTabPassThrough(_: FocusEvent, view: EditorView): void {
  view.setTabFocusMode(!view.dom.matches(":active"));
}

function takeTabBack(event: KeyboardEvent, view: EditorView): void {
  if (!["Tab", "Shift", "Escape"].includes(event.key)) view.setTabFocusMode(false);
}
