/** Notices the row that a spreadsheet's AutoSum leaves under a table, whether or not it has a label. */

import type { Column } from "./columns.ts";

// With fewer, a row may be the sum of those above it by chance.
const FEWEST_TERMS = 5;
// A spreadsheet saves the numbers as it shows them, which may be rounded.
const TOLERANCE = 0.005;

export function endsWithSums(columns: Column[]): boolean {
  const summed = columns.filter((column) => column.kind === "number" && column.cells.at(-1) !== "");
  return summed.length > 0 && summed.every(endsWithItsSum);
}

function endsWithItsSum(column: Column): boolean {
  const terms = column.cells.map(Number).filter((number, row) => number !== 0 && row < column.cells.length - 1);
  const sum = terms.reduce((a, b) => a + b, 0);
  return terms.length >= FEWEST_TERMS && Math.abs(Number(column.cells.at(-1)) - sum) < TOLERANCE * Math.abs(sum);
}
