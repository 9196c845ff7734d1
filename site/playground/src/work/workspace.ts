/**
 * Which program this tab has open. The address names a lesson or holds the code, so it can be copied at any time.
 * The tab's history entry names the draft, so a reload or Back returns to the same edits.
 */

import { type Draft, draftToResume, readDraft, saveDraft, stopResuming } from "./drafts.ts";
import { findLesson, LESSONS, type Lesson } from "./lessons.ts";
import { BadLink, fragmentFor, unpackCode } from "./links.ts";

export interface Program {
  code: string;
  lesson: Lesson | undefined;
  /** Undefined until it is edited. */
  draftId: string | undefined;
}

interface Listeners {
  onOpen(program: Program): void;
  onProblem(message: string): void;
}

// Browsers limit how often a page may change its address.
const ADDRESS_DELAY_MS = 400;
const NOT_SAVED =
  "Your edits could not be kept: this browser's storage is full or blocked. Use Save as .py before you leave.";

export class Workspace {
  readonly #listeners: Listeners;
  #program: Program = { code: "", lesson: undefined, draftId: undefined };
  /** The draft's code as this tab last read or wrote it. */
  #storedCode: string | undefined;
  #isUnsaved = false;
  #addressTimer: number | undefined;

  constructor(listeners: Listeners) {
    this.#listeners = listeners;
    window.addEventListener("popstate", () => this.openAddress());
    window.addEventListener("beforeunload", (event) => this.#isUnsaved && event.preventDefault());
  }

  get program(): Program {
    return this.#program;
  }

  openAddress(): void {
    try {
      this.#open(programAtAddress());
    } catch (error) {
      if (!(error instanceof BadLink)) throw error;
      this.#open(this.#program.code ? this.#program : resumed(LESSONS[0]));
      this.#listeners.onProblem(error.message);
    }
  }

  openDraft(draft: Draft): void {
    history.pushState(null, "");
    this.#open(fromDraft(draft));
  }

  /** Go back to the lesson as it was written. The edits stay among the drafts. */
  startOver(): void {
    const { lesson } = this.#program;
    if (!lesson) return;
    stopResuming(lesson.name);
    history.pushState(null, "");
    this.#open({ code: lesson.code, lesson, draftId: undefined });
  }

  edit(code: string): void {
    const { lesson, draftId } = this.#program;
    // If another tab has changed the draft, this tab goes on in a new one, and both are kept.
    // The same goes for an edit that replaces most of it, as pasting another program does.
    const isOurs = draftId !== undefined && readDraft(draftId)?.code === this.#storedCode;
    const goesOn = isOurs && !losesMostLines(this.#storedCode ?? "", code);
    const id = goesOn ? draftId : newId();
    this.#program = { code, lesson, draftId: id };
    this.#save({ id, code, lesson: lesson?.name ?? null, savedAt: Date.now() });
    clearTimeout(this.#addressTimer);
    if (goesOn) this.#addressTimer = window.setTimeout(() => this.#updateAddress(), ADDRESS_DELAY_MS);
    else this.#updateAddress();
  }

  #save(draft: Draft): void {
    const isSaved = saveDraft(draft);
    if (isSaved) this.#storedCode = draft.code;
    else if (!this.#isUnsaved) this.#listeners.onProblem(NOT_SAVED);
    this.#isUnsaved = !isSaved;
  }

  #open(program: Program): void {
    clearTimeout(this.#addressTimer);
    this.#program = program;
    this.#storedCode = program.draftId && readDraft(program.draftId)?.code;
    this.#isUnsaved = false;
    this.#updateAddress();
    this.#listeners.onOpen(program);
  }

  #updateAddress(): void {
    // A draft that could not be saved is out of date. The address then has the only copy of the edits.
    const draftId = this.#isUnsaved ? undefined : this.#program.draftId;
    history.replaceState({ draftId }, "", fragmentOf(this.#program) ?? "#");
  }
}

function losesMostLines(before: string, after: string): boolean {
  const lines = new Set(before.split("\n"));
  const lost = lines.difference(new Set(after.split("\n")));
  // Typing changes a line or two, however short the program is.
  return lost.size > Math.max(2, lines.size / 2);
}

/** Gives null if the program is too long for a link. */
export function fragmentOf({ code, lesson }: Program): string | null {
  return code === lesson?.code ? `#lesson=${lesson.name}` : fragmentFor(code);
}

function programAtAddress(): Program {
  const draft = readDraft(history.state?.draftId ?? "");
  if (draft) return fromDraft(draft);
  const fragment = new URLSearchParams(location.hash.slice(1));
  const packed = fragment.get("code");
  if (packed !== null) return { code: unpackCode(packed), lesson: undefined, draftId: undefined };
  return resumed(fragment.has("lesson") ? findLesson(fragment.get("lesson")) : LESSONS[0]);
}

function resumed(lesson: Lesson | undefined): Program {
  if (!lesson) throw new BadLink("There is no lesson of that name. Choose one under Lessons.");
  const draft = draftToResume(lesson.name);
  return draft ? fromDraft(draft) : { code: lesson.code, lesson, draftId: undefined };
}

function fromDraft(draft: Draft): Program {
  return { code: draft.code, lesson: findLesson(draft.lesson), draftId: draft.id };
}

/** `crypto.randomUUID` is missing on a site that is served without HTTPS, as in a classroom it may be. */
function newId(): string {
  return crypto.getRandomValues(new Uint8Array(8)).toHex();
}
