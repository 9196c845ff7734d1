/** Gathering the files that the sandbox needs. */

import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { unzipSync, zipSync } from "fflate";
import { build } from "vite";

export const PLAYGROUND = join(import.meta.dirname, "..");
export const SITE = join(PLAYGROUND, "..");

/** Its files are not compressed, as the whole is later. Their time is fixed, so that equal files give an equal zip. */
export function storedZip(files: Record<string, Uint8Array>): Uint8Array {
  return zipSync(files, { level: 0, mtime: "2000-01-01T12:00" });
}

/** One zip of everything that goes in site-packages. */
export function packages(): Uint8Array {
  const wheels = globSync(join(SITE, "build/*.whl")).sort();
  if (wheels.filter((wheel) => /micrograd_plus-[^/\\]*$/.test(wheel)).length !== 1) {
    throw new Error("site/build/ needs one wheel of micrograd_plus, and those of its dependencies. Run site/build.py.");
  }
  const files: Record<string, Uint8Array> = {};
  for (const wheel of wheels) Object.assign(files, unzipSync(readFileSync(wheel)));
  const folder = join(PLAYGROUND, "python");
  for (const name of globSync("playground/*.py", { cwd: folder }).sort()) {
    files[name.replaceAll("\\", "/")] = readFileSync(join(folder, name));
  }
  return storedZip(files);
}

export function pyodideFile(name: string): Uint8Array {
  return readFileSync(fileURLToPath(import.meta.resolve(`pyodide/${name}`)));
}

/** A script and all that it imports, as one text. */
export async function bundle(entry: string): Promise<string> {
  const result = await build({
    configFile: false,
    logLevel: "error",
    build: {
      write: false,
      modulePreload: false,
      rolldownOptions: {
        input: join(PLAYGROUND, entry),
        external: [/^node:/, "ws"],
        output: { format: "iife", codeSplitting: false },
      },
    },
  });
  if (!("output" in result)) throw new Error(`${entry} did not give one script.`);
  return result.output[0].code;
}
