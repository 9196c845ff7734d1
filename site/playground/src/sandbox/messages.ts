/** What the page, the sandbox's frame and its workers say to each other. */

/** The files that Python is made of. The sandbox has no network, so the page fetches them and hands them over. */
export interface Runtime {
  worker: ArrayBuffer;
  wasm: ArrayBuffer;
  stdlib: ArrayBuffer;
  packages: ArrayBuffer;
}

/** Workers share one compiled interpreter, and with it the browser's work on making that fast. */
export type CompiledRuntime = Omit<Runtime, "worker" | "wasm"> & { wasm: WebAssembly.Module };

export interface Job {
  code: string;
  csv: string;
}

/** A job comes with a port, on which its worker answers the page directly. */
export type ToFrame = { kind: "start"; runtime: Runtime } | { kind: "run"; job: Job } | { kind: "stop" };
export type FromFrame = { kind: "ready" } | { kind: "failed"; reason: string };

export type ToWorker =
  | { kind: "make-snapshot"; runtime: CompiledRuntime }
  | { kind: "restore"; runtime: CompiledRuntime; snapshot: Uint8Array }
  | { kind: "run"; job: Job };
export type FromFirstWorker = { kind: "snapshot"; snapshot: Uint8Array } | { kind: "failed"; reason: string };
