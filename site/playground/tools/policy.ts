/** The page's content security policy. Every frame in the page inherits it. */

import { hash } from "node:crypto";

/** `documents` hold the only inline scripts that may run. */
export function contentSecurityPolicy(documents: string[]): string {
  const scripts = documents.flatMap((html) => [...html.matchAll(/<script>(.*?)<\/script>/gs)]);
  const hashes = scripts.map(([, script = ""]) => `'sha256-${hash("sha256", script, "base64")}'`);
  return [
    "default-src 'none'",
    `script-src 'self' 'wasm-unsafe-eval' ${hashes.join(" ")}`,
    "worker-src blob:",
    "connect-src 'self'",
    "style-src 'self' 'unsafe-inline'",
    "img-src data:",
    "font-src 'self' data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
}
