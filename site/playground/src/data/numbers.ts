/** How one cell reads as a number, with a decimal point and with a decimal comma. */

export type DecimalMark = "point" | "comma";

/** Each reading is in Python's spelling, or null if the cell cannot be read that way. */
export interface Reading extends Record<DecimalMark, string | null> {
  /** A currency or percent sign, or "". */
  unit: string;
}

const MISSING = /^(|n\/?a|n\.a\.|nan|null|none|missing|[-–—?.]|#[a-z/0]+[!?]|#n\/a)$/i;
// Chinese and Japanese keyboards type these. Normalising whole cells would turn 10² into 102.
const FULL_WIDTH = /[！-～]/g;
const UNIT = /(?:US|[ACR])?\p{Sc}|%|USD|EUR|GBP|CHF|JPY|INR|kr\.?|zł|Kč/u;
const UNIT_BEFORE = new RegExp(`^([-+(]?)\\s*(${UNIT.source})\\s*`, "u");
const UNIT_AFTER = new RegExp(`\\s*(${UNIT.source})(\\)?)$`, "u");

// Thousands come in threes, or in India as 12,34,567.
const SPELLINGS = {
  point: /^([-+]?)(\d*|[1-9]\d{0,2}(?:[,\s'’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?(e[-+]?\d+)?$/i,
  comma: /^([-+]?)(\d*|[1-9]\d{0,2}(?:[.\s'’]\d{3})+)(?:,(\d+))?(e[-+]?\d+)?$/i,
};

/** Whether a cell is one of the usual ways to write "no value" among numbers. */
export function isMissing(cell: string): boolean {
  return MISSING.test(cell);
}

/** Null if the cell is no number either way. */
export function readNumber(cell: string): Reading | null {
  const narrow = cell.replaceAll(FULL_WIDTH, (character) => character.normalize("NFKC"));
  const signed = narrow.replace(/^[−–]/, "-");
  const unit = UNIT_BEFORE.exec(signed)?.[2] ?? UNIT_AFTER.exec(signed)?.[1] ?? "";
  const bare = withLeadingMinus(signed.replace(UNIT_BEFORE, "$1").replace(UNIT_AFTER, "$2"));
  const point = spelled(bare, "point");
  const comma = spelled(bare, "comma");
  return point === null && comma === null ? null : { point, comma, unit };
}

/** Accountants write −5 as (5) or as 5-. */
function withLeadingMinus(text: string): string {
  return text.replace(/^\((.+)\)$/, "-$1").replace(/^(.+)-$/, "-$1");
}

/** The digits are copied and never pass through a float, so none is lost. */
function spelled(text: string, mark: DecimalMark): string | null {
  const [, sign, whole = "", fraction = "", exponent = ""] = SPELLINGS[mark].exec(text) ?? [];
  if (whole === "" && fraction === "") {
    return null;
  }
  const minus = sign === "-" ? "-" : "";
  const digits = whole.replaceAll(/\D/g, "") || "0";
  const decimals = fraction === "" ? "" : `.${fraction}`;
  const number = minus + digits + decimals + exponent;
  return Number.isFinite(Number(number)) ? number : null;
}
