/** What a run tells the page. A stranger's code can send anything, so each event is checked on arrival. */

import * as v from "valibot";

const text = v.string();
const call = v.object({ line: v.pipe(v.number(), v.integer()), function: text, code: text });

const runEvent = v.variant("kind", [
  v.object({ kind: v.picklist(["stdout", "stderr", "value"]), text }),
  v.object({ kind: v.picklist(["html", "latex"]), markup: text, text }),
  v.object({ kind: v.literal("error"), text, calls: v.pipe(v.array(call), v.maxLength(10)) }),
  v.object({ kind: v.literal("progress"), text }),
  v.object({ kind: v.literal("done") }),
]);
const runEventAsJson = v.pipe(v.string(), v.parseJson(), runEvent);

export type RunEvent = v.InferOutput<typeof runEvent>;
export type Output = Exclude<RunEvent, { kind: "progress" | "done" }>;
export type Failure = Extract<RunEvent, { kind: "error" }>;

export function readEvent(message: unknown): RunEvent | null {
  const result = v.safeParse(runEventAsJson, message);
  return result.success ? result.output : null;
}

/** A failure that belongs to no line of the program. */
export function failure(text: string): Failure {
  return { kind: "error", text, calls: [] };
}
