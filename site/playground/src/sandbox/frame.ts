/**
 * The script of the sandbox's frame. Its workers inherit its lack of an origin and its content security policy.
 * Each run has a worker to itself, so no run can leave anything behind for the next.
 */

import type { FromFirstWorker, FromFrame, Job, Runtime, ToFrame, ToWorker } from "./messages.ts";

let startSpare: () => Worker;
let spare: Worker | undefined;
let running: Worker | undefined;

window.onmessage = ({ data, source, ports }: MessageEvent<ToFrame>) => {
  if (source !== parent) return;
  if (data.kind === "start") start(data.runtime);
  else if (data.kind === "run") run(data.job, ports);
  else running?.terminate();
};

function start(runtime: Runtime): void {
  const first = startWorker(runtime, { kind: "make-snapshot", runtime });
  first.onerror = (event) => tellPage({ kind: "failed", reason: event.message ?? "Its worker did not start." });
  first.onmessage = ({ data }: MessageEvent<FromFirstWorker>) => {
    first.terminate();
    if (data.kind === "failed") return tellPage(data);
    startSpare = () => startWorker(runtime, { kind: "restore", runtime, snapshot: data.snapshot });
    tellPage({ kind: "ready" });
  };
}

function run(job: Job, ports: readonly MessagePort[]): void {
  running?.terminate();
  running = spare ?? startSpare();
  running.postMessage({ kind: "run", job } satisfies ToWorker, [...ports]);
  // The next run's Python starts now, so that it is waiting when a control moves.
  spare = startSpare();
}

function startWorker(runtime: Runtime, task: ToWorker): Worker {
  const script = URL.createObjectURL(new Blob([runtime.worker], { type: "text/javascript" }));
  // In a frame without an origin, Chromium starts only a classic worker from a blob, and no module. Pyodide
  // refuses a classic worker, but it tells one by importing a script, which the policy here forbids anyway.
  const worker = new Worker(script);
  URL.revokeObjectURL(script);
  worker.postMessage(task);
  return worker;
}

function tellPage(message: FromFrame): void {
  parent.postMessage(message, "*");
}
