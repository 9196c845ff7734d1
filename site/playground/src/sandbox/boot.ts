/** Starting Pyodide from bytes in memory, where nothing can be fetched. */

import { loadPyodide, type PyodideAPI, type PyodideConfig } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { info } from "pyodide/pyodide-lock.json" with { type: "json" };
import type { Runtime } from "./messages.ts";
import { installPackages, prepare } from "./python.ts";

/** Start Python and import the package, which takes seconds, and give a copy of its memory. */
export async function makeSnapshot(runtime: Runtime): Promise<Uint8Array> {
  const pyodide = await boot(runtime, { _makeSnapshot: true, createPyodideModule });
  prepare(pyodide);
  return pyodide.makeMemorySnapshot();
}

/** A new Python, just as the first was when its memory was copied. This takes a fraction of a second. */
export function restore(runtime: Runtime, snapshot: Uint8Array): Promise<PyodideAPI> {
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

async function boot(runtime: Runtime, config: PyodideConfig): Promise<PyodideAPI> {
  const realFetch = globalThis.fetch;
  // Pyodide can only be given these two files by address.
  globalThis.fetch = async (address) =>
    String(address).endsWith(".wasm")
      ? new Response(runtime.wasm, { headers: { "Content-Type": "application/wasm" } })
      : new Response(runtime.stdlib);
  const lockFileContents = JSON.stringify({ info, packages: {} });
  const pyodide = await loadPyodide({ indexURL: "memory://pyodide/", lockFileContents, ...config });
  globalThis.fetch = realFetch;
  installPackages(pyodide, new Uint8Array(runtime.packages));
  return pyodide;
}
