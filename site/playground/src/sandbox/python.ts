/** Running a job in Pyodide. The worker does this for the learner, and the build for the first lesson's picture. */

import type { Viz } from "@viz-js/viz";
import { unzipSync } from "fflate";
import type { PyodideAPI } from "pyodide";
import type { Job } from "./messages.ts";

/** `packages` is a zip of the wheels' files and of `python/playground`. */
export function installPackages(pyodide: PyodideAPI, packages: Uint8Array): void {
  const folder: string = pyodide.runPython("import site; site.getsitepackages()[0]");
  // This comes before every run, and Pyodide's own `unpackArchive` takes ten times as long.
  for (const [name, bytes] of Object.entries(unzipSync(packages, { filter: (file) => !file.name.endsWith("/") }))) {
    const path = `${folder}/${name}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, bytes);
  }
}

export function prepare(pyodide: PyodideAPI): void {
  pyodide.runPython("import playground.run; playground.run.prepare()");
}

/** `post` is given each event as JSON. */
export function runJob(pyodide: PyodideAPI, viz: Viz, job: Job, post: (event: string) => void): void {
  const layOut = (source: string, format: string) => viz.renderString(source, { format });
  pyodide.pyimport("playground.run").run(job.code, job.csv, layOut, post);
}
