/** A worker has one task in its life: to make the snapshot, or to run one job. */

import "./like-a-module.ts";
import { instance as startGraphviz, type Viz } from "@viz-js/viz";
import type { PyodideAPI } from "pyodide";
import { makeSnapshot, restore } from "./boot.ts";
import type { Failure } from "./events.ts";
import type { CompiledRuntime, FromFirstWorker, Job, ToWorker } from "./messages.ts";
import { runJob } from "./python.ts";

const tools = Promise.withResolvers<[PyodideAPI, Viz]>();

self.onmessage = ({ data, ports: [port] }: MessageEvent<ToWorker>) => {
  if (data.kind === "make-snapshot") void sendSnapshot(data.runtime);
  else if (data.kind === "restore") tools.resolve(Promise.all([restore(data.runtime, data.snapshot), startGraphviz()]));
  else if (port) void run(data.job, port);
};

async function sendSnapshot(runtime: CompiledRuntime): Promise<void> {
  try {
    const snapshot = await makeSnapshot(runtime);
    self.postMessage({ kind: "snapshot", snapshot } satisfies FromFirstWorker, { transfer: [snapshot.buffer] });
  } catch (error) {
    self.postMessage({ kind: "failed", reason: String(error) } satisfies FromFirstWorker);
  }
}

async function run(job: Job, port: MessagePort): Promise<void> {
  try {
    const [pyodide, viz] = await tools.promise;
    runJob(pyodide, viz, job, (event) => port.postMessage(event));
  } catch (error) {
    // An ordinary exception is reported by Python itself. This is the interpreter breaking down.
    const text = `Python stopped, perhaps because it ran out of memory or recursed too deeply. (${String(error)})`;
    port.postMessage(JSON.stringify({ kind: "error", text, calls: [] } satisfies Failure));
  }
  port.postMessage(JSON.stringify({ kind: "done" }));
}
