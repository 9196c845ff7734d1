/**
 * The script of the sandbox's frame. Its workers inherit its lack of an origin and its content security policy.
 * Each run has a worker to itself, so no run can leave anything behind for the next.
 */

import type { FromFirstWorker, FromFrame, Job, Runtime, ToFrame, ToWorker } from "./messages.ts";

// With two workers waiting, a second nudge of a control is answered as quickly as the first.
const SPARES = 2;
const DRAWING_MS = 150;

const spares: Worker[] = [];
let startSpare: () => Worker;
let running: Worker | undefined;

window.onmessage = ({ data, source, ports }: MessageEvent<ToFrame>) => {
  if (source !== parent) return;
  if (data.kind === "start") start(data.runtime).catch((error) => tellPage({ kind: "failed", reason: String(error) }));
  else if (data.kind === "run") run(data.job, ports);
  else stop();
};

async function start({ worker, wasm, stdlib, packages }: Runtime): Promise<void> {
  const script = new Blob([worker], { type: "text/javascript" });
  const runtime = { wasm: await WebAssembly.compile(wasm), stdlib, packages };
  const snapshot = await snapshotFrom(startWorker(script, { kind: "make-snapshot", runtime }));
  startSpare = () => startWorker(script, { kind: "restore", runtime, snapshot });
  tellPage({ kind: "ready" });
}

function snapshotFrom(worker: Worker): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    worker.onerror = (event) => reject(event.message ?? "Its worker did not start.");
    worker.onmessage = ({ data }: MessageEvent<FromFirstWorker>) => {
      worker.terminate();
      if (data.kind === "snapshot") resolve(data.snapshot);
      else reject(data.reason);
    };
  });
}

function run(job: Job, ports: readonly MessagePort[]): void {
  running = spares.shift() ?? startSpare();
  running.postMessage({ kind: "run", job } satisfies ToWorker, [...ports]);
}

/** The page says this at the end of every run. Spares start a little later, so that the result is drawn first. */
function stop(): void {
  running?.terminate();
  setTimeout(addSpares, DRAWING_MS);
}

function addSpares(): void {
  while (spares.length < SPARES) spares.push(startSpare());
}

function startWorker(script: Blob, task: ToWorker): Worker {
  // The address is used once, as a program could revoke one that its worker shared with the next.
  const address = URL.createObjectURL(script);
  const worker = new Worker(address);
  URL.revokeObjectURL(address);
  worker.postMessage(task);
  return worker;
}

function tellPage(message: FromFrame): void {
  parent.postMessage(message, "*");
}
