/** Made by `tools/plugin.ts`. */
declare module "virtual:built" {
  export const downloads: Record<
    keyof import("./sandbox/messages.ts").Runtime,
    import("./sandbox/download.ts").Download
  >;
  export const frameScript: string;
  export const shells: import("./output/shell.ts").Shell[];
  /** The first lesson's code, and what it shows. */
  export const preview: { code: string; outputs: import("./sandbox/events.ts").Output[] };
}

declare module "pyodide/pyodide.asm.mjs" {
  type Factory = NonNullable<import("pyodide").PyodideConfig["createPyodideModule"]>;
  type Module = Awaited<ReturnType<Factory>> & { _malloc(bytes: number): number };
  export default function createPyodideModule(settings: Parameters<Factory>[0]): Promise<Module>;
}
