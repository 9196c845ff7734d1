/** How much one run may show. The page keeps the count, as a stranger's code could undo a limit inside the sandbox. */

import type { RunEvent } from "./events.ts";

const LIMITS = {
  lines: { most: 10_000, words: "10,000 lines" },
  characters: { most: 500_000, words: "500,000 characters of text" },
  pictures: { most: 30, words: "30 pictures" },
  markup: { most: 20_000_000, words: "20 MB of pictures" },
  reports: { most: 200_000, words: "200,000 reports of progress" },
};

type Resource = keyof typeof LIMITS;

export class Allowance {
  readonly #spent = new Map<Resource, number>();

  /** Count an event. If it is one too many, give the words that tell the learner so. */
  spend(event: RunEvent): string | null {
    for (const [resource, amount] of costOf(event)) {
      const total = (this.#spent.get(resource) ?? 0) + amount;
      this.#spent.set(resource, total);
      const { most, words } = LIMITS[resource];
      if (total > most) return `Too much output: the run was stopped, as it went over ${words}. Show less of it.`;
    }
    return null;
  }
}

function costOf(event: RunEvent): [Resource, number][] {
  switch (event.kind) {
    case "done":
      return [];
    case "progress":
      return [["reports", 1]];
    case "html":
    case "latex":
      return [
        ["pictures", 1],
        ["markup", event.markup.length],
        ["characters", event.text.length],
      ];
    case "error":
      // An error's box takes the page as long to build as a picture does.
      return [
        ["pictures", 1],
        ["characters", JSON.stringify(event).length],
      ];
    default:
      return [
        ["lines", 1],
        ["characters", event.text.length],
      ];
  }
}
