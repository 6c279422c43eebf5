// Tables as the text that Excel puts on the clipboard and takes from it.

const COPIED_DIGITS = 10;

/** Excel parts cells by tabs. A comma parts them only where the first line has words, since 1,5 is a number. */
function delimiterOf(text) {
  const [first] = text.split("\n", 1);
  if (text.includes("\t")) return "\t";
  if (first.includes(";")) return ";";
  return /\p{L}.*,.*\p{L}/u.test(first) ? "," : "\t";
}

/** Rows of cells, without the blank lines at the ends. */
export function parsedTable(pasted) {
  const text = pasted
    .replace(/\r\n?/g, "\n")
    .replace(/^(?:\s*\n)+/, "")
    .replace(/\n\s*$/, ""); // a tab at the end of the last row stands for a blank cell
  if (!text.trim()) return [];
  const delimiter = delimiterOf(text);
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${delimiter}\n]*))([${delimiter}\n])`, "g");
  const rows = [[]];
  for (const [, quoted, bare, end] of `${text}\n`.matchAll(cell)) {
    rows.at(-1).push(bare ?? quoted.replaceAll('""', '"'));
    if (end === "\n") rows.push([]);
  }
  return rows.slice(0, -1);
}

function copiedCell(cell, mark) {
  if (typeof cell === "number") return String(Number(cell.toPrecision(COPIED_DIGITS))).replace(".", mark);
  const text = String(cell ?? "");
  // A spreadsheet would run such a text as a formula.
  const isFormula = /^\s*[=+\-@]/.test(text) && !/^\s*[+-][\d.,\s%eE+-]*$/.test(text);
  const safe = isFormula ? `'${text}` : text;
  return /["\t\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

export const tableText = (rows, mark) =>
  rows.map((cells) => `${cells.map((cell) => copiedCell(cell, mark)).join("\t")}\r\n`).join("");
