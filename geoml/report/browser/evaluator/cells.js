// What a typed cell holds. It reads less than geoml/data/parsing/ does, and refuses what it cannot be sure of.

const NO_VALUE = new Set(["", "-", "--", "---", "–", "—", "−", "na", "n/a", "n.a.", "nan", "null"]);
const SPREADSHEET_ERROR = /^(?:#(?:N\/A|[A-Z_/0]{3,12}[!?])|Err:\d{3})$/;
const TYPED = /^([+\-−–]?)([\d.,](?:[\d.,]|[ '’](?=\d))*)([eE][+\-−]?\d{1,3})? ?(\D.*)?$/;
const TWO_WAYS = /^[1-9]\d{0,2}[.,]\d{3}$/;
// By decimal mark: the digits that can be read with it, with or without thousands separators.
const DIGITS = {
  ".": /^(?:(?:\d+|[1-9]\d{0,2}([, '’])\d{3}(?:\1\d{3})*)(?:\.\d*)?|\.\d+)$/,
  ",": /^(?:(?:\d+|[1-9]\d{0,2}([. '’])\d{3}(?:\1\d{3})*)(?:,\d*)?|,\d+)$/,
};

/** A table or a setting that cannot serve. The message is written for the user. */
export class Refusal extends Error {}

/** Why a row has no prediction. `column` names the cell at fault. */
export class CellFault extends Error {
  constructor(column, message) {
    super(message);
    this.column = column;
  }
}

export function textOf(cell) {
  if (cell === null || cell === undefined || Number.isNaN(cell)) return "";
  const visible = String(cell).replace(/[\ufeff\u200b\u200e\u200f\u00ad]/g, "");
  return visible.normalize("NFC").replace(/\s+/g, " ").trim();
}

export const hasNoValue = (cell) => NO_VALUE.has(textOf(cell).toLowerCase());

/** Python's casefold, which also makes ß into ss and a final ς into σ. */
export const fold = (text) => text.normalize("NFKC").toLowerCase().replaceAll("ß", "ss").replaceAll("ς", "σ");

export function labelKey(text) {
  return /^(-?\d+)[.,]0{1,2}$/.exec(text)?.[1] ?? (fold(text).replace(/\.$/, "") || text);
}

export const isUnitOf = (column, unit) => column.unit_spellings.includes(fold(unit).replace(/[\s^]/g, ""));

export function refuseError(text, column) {
  if (!SPREADSHEET_ERROR.test(text)) return;
  throw new CellFault(column.name, `"${text}", a spreadsheet's error, in the column ${column.name}`);
}

const marksFitting = (digits) => Object.keys(DIGITS).filter((mark) => DIGITS[mark].test(digits));

/** The decimal mark that these cells show, or null if they show both or neither. */
export function decimalMark(cells) {
  const shown = new Set();
  for (const cell of cells.filter((each) => typeof each === "string")) {
    const digits = TYPED.exec(textOf(cell))?.[2] ?? "";
    const marks = marksFitting(digits);
    if (marks.length === 1) shown.add(marks[0]);
  }
  return shown.size === 1 ? [...shown][0] : null;
}

/** NaN for a blank. `mark` settles 1,234 and 1.234. Without it, the point is decimal and the comma is refused. */
export function readNumber(cell, column, mark) {
  if (Number.isFinite(cell)) return cell;
  if (hasNoValue(cell)) return NaN;
  const text = textOf(cell);
  refuseError(text, column);
  const fault = (problem) => new CellFault(column.name, `"${text}" in the ${problem}`);
  const [, sign, digits = "", exponent = "", unit] = TYPED.exec(text) ?? [];
  const marks = marksFitting(digits);
  function readWith(decimal) {
    const plain = digits.replace(new RegExp(`[^\\d${decimal}]`, "g"), "").replace(",", ".");
    return (["", "+"].includes(sign) ? 1 : -1) * Number(plain + exponent.replace("−", "-"));
  }
  if (!marks.length || !Number.isFinite(readWith(marks[0])) || (unit && !column.unit)) {
    throw fault(`numeric column ${column.name}`);
  }
  if (unit && !isUnitOf(column, unit)) throw fault(`column ${column.name} is not in ${column.unit}`);
  if (!TWO_WAYS.test(digits)) return readWith(marks[0]);
  if (exponent) return readWith(digits.at(-4));
  if (mark || digits.includes(".")) return readWith(mark ?? ".");
  throw fault(`column ${column.name} could be ${readWith(",")} or ${readWith(".")}`);
}
