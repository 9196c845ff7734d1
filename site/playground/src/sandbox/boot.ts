/** Starting Pyodide from bytes in memory, where nothing can be fetched. */

import { loadPyodide, type PyodideAPI, type PyodideConfig } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { info } from "pyodide/pyodide-lock.json" with { type: "json" };
import type { CompiledRuntime } from "./messages.ts";
import { installPackages, prepare } from "./python.ts";

/** Start Python and import the package, which takes seconds, and give a copy of its memory. */
export async function makeSnapshot(runtime: CompiledRuntime): Promise<Uint8Array> {
  const pyodide = await boot(runtime, { _makeSnapshot: true, createPyodideModule });
  prepare(pyodide);
  return pyodide.makeMemorySnapshot();
}

/** A new Python, just as the first was when its memory was copied. This takes a fraction of a second. */
export function restore(runtime: CompiledRuntime, snapshot: Uint8Array): Promise<PyodideAPI> {
  return boot(runtime, {
    _loadSnapshot: snapshot,
    async createPyodideModule(settings) {
      const module = await createPyodideModule(settings);
      // Pyodide copies a snapshot in without making room for it. A request this large makes the memory grow.
      module._malloc(snapshot.length);
      return module;
    },
  });
}

async function boot(runtime: CompiledRuntime, config: PyodideConfig): Promise<PyodideAPI> {
  const lockFileContents = JSON.stringify({ info, packages: {} });
  const putBack = answerFromMemory(runtime);
  const pyodide = await loadPyodide({ indexURL: "memory://pyodide/", lockFileContents, ...config }).finally(putBack);
  installPackages(pyodide, new Uint8Array(runtime.packages));
  return pyodide;
}

/** Pyodide takes its interpreter and its standard library only by address, so two functions stand in while it loads. */
function answerFromMemory({ wasm, stdlib }: CompiledRuntime): () => void {
  const { fetch } = globalThis;
  const { instantiateStreaming } = WebAssembly;
  globalThis.fetch = async (address) => new Response(String(address).endsWith(".zip") ? stdlib : null);
  WebAssembly.instantiateStreaming = async (_, imports) => ({
    module: wasm,
    instance: await WebAssembly.instantiate(wasm, imports),
  });
  return () => {
    globalThis.fetch = fetch;
    WebAssembly.instantiateStreaming = instantiateStreaming;
  };
}
