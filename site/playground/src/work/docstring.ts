/** A program's docstring is its title and its text. */

export interface Description {
  title: string;
  paragraphs: string[];
}

const LONGEST_TITLE = 80;
const DOCSTRING = /^(\s*(?:#.*\n\s*)*r?("""|'''))([\s\S]*?)\2/;

/** The text between the quotes, and where in the code it starts. */
export function findDocstring(code: string): { text: string; from: number } | null {
  const [, opening, , text = ""] = DOCSTRING.exec(code) ?? [];
  return opening ? { text, from: opening.length } : null;
}

export function describe(code: string): Description {
  const [title, ...rest] = (findDocstring(code)?.text ?? "").trim().split("\n");
  const paragraphs = rest.join("\n").split(/\n\s*\n/);
  return {
    title: title?.slice(0, LONGEST_TITLE) || "Untitled",
    paragraphs: paragraphs.map((paragraph) => paragraph.trim()).filter(Boolean),
  };
}
