/** A page of `play` or `watch` is a fixed shell around one piece of JSON. */

export interface Shell {
  before: string;
  after: string;
  /** What the playground adds at the end. */
  extra: string;
}

const OPENING = '<script id="content" type="application/json">';

/** The content ends at its first "<", so it cannot hold a tag. The package escapes that sign in its JSON. */
export function splitPage(html: string): { before: string; content: string; after: string } | null {
  if (!html.includes(OPENING)) return null;
  const start = html.indexOf(OPENING) + OPENING.length;
  const end = html.indexOf("<", start);
  return { before: html.slice(0, start), content: html.slice(start, end), after: html.slice(end) };
}
