/** The lessons: the files in site/lessons/, in the order of their numbers. */

import { describe } from "./docstring.ts";

export interface Lesson {
  /** The file's stem without its number, as in a link. */
  name: string;
  number: number;
  title: string;
  code: string;
}

const FILES = import.meta.glob<string>("../../../lessons/[0-9]*.py", { query: "?raw", import: "default", eager: true });

export const LESSONS: Lesson[] = Object.entries(FILES)
  .sort(([a], [b]) => a.localeCompare(b))
  .map(([path, text], index) => {
    const code = text.replaceAll("\r\n", "\n");
    return { name: path.replace(/^.*\/\d+-|\.py$/g, ""), number: index + 1, title: describe(code).title, code };
  });

export function findLesson(name: string | null): Lesson | undefined {
  return LESSONS.find((lesson) => lesson.name === name);
}
