/** A reason why some data cannot be used. Its message names the cause and says what to do. */
export class DataProblem extends Error {}

/** A number such as 1,234 that nothing in the file settles, so its owner has to say which it is. */
export class UnclearNumber extends DataProblem {
  readonly withPoint: string;
  readonly withComma: string;

  constructor(message: string, withPoint: string, withComma: string) {
    super(message);
    this.withPoint = withPoint;
    this.withComma = withComma;
  }
}

const LONGEST_QUOTE = 40;

/** A user's text as it appears in a message: in quotes, and cut short if it is long. */
export function quoted(text: string): string {
  return text.length > LONGEST_QUOTE ? `“${text.slice(0, LONGEST_QUOTE)}…”` : `“${text}”`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
