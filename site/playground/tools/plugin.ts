/** The Vite plugin that adds Python to the page, and makes the module `virtual:built`. */

import { hash } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Plugin, Rolldown } from "vite";
import type { Download } from "../src/sandbox/download.ts";
import { contentSecurityPolicy } from "./policy.ts";
import { precompiledStdlib } from "./precompile.ts";
import { rehearse, startPython } from "./rehearse.ts";
import { bundle, packages, pyodideFile, SITE } from "./runtime.ts";
import { makeShells } from "./shells.ts";

const MODULE = "virtual:built";

export async function python(): Promise<Plugin> {
  const zip = packages();
  const pyodide = await startPython(zip);
  const stdlib = precompiledStdlib(pyodide);
  const code = firstLesson();
  const preview = { code, outputs: rehearse(pyodide, code) };
  const shells = makeShells((example) => rehearse(pyodide, example));
  const frameScript = await bundle("src/sandbox/frame.ts");
  const worker = await bundle("src/sandbox/worker.ts");
  const inline = [`<script>${frameScript}</script>`, ...shells.map((shell) => shell.after + shell.extra)];
  const policy = { "http-equiv": "Content-Security-Policy", content: contentSecurityPolicy(inline) };

  return {
    name: "python",
    resolveId: (id) => (id === MODULE ? `\0${MODULE}` : null),
    load(id) {
      if (id !== `\0${MODULE}`) return null;
      const downloads = {
        worker: emit(this, "worker", worker),
        wasm: emit(this, "wasm", pyodideFile("pyodide.asm.wasm")),
        stdlib: emit(this, "stdlib", stdlib),
        packages: emit(this, "packages", zip),
      };
      return moduleExporting({ downloads, frameScript, shells, preview });
    },
    transformIndexHtml: () => [{ tag: "meta", attrs: policy, injectTo: "head-prepend" }],
  };
}

function firstLesson(): string {
  const [path] = globSync(join(SITE, "lessons/[0-9]*.py")).sort();
  if (!path) throw new Error("site/lessons/ has no lesson.");
  return readFileSync(path, "utf8").replaceAll("\r\n", "\n");
}

/** The name does not end in .gz, as some hosts would then tell the browser to unpack the file, and some would not. */
function emit(context: Rolldown.PluginContext, name: string, content: string | Uint8Array): Download {
  const source = gzipSync(content, { level: 9 });
  const path = `assets/${name}-${hash("sha256", source).slice(0, 10)}.bin`;
  context.emitFile({ type: "asset", fileName: path, source });
  return { path, bytes: source.length };
}

function moduleExporting(values: Record<string, unknown>): string {
  const lines = Object.entries(values).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
  return lines.join("\n");
}
