/** Running Python at build time, in the same Pyodide and with the same wheel as in the browser. */

import { instance as startGraphviz } from "@viz-js/viz";
import { loadPyodide, type PyodideAPI } from "pyodide";
import { type Output, readEvent } from "../src/sandbox/events.ts";
import { installPackages, prepare, runJob } from "../src/sandbox/python.ts";

const viz = await startGraphviz();

export async function startPython(packages: Uint8Array): Promise<PyodideAPI> {
  const pyodide = await loadPyodide();
  installPackages(pyodide, packages);
  prepare(pyodide);
  return pyodide;
}

/** What a program shows. An error in it fails the build. */
export function rehearse(pyodide: PyodideAPI, code: string): Output[] {
  const messages: string[] = [];
  runJob(pyodide, viz, { code, csv: "" }, (message) => messages.push(message));
  return messages.flatMap(outputIn);
}

function outputIn(message: string): Output[] {
  const event = readEvent(message);
  if (!event || event.kind === "error") throw new Error(`A program failed during the build: ${message}`);
  return event.kind === "progress" || event.kind === "done" ? [] : [event];
}
