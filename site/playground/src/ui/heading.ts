/** The program's title and text, and where it came from. */

import { byId, element } from "../dom.ts";
import { describe } from "../work/docstring.ts";
import { LESSONS } from "../work/lessons.ts";
import type { Program } from "../work/workspace.ts";

const QUESTION = "Try it:";
const MOST_PARAGRAPHS = 12;

export function showHeading(program: Program): void {
  const { title, paragraphs } = describe(program.code);
  document.title = `${title} · micrograd_plus playground`;
  byId("title", HTMLElement).textContent = title;
  byId("origin", HTMLElement).textContent = originOf(program);
  byId("paragraphs", HTMLElement).replaceChildren(...paragraphs.slice(0, MOST_PARAGRAPHS).map(paragraph));
  byId("original", HTMLElement).hidden = !isEditedLesson(program);

  const next = program.lesson && LESSONS[program.lesson.number];
  const link = byId("next-lesson", HTMLAnchorElement);
  link.hidden = !next;
  if (next) link.href = `#lesson=${next.name}`;
}

function isEditedLesson({ lesson, code }: Program): boolean {
  return lesson !== undefined && code !== lesson.code;
}

/** A link's text must not pass for the site's own, so this line is one that a link cannot set. */
function originOf(program: Program): string {
  if (!program.lesson) return program.draftId ? "Code from a link, with your edits" : "Code from a link";
  const place = `Lesson ${program.lesson.number} of ${LESSONS.length}`;
  return isEditedLesson(program) ? `${place}, with your edits` : place;
}

function paragraph(text: string): HTMLElement {
  if (!text.startsWith(QUESTION)) return element("p", {}, text);
  return element("p", { className: "question" }, element("strong", {}, QUESTION), text.slice(QUESTION.length));
}
