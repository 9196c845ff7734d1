/** Reading Colab's `# @param` comments. A control has no state but the text of its line. */

import { pythonLanguage } from "@codemirror/lang-python";
import JSON5 from "json5";
import * as v from "valibot";

export interface Slider {
  kind: "slider";
  min: number;
  max: number;
  step: number;
}

export interface Menu {
  kind: "menu";
  /** `literal` is what the choice is in Python. */
  choices: { label: string; literal: string }[];
}

export type Widget = Slider | Menu | { kind: "tick-box" } | { kind: "unreadable" };

export interface Param {
  name: string;
  /** The Python between the equals sign and the comment, which starts at `from` in the code. */
  literal: string;
  from: number;
  widget: Widget;
}

const MOST_CONTROLS = 40;
const LINE = /^([ \t]{0,80}([\p{L}\p{N}_]{1,80}) *= *)(\S.{0,200}?)( {0,80})#[ \t]*@param\b(.*)$/gmu;

const finite = v.pipe(v.number(), v.finite());
const sliderSettings = v.strictTuple([
  v.object({ type: v.literal("slider"), min: finite, max: finite, step: v.optional(v.pipe(finite, v.gtValue(0))) }),
]);
const tickBoxSettings = v.strictTuple([v.object({ type: v.literal("boolean") })]);
const menuSettings = v.tuple([
  v.pipe(v.array(v.union([v.string(), finite])), v.nonEmpty()),
  v.optional(v.object({ type: v.optional(v.string()) })),
]);

export function findParams(code: string): Param[] {
  const matches = code.matchAll(LINE).take(MOST_CONTROLS).toArray();
  if (matches.length === 0) return [];
  const tree = pythonLanguage.parser.parse(code);
  return matches.flatMap((match) => {
    const [, start = "", name = "", literal = "", gap = "", settings = ""] = match;
    const from = match.index + start.length;
    // The same words inside a string are not a control.
    if (tree.resolveInner(from + literal.length + gap.length, 1).name !== "Comment") return [];
    return [{ name, literal, from, widget: widgetFor(readSettings(settings), literal) }];
  });
}

/** The settings are an object, a list, or a list and then an object, written as in JavaScript. */
function readSettings(text: string): unknown {
  try {
    return JSON5.parse(`[${text.replace(/\]\s*(?=\{[^{}]*\}\s*$)/, "],")}]`);
  } catch {
    return null;
  }
}

function widgetFor(settings: unknown, literal: string): Widget {
  if (v.is(tickBoxSettings, settings)) return { kind: "tick-box" };
  if (v.is(menuSettings, settings)) return menu(settings[0], settings[1]?.type === "raw");
  if (v.is(sliderSettings, settings)) {
    const [{ min, max, step }] = settings;
    if (min < max) return { kind: "slider", min, max, step: step ?? defaultStep(min, max, literal) };
  }
  return { kind: "unreadable" };
}

function menu(options: (string | number)[], isRaw: boolean): Menu {
  const choices = options.map((option) => ({
    label: String(option),
    literal: isRaw ? String(option) : JSON.stringify(option),
  }));
  return { kind: "menu", choices };
}

/** Whole numbers go in ones. Others get at least a hundred steps, fine enough to land on round numbers. */
function defaultStep(min: number, max: number, literal: string): number {
  if (Number.isInteger(min) && Number.isInteger(max) && isWhole(literal)) return 1;
  const places = Math.max(Math.ceil(2 - Math.log10(max - min)), decimalPlaces(min));
  return Number(`1e${-places}`);
}

function decimalPlaces(number: number): number {
  const [digits = "", exponent = "0"] = number.toExponential().split("e");
  return (digits.split(".")[1]?.length ?? 0) - Number(exponent);
}

function isWhole(literal: string): boolean {
  return /^-?\d+$/.test(literal);
}

/** A slider's position as Python. A float stays a float when it lands on a whole number. */
export function sliderLiteral(slider: Slider, position: number, previous: string): string {
  const text = String(position);
  const isFloat = !Number.isInteger(slider.step) || previous.includes(".");
  return isFloat && isWhole(text) ? `${text}.0` : text;
}
