/** Formulas, as MathML, which the browser sets by itself. */

import temml from "temml";
import { element } from "../dom.ts";

// A longer formula would keep the page busy, and nobody could read it.
const LONGEST = 20_000;

/** Gives null if the formula cannot be set. Temml makes no links or images unless it is told to trust its input. */
export function renderLatex(markup: string): HTMLElement | null {
  if (markup.length > LONGEST) return null;
  const holder = element("div", { className: "formula", tabIndex: 0 });
  try {
    temml.render(markup.trim().replace(/^\$+|\$+$/g, ""), holder, { displayMode: true, throwOnError: true });
  } catch {
    return null;
  }
  return holder;
}
