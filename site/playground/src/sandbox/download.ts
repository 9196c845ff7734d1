/** Fetching Python. The build compresses its files, as a static host may not. */

import { downloads } from "virtual:built";
import type { Runtime } from "./messages.ts";

export interface Download {
  path: string;
  bytes: number;
}

export async function downloadRuntime(onProgress: (bytes: number, total: number) => void): Promise<Runtime> {
  const total = Object.values(downloads).reduce((sum, file) => sum + file.bytes, 0);
  let received = 0;
  function count(bytes: number): void {
    received += bytes;
    onProgress(received, total);
  }
  const [worker, wasm, stdlib, packages] = await Promise.all([
    download(downloads.worker, count),
    download(downloads.wasm, count),
    download(downloads.stdlib, count),
    download(downloads.packages, count),
  ]);
  return { worker, wasm, stdlib, packages };
}

async function download(file: Download, count: (bytes: number) => void): Promise<ArrayBuffer> {
  // A file's name holds a hash of its content, so a cached copy is never out of date.
  const response = await fetch(file.path, { cache: "force-cache" });
  if (!response.ok || !response.body) throw new Error(`The server answered ${response.status} for ${file.path}.`);
  const counter = new TransformStream<Uint8Array<ArrayBuffer>, BufferSource>({
    transform(chunk, controller) {
      count(chunk.length);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}
