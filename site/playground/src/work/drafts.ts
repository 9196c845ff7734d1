/** A learner's edits, in the browser's storage. Each draft has a key of its own, so tabs never write over a list. */

import * as v from "valibot";
import { storage } from "./storage.ts";

const draft = v.object({
  id: v.string(),
  code: v.string(),
  /** The name of the lesson that it began as, or null if it came from a link. */
  lesson: v.nullable(v.string()),
  savedAt: v.number(),
});
const draftAsJson = v.pipe(v.string(), v.parseJson(), draft);

export type Draft = v.InferOutput<typeof draft>;

const DRAFT = "micrograd_plus.draft.";
const RESUME = "micrograd_plus.resume.";

export function readDraft(id: string): Draft | undefined {
  const result = v.safeParse(draftAsJson, storage()?.getItem(DRAFT + id));
  return result.success ? result.output : undefined;
}

/** Newest first. */
export function allDrafts(): Draft[] {
  const keys = Object.keys(storage() ?? {}).filter((key) => key.startsWith(DRAFT));
  return keys.flatMap((key) => readDraft(key.slice(DRAFT.length)) ?? []).sort((a, b) => b.savedAt - a.savedAt);
}

/** Gives false if the storage is full or switched off. */
export function saveDraft(edited: Draft): boolean {
  try {
    localStorage.setItem(DRAFT + edited.id, JSON.stringify(edited));
    if (edited.lesson) localStorage.setItem(RESUME + edited.lesson, edited.id);
    return true;
  } catch {
    return false;
  }
}

export function deleteDraft(id: string): void {
  storage()?.removeItem(DRAFT + id);
}

/** The draft that a lesson opens with: the one edited last, unless the learner has started over since. */
export function draftToResume(lesson: string): Draft | undefined {
  const id = storage()?.getItem(RESUME + lesson);
  return id ? readDraft(id) : undefined;
}

export function stopResuming(lesson: string): void {
  storage()?.removeItem(RESUME + lesson);
}
