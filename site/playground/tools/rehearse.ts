/** Running Python at build time, in the same Pyodide and with the same wheel as in the browser. */

import { instance as startGraphviz } from "@viz-js/viz";
import { loadPyodide } from "pyodide";
import { type Output, readEvent } from "../src/sandbox/events.ts";
import { installPackages, prepare, runJob } from "../src/sandbox/python.ts";

/** Gives a function that runs a program, and gives what it shows. An error in the program fails the build. */
export async function startPython(packages: Uint8Array): Promise<(code: string) => Output[]> {
  const [pyodide, viz] = await Promise.all([loadPyodide(), startGraphviz()]);
  installPackages(pyodide, packages);
  prepare(pyodide);
  return (code) => {
    const messages: string[] = [];
    runJob(pyodide, viz, { code, csv: "" }, (message) => messages.push(message));
    return messages.flatMap(outputIn);
  };
}

function outputIn(message: string): Output[] {
  const event = readEvent(message);
  if (!event || event.kind === "error") throw new Error(`A program failed during the build: ${message}`);
  return event.kind === "progress" || event.kind === "done" ? [] : [event];
}
