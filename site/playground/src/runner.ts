/** Takes the learner's requests to run and to stop, also before Python is ready, and shows what comes of them. */

import type { OutputView } from "./output/view.ts";
import { downloadRuntime } from "./sandbox/download.ts";
import type { Output, RunEvent } from "./sandbox/events.ts";
import type { Job } from "./sandbox/messages.ts";
import { Sandbox } from "./sandbox/sandbox.ts";
import { setProgress, setStatus } from "./ui/status.ts";

interface Run {
  job: Job;
  outputs: Output[];
  startedAt: number;
}

// A slider that is being dragged asks for a run at every step. Only a step that it rests on is worth one.
const SETTLE_MS = 90;
const NOTHING_SHOWN = "It showed nothing. Use print(), or put a picture on a line with no indent.";

export class Runner {
  readonly #view: OutputView;
  readonly #onFinish: (job: Job, errorLine: number | null) => void;
  #sandbox: Sandbox | undefined;
  #run: Run | undefined;
  #timer: number | undefined;

  constructor(view: OutputView, onFinish: (job: Job, errorLine: number | null) => void) {
    this.#view = view;
    this.#onFinish = onFinish;
  }

  /** Download and start Python, and then run the newest job that was asked for meanwhile. */
  async load(): Promise<void> {
    setStatus("loading", "Downloading Python…");
    const runtime = await downloadRuntime((bytes, total) =>
      setProgress(`${megabytes(bytes)} of ${megabytes(total)} MB`, bytes / total),
    );
    setStatus("loading", "Starting Python…");
    this.#sandbox = await Sandbox.start(runtime);
    if (this.#run) this.run(this.#run.job);
  }

  run(job: Job, delayMs = 0): void {
    this.#cancel();
    const run: Run = { job, outputs: [], startedAt: performance.now() };
    this.#run = run;
    const sandbox = this.#sandbox;
    if (!sandbox) return;
    setStatus("running", "Running…");
    this.#timer = window.setTimeout(() => sandbox.run(job, (event) => this.#take(run, event)), delayMs);
  }

  runWhenSettled(job: Job): void {
    this.run(job, SETTLE_MS);
  }

  /** What the run has shown so far replaces the last result, as it may tell where the run got stuck. */
  stop(): void {
    const run = this.#run;
    if (!run || !this.#sandbox) return;
    this.#cancel();
    setStatus("stopped", "Stopped");
    if (run.outputs.length > 0) void this.#view.show(run.outputs);
  }

  /** Say that the result is no longer the code's. */
  noteEdit(): void {
    if (this.#sandbox && !this.#run) setStatus("edited", "The code has changed. Run it to see.");
  }

  #cancel(): void {
    clearTimeout(this.#timer);
    this.#sandbox?.stop();
    this.#run = undefined;
  }

  #take(run: Run, event: RunEvent): void {
    if (event.kind === "done") {
      void this.#finish(run);
    } else if (event.kind === "progress") {
      setProgress(event.text, shareIn(event.text));
    } else {
      run.outputs.push(event);
      if (event.kind === "stdout" && event.text.trim()) setProgress(event.text, null);
    }
  }

  async #finish(run: Run): Promise<void> {
    await this.#view.show(run.outputs);
    if (run !== this.#run) return;
    this.#run = undefined;
    const failure = run.outputs.findLast((output) => output.kind === "error");
    const line = failure?.calls.at(-1)?.line ?? null;
    const seconds = ((performance.now() - run.startedAt) / 1000).toFixed(1);
    if (failure) setStatus("failed", line === null ? "It ended early" : `Error on line ${line}`);
    else setStatus("done", run.outputs.length > 0 ? `Done in ${seconds} s` : NOTHING_SHOWN);
    this.#onFinish(run.job, line);
  }
}

function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(1);
}

/** A progress bar's text starts with its percentage. */
function shareIn(text: string): number | null {
  const percentage = /^(\d{1,3})%/.exec(text)?.[1];
  return percentage === undefined ? null : Number(percentage) / 100;
}
