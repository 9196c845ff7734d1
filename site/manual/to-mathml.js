// Reads a JSON list of formulas from standard input, and writes the MathML or the error of each.
import { json } from "node:stream/consumers";
import temml from "temml";

function convert({ latex, isBlock }) {
  try {
    return { mathml: temml.renderToString(latex, { displayMode: isBlock, throwOnError: true }) };
  } catch (error) {
    return { error: error.message };
  }
}

const formulas = await json(process.stdin);
process.stdout.write(JSON.stringify(formulas.map(convert)));
