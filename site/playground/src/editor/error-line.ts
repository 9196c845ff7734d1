/** The mark on the line where a run failed. It goes away at the next edit. */

import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

const MARK = Decoration.line({ class: "cm-error-line" });

export const setErrorLine = StateEffect.define<number | null>();

export const errorLine = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, docChanged, newDoc }) {
    const effect = effects.find((candidate) => candidate.is(setErrorLine));
    if (!effect) return docChanged ? Decoration.none : marks;
    const line: number | null = effect.value;
    if (line === null || line < 1 || line > newDoc.lines) return Decoration.none;
    return Decoration.set(MARK.range(newDoc.line(line).from));
  },
  provide: (field) => EditorView.decorations.from(field),
});
