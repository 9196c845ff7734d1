/** From a file, or pasted cells, to text. */

import { DataProblem } from "./problem.ts";

export const MOST_MEGABYTES = 2;

const HOW_TO_SAVE = "Save it from your spreadsheet as “CSV UTF-8”, or copy its cells and paste them here.";
const WORKBOOK = /\.(xls[xmb]?|ods|numbers)$/i;

export async function readText(file: File): Promise<string> {
  if (file.size > MOST_MEGABYTES * 1_000_000) {
    const megabytes = Math.ceil(file.size / 100_000) / 10;
    throw new DataProblem(
      `That is ${megabytes} MB, and the limit is ${MOST_MEGABYTES} MB. Keep fewer rows: a few hundred are enough.`,
    );
  }
  const text = await decode(file);
  // The decoder puts U+FFFD for bytes that it cannot read, and no table holds a zero byte.
  if (!text.includes("\uFFFD") && !text.includes("\0")) {
    return text;
  }
  const cause = WORKBOOK.test(file.name) ? "That is a workbook, not a CSV file." : "That file is not UTF-8 text.";
  throw new DataProblem(`${cause} ${HOW_TO_SAVE}`);
}

/** Unlike `file.text()`, a FileReader follows a byte-order mark, so it also reads Excel's UTF-16. */
function decode(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new DataProblem("The browser could not open that. Choose one CSV file."));
    reader.readAsText(file);
  });
}
