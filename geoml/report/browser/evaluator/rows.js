// From a user's row to a model's inputs: the twins of geoml/data/loading/matching.py and prepare/values.py.

import { isBlank, least } from "./arithmetic.js";
import { CellFault, fold, isUnitOf, labelKey, Refusal, readNumber, refuseError, textOf } from "./cells.js";
import { UNSEEN } from "./domain.js";
import { evaluate } from "./formula.js";
import { RECORDS } from "./records.js";

const BLANK_LEVEL = "(blank)";
const HIGHEST_PLAIN_CODE = -999;
const NINES = /^-9+(?:\.(?:9+|25))?$/;
const BRACKETED = /^(.*[^\s/]) ?\/? ?[([]([^([]*)[)\]]$/;

const loose = (text) => fold(textOf(text)).replace(/[\s_]/g, "").replaceAll("[", "(").replaceAll("]", ")");

/** `formula` is a tree, and `needs` has the names in it. `stem` is the name without its unit. */
RECORDS.column = class {};

RECORDS.schema = class {
  get columns() {
    return [...this.inputs, ...this.sources];
  }

  /** The columns that a user types: all that the inputs are made of. */
  get typedColumns() {
    const stated = this.stated((column) => Boolean(column.formula));
    return this.columns.filter((column) => stated.includes(column));
  }

  named(name) {
    return this.columns.find((column) => column.name === name) ?? this.target;
  }

  stated(isComputed, columns = this.inputs) {
    const found = columns.flatMap((column) => {
      if (!isComputed(column)) return [column];
      return this.stated(
        isComputed,
        column.needs.map((name) => this.named(name)),
      );
    });
    return [...new Set(found)];
  }
};

const stemOf = (header) => BRACKETED.exec(textOf(header))?.[1] ?? textOf(header);

/** 0 for the column's own name, more for a looser likeness, and Infinity for none. */
function misfit(header, column) {
  const rank = [
    header === column.name,
    loose(header) === loose(column.name),
    stemOf(header) === column.stem,
    loose(stemOf(header)) === loose(column.stem),
  ].indexOf(true);
  return rank === -1 ? Infinity : rank;
}

/** The headers that fit the column best, and no rival as well: a table with qt alone has no Qt. */
export function headersFitting(column, headers, rivals) {
  const others = rivals.filter((rival) => rival.name !== column.name);
  const own = headers.filter((header) => {
    const rank = misfit(header, column);
    return rank < Infinity && others.every((other) => misfit(header, other) > rank);
  });
  const best = least(own.map((header) => misfit(header, column)));
  return own.filter((header) => misfit(header, column) === best);
}

/** Reads the rows of a table with these headers. It throws a Refusal if the table cannot serve. */
export class RowReader {
  constructor(schema, headers, mark) {
    this.schema = schema;
    this.mark = mark;
    const fitting = (column) => headersFitting(column, headers, [...schema.columns, schema.target]);
    const isAvailable = (column) => fitting(column).length > 0 || canBeComputed(column);
    const canBeComputed = (column) => Boolean(column.needs?.every((name) => isAvailable(schema.named(name))));
    const isComputed = (column) =>
      Boolean(column.formula) && (canBeComputed(column) || !fitting(column).length);
    const stated = schema.stated(isComputed);
    const mayBeAbsent = (column) => schema.missing.get(column.name) === "model";
    this.absent = stated.filter((column) => mayBeAbsent(column) && !fitting(column).length);
    if (this.absent.length === stated.length) this.absent = [];
    const present = stated.filter((column) => !this.absent.includes(column));
    const problems = present.map((column) => headerProblem(column, fitting(column))).filter(Boolean);
    if (problems.length) throw new Refusal(problems.join(" "));
    this.headerOf = new Map(stated.map((column) => [column, fitting(column)[0]]));
    if (schema.site) [this.siteHeader] = fitting({ name: schema.site, stem: schema.site });
  }

  /** The model's inputs. It throws the CellFault of the first cell that cannot be used. */
  inputs(row) {
    return this.schema.inputs.map((column) => {
      const value = this.value(column, row);
      if (!column.levels) return value;
      if (value === "" && !column.levels.includes("")) return NaN;
      const position = column.levels.map(labelKey).indexOf(labelKey(value));
      return position === -1 ? UNSEEN : position;
    });
  }

  /** A number, or for a category its text. */
  value(column, row) {
    if (!this.headerOf.has(column)) return this.derived(column, row);
    const cell = this.headerOf.get(column) === undefined ? null : row[this.headerOf.get(column)];
    return column.levels ? this.label(column, cell) : this.number(column, cell);
  }

  replacements(column) {
    return [...(this.schema.replace.get(column.name) ?? [])];
  }

  replaced(column, cell) {
    const key = labelKey(textOf(cell));
    return this.replacements(column).find(([old]) => labelKey(textOf(old)) === key)?.[1];
  }

  /** The rule of `missing` for a blank, if it is one that keeps the row. */
  blankRule(column, problem = `${column.name} is blank`) {
    const rule = this.schema.missing.get(column.name);
    if (!rule || rule === "drop") throw new CellFault(column.name, problem);
    return rule;
  }

  label(column, cell) {
    const text = textOf(this.replaced(column, cell) ?? cell);
    refuseError(text, column);
    return text || (this.blankRule(column) === "model" ? "" : BLANK_LEVEL);
  }

  number(column, cell) {
    const meaning = this.replaced(column, cell);
    const byValue = (number) => {
      const found = this.replacements(column).find(([old]) => old !== "" && Number(old) === number);
      return found ? readNumber(found[1], column, ".") : number;
    };
    const value = byValue(
      meaning === undefined ? readNumber(cell, column, this.mark) : readNumber(meaning, column, "."),
    );
    if (isBlank(value)) return this.blankRule(column) === "zero" ? byValue(0) || 0 : NaN;
    const isVouchedFor = this.replacements(column).some(([, meant]) => Number(meant) === value);
    if (value <= HIGHEST_PLAIN_CODE && NINES.test(String(value)) && !isVouchedFor) {
      throw new CellFault(column.name, `${value} in the column ${column.name} looks like a code for no data`);
    }
    return value + 0; // no -0
  }

  derived(column, row) {
    const sources = new Map(column.needs.map((name) => [name, this.value(this.schema.named(name), row)]));
    let value = NaN;
    if (![...sources.values()].some((source) => source === "" || isBlank(source))) {
      const asCompared = (source) => (typeof source === "string" ? labelKey(source) : source);
      value = evaluate(column.formula, (name) => asCompared(sources.get(name))) + 0;
      if (!Number.isFinite(value)) {
        value = this.blankRule(column, `the formula of ${column.name} has no value`) === "zero" ? 0 : NaN;
      }
    }
    return column.levels ? textOf(value) : value;
  }
}

function headerProblem(column, found) {
  if (!found.length) return `The table has no column ${column.name}.`;
  if (found.length > 1) return `${column.name} fits ${found.length} columns. Keep one of them.`;
  const [header] = found;
  const stated = loose(header) === loose(column.name) ? undefined : BRACKETED.exec(textOf(header))?.[2];
  if (!column.unit || stated === undefined || isUnitOf(column, stated)) return "";
  return (
    `${header} is in ${stated}, but the training table had it in ${column.unit}. ` +
    "Units are never converted: convert the values, and state the unit."
  );
}
