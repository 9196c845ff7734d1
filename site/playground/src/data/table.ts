/** From text as people save it to a clean table, and from that to the CSV file that a lesson reads. */

import Papa from "papaparse";
import { type Column, cleanColumns, type RawColumn } from "./columns.ts";
import { findLayout, type Layout } from "./layout.ts";
import type { DecimalMark } from "./numbers.ts";
import { DataProblem, quoted } from "./problem.ts";
import { splitRows } from "./rows.ts";
import { endsWithSums } from "./sums.ts";

export const MOST_COLUMNS = 100;

/** What a user can say about a file where its looks do not settle it. */
export interface Choices {
  hasHeader?: boolean;
  decimalMark?: DecimalMark;
}

export interface Table {
  columns: Column[];
  rowCount: number;
  hasHeader: boolean;
  /** Whatever was left out, or could have been read in another way. */
  notes: string[];
}

/** Throws a DataProblem if the text holds no table that can be read with certainty. */
export function readTable(text: string, choices: Choices = {}): Table {
  const { rows, delimiter } = splitRows(text);
  if (rows.length === 0) {
    throw new DataProblem("There is nothing in it. Choose a file with a row for each example.");
  }
  const layout = findLayout(rows, choices.hasHeader);
  if (layout.body.length === 0) {
    throw new DataProblem("There are column names, but no rows under them. Add a row for each example.");
  }
  const columns = cleanColumns(namedColumns(layout), delimiter, choices.decimalMark);
  const notes = [...layout.notes, ...emptyColumnNotes(layout), ...columns.flatMap((column) => column.notes)];
  if (endsWithSums(columns)) {
    notes.push(`Left out row ${layout.body.pop()?.number}, which holds the sums of the rows above it.`);
    for (const column of columns) column.cells.pop();
  }
  if (!layout.header) {
    notes.unshift("The first row is taken as data, so the columns are numbered.");
  }
  return { columns, rowCount: layout.body.length, hasHeader: layout.header !== null, notes };
}

/** UTF-8 once it is saved, with commas, decimal points, one header row, and the target last. */
export function cleanFile(table: Table, target: string): { csv: string; columns: string[] } {
  const inputs = table.columns.filter((column) => column.name !== target);
  const ordered = [...inputs, ...table.columns.filter((column) => column.name === target)];
  const columns = ordered.map((column) => column.name);
  const rows = Array.from({ length: table.rowCount }, (_, row) => ordered.map((column) => column.cells[row]));
  return { csv: `${Papa.unparse([columns, ...rows], { newline: "\n" })}\n`, columns };
}

function namedColumns(layout: Layout): RawColumn[] {
  const columns: RawColumn[] = [];
  for (const place of usedPlaces(layout)) {
    const given = layout.header?.cells[place]?.replaceAll(/\s+/g, " ");
    columns.push({
      name: unusedName(given || `column ${columns.length + 1}`, columns),
      cells: layout.body.map((row) => ({ row: row.number, text: row.cells[place] ?? "" })),
    });
  }
  return columns;
}

function emptyColumnNotes({ header, body }: Layout): string[] {
  const names = header?.cells.filter((name, place) => name && !body.some((row) => row.cells[place])) ?? [];
  return names.length > 0 ? [`Left out, with only empty cells: ${quoted(names.join(", "))}.`] : [];
}

/** Where the columns are that have something in them. */
function usedPlaces({ header, body }: Layout): number[] {
  const used = new Set<number>();
  for (const row of body) {
    for (const [place, cell] of row.cells.entries()) {
      if (cell !== "") {
        used.add(place);
      }
    }
  }
  if (used.size > MOST_COLUMNS) {
    throw new DataProblem(`There are ${used.size} columns, and the limit is ${MOST_COLUMNS}. Delete some of them.`);
  }
  if (used.size < 2) {
    const under = header ? " under its name" : "";
    throw new DataProblem(`Only one column has anything${under}. Add a column to predict it from.`);
  }
  return [...used].sort((a, b) => a - b);
}

function unusedName(wanted: string, columns: RawColumn[]): string {
  const taken = new Set(columns.map((column) => column.name));
  let name = wanted;
  for (let copy = 2; taken.has(name); copy += 1) {
    name = `${wanted} (${copy})`;
  }
  return name;
}
