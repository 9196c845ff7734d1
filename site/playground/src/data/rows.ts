/** From text to rows of cells. */

import Papa from "papaparse";
import { DataProblem } from "./problem.ts";

export interface Row {
  /** Counted from 1, as a spreadsheet shows the file. */
  number: number;
  cells: string[];
}

// In order of preference. The comma is last, as it also turns up in numbers and sentences.
const DELIMITERS = ["\t", ";", "|", ","];
const DECLARED_DELIMITER = /^"?sep=(.)"?[^\n\w]*$/im;
const BLANK = /^[-–—=]*$/; // a row of dashes is only a ruled line
const SAMPLE_LENGTH = 50_000;
const LONGEST_CELL = 30_000; // well within what Python's csv module reads

/** The rows that have something in them, and the character between their cells. */
export function splitRows(original: string): { rows: Row[]; delimiter: string } {
  let text = original.replaceAll(/\r\n?/g, "\n");
  const declared = DECLARED_DELIMITER.exec(text);
  let delimiter: string;
  if (declared?.index === 0 && declared[1]) {
    text = text.slice(declared[0].length);
    delimiter = declared[1];
  } else {
    delimiter = bestDelimiter(text.slice(0, SAMPLE_LENGTH));
  }
  const { data, errors } = Papa.parse<string[]>(text, { delimiter, newline: "\n" });
  if (errors[0]) {
    const row = (errors[0].row ?? 0) + 1;
    throw new DataProblem(`Row ${row} has a quotation mark (") that is not closed at the end of its cell. Remove it.`);
  }
  const rows = data.map((cells, index) => tidyRow(cells, index + 1));
  return { rows: rows.filter((row) => !row.cells.every((cell) => BLANK.test(cell))), delimiter };
}

export function filled(row: Row): number {
  return row.cells.filter((cell) => cell !== "").length;
}

/** The number that occurs most often. Of several, the largest. */
export function commonest(numbers: number[]): number {
  const groups = [...Map.groupBy(numbers, (number) => number)];
  groups.sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || b - a);
  return groups[0]?.[0] ?? 0;
}

function tidyRow(cells: string[], number: number): Row {
  if (cells.some((cell) => cell.length > LONGEST_CELL)) {
    const limit = LONGEST_CELL.toLocaleString("en");
    throw new DataProblem(`Row ${number} has a cell of over ${limit} characters. Shorten it, or delete its column.`);
  }
  return { number, cells: cells.map((cell) => cell.trim()) };
}

/** Papa Parse's own guess favours more columns, so decimal commas or a title lead it astray. */
function bestDelimiter(sample: string): string {
  const scores = DELIMITERS.map((delimiter) => score(sample, delimiter));
  return DELIMITERS[scores.indexOf(Math.max(...scores))] ?? ",";
}

/** A point for each row that the delimiter splits, and another if that row has the usual number of cells. */
function score(sample: string, delimiter: string): number {
  const { data } = Papa.parse<string[]>(sample, { delimiter, newline: "\n" });
  const widths = data.map((cells) => cells.length).filter((width) => width > 1);
  const usual = commonest(widths);
  return widths.length + widths.filter((width) => width === usual).length;
}
