/** Decides which columns hold numbers, and writes those as Python reads them. */

import { type DecimalMark, isMissing, type Reading, readNumber } from "./numbers.ts";
import { DataProblem, quoted, UnclearNumber } from "./problem.ts";

export interface Cell {
  row: number;
  text: string;
}

export interface RawColumn {
  name: string;
  cells: Cell[];
}

export interface Column {
  name: string;
  kind: "number" | "text";
  cells: string[];
  notes: string[];
}

interface NumberCell extends Cell {
  reading: Reading;
}

/** A column, with its cells that are not missing sorted into numbers and words. */
interface Survey extends RawColumn {
  numbers: NumberCell[];
  words: Cell[];
}

/** `chosen` is the user's word on numbers such as 1,234. It never overrules what a column shows by itself. */
export function cleanColumns(columns: RawColumn[], delimiter: string, chosen?: DecimalMark): Column[] {
  const surveys = columns.map(survey);
  refuseSecondHeader(surveys);
  const marks = new Set(surveys.filter(holdsNumbers).map(ownMark));
  marks.delete(undefined);
  const [fileMark] = marks.size === 1 ? marks : [];
  return surveys.map((column) => {
    if (!holdsNumbers(column)) {
      return textColumn(column);
    }
    const usual = marks.size > 1 ? undefined : (fileMark ?? plainCsvMark(column, delimiter));
    return numberColumn(column, chosen ?? usual);
  });
}

function survey(column: RawColumn): Survey {
  const numbers: NumberCell[] = [];
  const words: Cell[] = [];
  for (const cell of column.cells) {
    const reading = readNumber(cell.text);
    if (reading) {
      numbers.push({ row: cell.row, text: cell.text, reading });
    } else if (!isMissing(cell.text)) {
      words.push(cell);
    }
  }
  return { ...column, numbers, words };
}

function holdsNumbers(column: Survey): boolean {
  return column.numbers.length > 0 && column.words.length === 0;
}

function isMostlyNumbers(column: Survey): boolean {
  return column.numbers.length > column.words.length;
}

function where(cell: Cell): string {
  return `${quoted(cell.text)} in row ${cell.row}`;
}

/** A row of units or of further names would turn every column of numbers into text. */
function refuseSecondHeader(surveys: Survey[]): void {
  const numeric = surveys.filter(isMostlyNumbers);
  const spoiled = numeric.filter((column) => column.words[0] && column.words[0] === column.cells[0]);
  const word = spoiled[0]?.words[0];
  if (word && spoiled.length > 1) {
    throw new DataProblem(
      `Row ${word.row} has words such as ${quoted(word.text)} above the numbers. Keep just one row of column names.`,
    );
  }
}

/** The decimal mark that a column shows by itself, as 1,5 or 1,234.5 does. */
function ownMark(column: Survey): DecimalMark | undefined {
  const point = column.numbers.find((cell) => cell.reading.comma === null);
  const comma = column.numbers.find((cell) => cell.reading.point === null);
  if (point && comma) {
    throw new DataProblem(
      `${quoted(column.name)} mixes decimal points and commas: ${where(point)} and ${where(comma)}. Use one of them.`,
    );
  }
  if (point) {
    return "point";
  }
  return comma ? "comma" : undefined;
}

/** Between commas, 1.234 is how every program writes a decimal. A quoted "1,234" could still be either. */
function plainCsvMark(column: Survey, delimiter: string): DecimalMark | undefined {
  const hasComma = column.numbers.some((cell) => cell.text.includes(","));
  return delimiter === "," && !hasComma ? "point" : undefined;
}

function textColumn(column: Survey): Column {
  const notes: string[] = [];
  if (column.words[0] && isMostlyNumbers(column)) {
    notes.push(
      `${quoted(column.name)} counts as text, because of ${where(column.words[0])}. ` +
        "If it should hold numbers, correct or empty such cells.",
    );
  }
  const cells = column.cells.map((cell) => cell.text);
  return { name: column.name, kind: "text", cells, notes: [...notes, ...caseNotes(column.name, cells)] };
}

/** They are not merged, as case can matter: Aa and AA are different genotypes. */
function caseNotes(name: string, cells: string[]): string[] {
  const spellings = [...Map.groupBy(new Set(cells), (cell) => cell.toLowerCase()).values()];
  const [one, other] = spellings.find((group) => group.length > 1) ?? [];
  if (!one || !other) {
    return [];
  }
  return [
    `In ${quoted(name)}, ${quoted(one)} and ${quoted(other)} count as different. If they are not, spell them alike.`,
  ];
}

function numberColumn(column: Survey, fallback: DecimalMark | undefined): Column {
  const own = ownMark(column);
  const unclear = own ? undefined : column.numbers.find(({ reading }) => reading.point !== reading.comma);
  if (unclear && !fallback) {
    const { point, comma } = unclear.reading;
    const message = `${quoted(column.name)} has ${where(unclear)}, which can be read in two ways. Which number is it?`;
    throw new UnclearNumber(message, point ?? "", comma ?? "");
  }
  const mark = own ?? fallback ?? "point";
  const notes = unitNotes(column, mark);
  if (unclear && unclear.reading[mark] !== unclear.text && notes.length === 0) {
    notes.push(example(column, unclear, mark));
  }
  const byRow = new Map(column.numbers.map((cell) => [cell.row, cell.reading[mark]]));
  return { name: column.name, kind: "number", cells: column.cells.map((cell) => byRow.get(cell.row) ?? ""), notes };
}

function example(column: Survey, cell: NumberCell, mark: DecimalMark): string {
  return `In ${quoted(column.name)}, ${quoted(cell.text)} is read as ${cell.reading[mark]}.`;
}

/** A sign can be dropped only if all cells mean the same one. Beside 50%, a bare 0.5 could be either size. */
function unitNotes(column: Survey, mark: DecimalMark): string[] {
  const marked = column.numbers.find((cell) => cell.reading.unit !== "");
  if (!marked) {
    return [];
  }
  const { unit } = marked.reading;
  const allowed = unit === "%" ? [unit] : [unit, ""];
  const other = column.numbers.find((cell) => !allowed.includes(cell.reading.unit));
  if (other) {
    throw new DataProblem(
      `${quoted(column.name)} mixes units: ${where(marked)} and ${where(other)}. Write them all in one unit.`,
    );
  }
  return [example(column, marked, mark)];
}
