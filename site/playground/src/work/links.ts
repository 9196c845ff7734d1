/** Code in a link's fragment: UTF-8, deflated, in base64url. A browser sends no fragment to the server. */

import { deflateSync, inflateSync } from "fflate";

const LONGEST_LINK = 32_000;
const MOST_BYTES = 200_000;

/** Its message is for the learner. */
export class BadLink extends Error {}

/** Gives null if the code is too long for a link. */
export function fragmentFor(code: string): string | null {
  const bytes = new TextEncoder().encode(code);
  if (bytes.length > MOST_BYTES) return null;
  const packed = deflateSync(bytes, { level: 9 }).toBase64({ alphabet: "base64url", omitPadding: true });
  return packed.length > LONGEST_LINK ? null : `#code=${packed}`;
}

export function unpackCode(packed: string): string {
  if (packed.length > LONGEST_LINK) throw new BadLink("This link is too long. The limit is 32,000 characters.");
  try {
    // A short link can inflate to something huge. One byte over the limit is enough to tell.
    const out = new Uint8Array(MOST_BYTES + 1);
    const bytes = inflateSync(Uint8Array.fromBase64(packed, { alphabet: "base64url" }), { out });
    if (bytes.length <= MOST_BYTES) return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new BadLink("This link is damaged. Perhaps its end was cut off when it was copied.");
  }
  throw new BadLink("This link holds too much code. The limit is 200 kB.");
}
