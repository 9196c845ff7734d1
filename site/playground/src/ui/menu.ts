/** The list of lessons, and of the learner's own edits. */

import { byId, element } from "../dom.ts";
import { describe } from "../work/docstring.ts";
import { allDrafts, type Draft, deleteDraft } from "../work/drafts.ts";
import { LESSONS, type Lesson } from "../work/lessons.ts";
import type { Workspace } from "../work/workspace.ts";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function setUpMenu(workspace: Workspace): void {
  const dialog = byId("menu", HTMLDialogElement);
  byId("open-menu", HTMLButtonElement).onclick = () => {
    const lessons = LESSONS.map((lesson) => lessonRow(lesson, workspace, dialog));
    const drafts = allDrafts().map((draft) => draftRow(draft, workspace, dialog));
    byId("lesson-list", HTMLElement).replaceChildren(...lessons);
    byId("draft-list", HTMLElement).replaceChildren(...drafts);
    dialog.showModal();
    dialog.querySelector<HTMLElement>("[aria-current=true]")?.focus();
  };
}

function lessonRow(lesson: Lesson, workspace: Workspace, dialog: HTMLDialogElement): HTMLElement {
  const ariaCurrent = String(lesson === workspace.program.lesson);
  const link = element("a", { href: `#lesson=${lesson.name}`, className: "entry", ariaCurrent }, lesson.title);
  link.onclick = () => dialog.close();
  return element("li", {}, link);
}

function draftRow(draft: Draft, workspace: Workspace, dialog: HTMLDialogElement): HTMLElement {
  const { title } = describe(draft.code);
  const when = element("small", {}, WHEN.format(draft.savedAt));
  const open = element("button", { type: "button", className: "entry" }, title, when);
  const remove = element("button", { type: "button", ariaLabel: `Delete your edits of ${title}` }, "Delete");
  const row = element("li", {}, open, remove);
  remove.disabled = draft.id === workspace.program.draftId;
  open.onclick = () => {
    dialog.close();
    workspace.openDraft(draft);
  };
  remove.onclick = () => {
    if (!confirm(`Delete your edits of “${title}”? This cannot be undone.`)) return;
    deleteDraft(draft.id);
    row.remove();
  };
  return row;
}
