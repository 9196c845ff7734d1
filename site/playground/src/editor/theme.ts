/** The editor's look. The colours are the page's variables, so they follow its theme. */

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.string, color: "var(--string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--number)" },
  { tag: [tags.function(tags.variableName), tags.definition(tags.className)], color: "var(--accent)" },
  { tag: tags.comment, color: "var(--faint)" },
]);

const frame = EditorView.theme({
  "&": { backgroundColor: "var(--paper)", fontSize: "var(--code-size)" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-1px" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
  ".cm-content": { caretColor: "var(--ink)", minHeight: "12rem", padding: "8px 0" },
  // The rest of a wrapped line is set in, so that it is not read as a new statement.
  ".cm-line": { paddingLeft: "calc(6px + 6ch)", textIndent: "-6ch" },
  ".cm-gutters": { backgroundColor: "transparent", color: "var(--faint)", border: "none" },
  ".cm-foldPlaceholder": {
    textIndent: "0",
    backgroundColor: "var(--panel)",
    color: "var(--faint)",
    borderColor: "var(--rule)",
  },
  ".cm-error-line": { backgroundColor: "var(--alarm-tint)", boxShadow: "inset 3px 0 var(--alarm)" },
});

export const theme = [frame, syntaxHighlighting(colours)];
