/** Finds the table among a file's rows: what is above it, its header, and what is below it. */

import { isMissing, readNumber } from "./numbers.ts";
import { counted, DataProblem, quoted } from "./problem.ts";
import { commonest, filled, type Row } from "./rows.ts";

export interface Layout {
  header: Row | null;
  body: Row[];
  notes: string[];
}

const ROWS_TO_JUDGE_BY = 100;
const SUMMARY = /^((grand )?totals?|sum|average|mean|summe|gesamt|totaal|totale|suma):?$/i;

/** `hasHeader` is the user's word on the first row of the table. Without it, that row is judged by its looks. */
export function findLayout(rows: Row[], hasHeader?: boolean): Layout {
  const start = tableStart(rows);
  const end = tableEnd(rows, start);
  const [first, ...rest] = rows.slice(start, end);
  if (!first || isOneColumn(rows)) {
    throw new DataProblem(
      "There must be two columns or more: one to predict, and one to predict it from. " +
        "Put commas, semicolons or tabs between them.",
    );
  }
  const header = (hasHeader ?? looksLikeHeader(first, rest)) ? first : null;
  // Tables that were joined end to end repeat their header.
  const repeats = new Set(rest.filter((row) => header && sameCells(row, header)));
  const body = header ? rest.filter((row) => !repeats.has(row)) : [first, ...rest];
  const notes = [
    ...leftOut(rows.slice(0, start), "above the table"),
    ...leftOut([...repeats], "with the header again"),
    ...leftOut(rows.slice(end), "below the table"),
    ...checkWidths(first, body),
  ];
  return { header, body, notes };
}

/** One name above lines such as 1,5 is a column with decimal commas, and not a title above two columns. */
function isOneColumn(rows: Row[]): boolean {
  const [first, ...rest] = rows;
  const isOneNumber = (row: Row) => /^-?\d+(,\d+)?$/.test(row.cells.join(","));
  return rows.every((row) => filled(row) <= 1) || (first?.cells.length === 1 && rest.every(isOneNumber));
}

function hasNumber(row: Row): boolean {
  return row.cells.some((cell) => readNumber(cell) !== null);
}

function sameCells(a: Row, b: Row): boolean {
  return a.cells.length === b.cells.length && a.cells.every((cell, index) => cell === b.cells[index]);
}

/** A title has fewer cells than the table's rows. So may a header with a blank name, or a row with a gap. */
function tableStart(rows: Row[]): number {
  const sample = rows.slice(0, ROWS_TO_JUDGE_BY);
  const usual = commonest(sample.map(filled).filter((count) => count > 1));
  let start = sample.findIndex((row) => filled(row) >= usual && !isComment(row, usual));
  while (start > 0 && belongsWith(rows[start - 1], rows[start])) {
    start -= 1;
  }
  return Math.max(start, 0);
}

function isComment(row: Row, usualWidth: number): boolean {
  return row.cells[0]?.startsWith("# ") === true && row.cells.length !== usualWidth;
}

function belongsWith(above: Row | undefined, row: Row | undefined): boolean {
  if (!above || !row) {
    return false;
  }
  // pandas gives the column of row numbers no name.
  const lacksOnlyFirstName = above.cells[0] === "" && filled(above) === filled(row) - 1;
  return hasNumber(row) ? filled(above) > 1 || lacksOnlyFirstName : lacksOnlyFirstName && filled(above) > 1;
}

function tableEnd(rows: Row[], start: number): number {
  const last = rows.findLastIndex((row) => !isFootnote(row) && !isSummary(row, rows));
  return Math.max(last, start) + 1;
}

function isFootnote(row: Row): boolean {
  return filled(row) === 1 && !hasNumber(row);
}

/** A word such as "average" that other rows start with too is a class, and not a summary. */
function isSummary(row: Row, rows: Row[]): boolean {
  const label = firstText(row);
  return SUMMARY.test(label) && hasNumber(row) && !rows.some((other) => other !== row && firstText(other) === label);
}

function firstText(row: Row): string {
  return row.cells.find((cell) => cell !== "") ?? "";
}

/** A header has no numbers, or has a word above a column of numbers, or has years above other numbers. */
function looksLikeHeader(first: Row, rest: Row[]): boolean {
  const sample = rest.slice(0, ROWS_TO_JUDGE_BY);
  const isWordAboveNumbers = (cell: string, index: number) =>
    !isMissing(cell) && !readNumber(cell) && sample.some((row) => readNumber(row.cells[index] ?? ""));
  return !hasNumber(first) || first.cells.some(isWordAboveNumbers) || (isOfYears(first) && !sample.some(isOfYears));
}

function isOfYears(row: Row): boolean {
  const numbers = row.cells.filter((cell) => readNumber(cell));
  return numbers.length > 1 && numbers.every((cell) => /^(19|20)\d\d$/.test(cell));
}

function leftOut(rows: Row[], where: string): string[] {
  const [first] = rows;
  if (!first) {
    return [];
  }
  return [`Left out ${counted(rows.length, "row")} ${where}, from row ${first.number}: ${quoted(firstText(first))}.`];
}

/** Extra cells would put numbers under the wrong names, so they are refused. Missing ones get a note. */
function checkWidths(first: Row, body: Row[]): string[] {
  const width = first.cells.length;
  const long = body.find((row) => row.cells.slice(width).some((cell) => cell !== ""));
  if (long) {
    throw new DataProblem(
      `Row ${long.number} has ${long.cells.length} cells, but row ${first.number} has ${width}. ` +
        "Give each column a name, and put double quotes around a number or a text that has a comma in it.",
    );
  }
  const lastUsed = first.cells.findLastIndex((cell) => cell !== "");
  const short = body.filter((row) => row.cells.length <= lastUsed);
  if (!short[0]) {
    return [];
  }
  return [
    `Too few cells in ${counted(short.length, "row")}, from row ${short[0].number}. The last ones count as empty.`,
  ];
}
