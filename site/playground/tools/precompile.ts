/**
 * The standard library, with bytecode in place of the modules that every visit imports.
 * The package stays as source: its bytecode would take as long to download as to compile.
 */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import type { PyodideAPI } from "pyodide";
import { pyodideFile, storedZip } from "./runtime.ts";

export function precompiledStdlib(pyodide: PyodideAPI): Uint8Array {
  const files: Record<string, Uint8Array> = unzipSync(pyodideFile("python_stdlib.zip"));
  pyodide.runPython(readFileSync(join(import.meta.dirname, "bytecode.py"), "utf8"));
  const compiled: Record<string, Uint8Array> = pyodide.runPython("bytecode_of_imported_stdlib()").toJs();
  for (const [name, bytecode] of Object.entries(compiled)) {
    delete files[name];
    files[`${name}c`] = bytecode;
  }
  return storedZip(files);
}
