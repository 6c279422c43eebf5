// The fields of one case, and the settings of its bounds.

import { greatest, isBlank, least, nearestRows } from "../evaluator/arithmetic.js";
import { CellFault, readNumber, textOf } from "../evaluator/cells.js";
import { asMeasured } from "../evaluator/wording.js";
import { byId, html, labelOf } from "./elements.js";

const NEW_SITE = "(a new site)";
const BLANK_MEANINGS = { model: "may be blank", median: "may be blank", zero: "blank is 0" };

export function testedRange(target, column) {
  const numbers = (target.specimens.cells.get(column.name) ?? []).filter(Number.isFinite);
  return numbers.length ? { low: least(numbers), high: greatest(numbers) } : null;
}

/** Of the most complete specimens, the one nearest to the middle of them all. */
function typicalSpecimen({ specimens, domain: { space } }) {
  const blanks = specimens.X.map((x) => x.filter(isBlank).length);
  const fewest = least(blanks);
  const rows = [...blanks.keys()].filter((row) => blanks[row] === fewest);
  const points = rows.map((row) => space.place(specimens.X[row]));
  return rows[nearestRows(space.place(space.typical), points, 1)[0].position];
}

function showProblem(control, text) {
  control.setAttribute("aria-invalid", Boolean(text));
  byId(`${control.id}-problem`).textContent = text;
}

function fieldAround(control, label, hint) {
  control.setAttribute("aria-describedby", `${control.id}-hint ${control.id}-problem`);
  return html(
    "div",
    { class: "field" },
    html("label", { for: control.id }, label),
    control,
    html(
      "div",
      {},
      html("p", { id: `${control.id}-hint`, class: "note" }, hint),
      html("p", { id: `${control.id}-problem`, class: "problem" }),
    ),
  );
}

class Field {
  constructor(id, target, column, start) {
    this.column = column;
    this.range = column.levels ? null : testedRange(target, column);
    const blankMeaning = BLANK_MEANINGS[target.schema.missing.get(column.name)];
    const hints = [];
    if (column.levels) {
      this.control = html("select", { id });
      this.offer(blankMeaning ? [...column.levels, ""] : column.levels);
    } else {
      // A phone's decimal keypad has no minus sign and no e.
      const isPlain = this.range && this.range.low >= 0 && !asMeasured(this.range.low).includes("e");
      this.control = html("input", { id, inputmode: isPlain ? "decimal" : "text", autocomplete: "off" });
      if (this.range) hints.push(`Tested ${asMeasured(this.range.low)} to ${asMeasured(this.range.high)}`);
      if (blankMeaning) hints.push(blankMeaning);
    }
    this.control.value = textOf(start);
    this.element = fieldAround(this.control, labelOf(column), hints.join("; "));
  }

  offer(levels) {
    for (const level of levels) {
      const isOffered = [...this.control.children].some((option) => option.value === level);
      if (!isOffered) this.control.append(html("option", { value: level }, level || "(not known)"));
    }
  }

  /** Says what is wrong with the value for any of these readers, or that it is beyond the tested ones. */
  check(readers, row) {
    let problem = "";
    let side = "";
    for (const reader of readers) {
      const column = reader.schema.typedColumns.find(({ name }) => name === this.column.name);
      try {
        const value = column && reader.value(column, row);
        if (value < this.range?.low) side = "Below";
        if (value > this.range?.high) side = "Above";
      } catch (error) {
        if (!(error instanceof CellFault)) throw error;
        problem = `${error.message}.`;
      }
    }
    showProblem(this.control, problem);
    const isUntested = !problem && Boolean(side);
    this.element.classList.toggle("untested", isUntested);
    if (isUntested)
      byId(`${this.control.id}-problem`).textContent = `${side} the tested range. Check the unit.`;
  }
}

export class Form {
  constructor(targets) {
    this.fields = [];
    for (const target of targets) {
      const start = typicalSpecimen(target);
      for (const column of target.schema.typedColumns) {
        const shared = this.fields.find((field) => field.column.name === column.name);
        if (shared) {
          shared.offer(column.levels ?? []);
          continue;
        }
        const cell = target.specimens.cells.get(column.name)?.[start];
        this.fields.push(new Field(`input-${this.fields.length}`, target, column, cell));
      }
    }
    byId("fields").append(...this.fields.map((field) => field.element));
    const sited = targets.filter((target) => target.sites && target.schema.site);
    if (sited.length) this.addSite(sited);
  }

  addSite(targets) {
    const [{ schema, sites }] = targets;
    const known = targets.flatMap((target) => [...target.sites.known.values()].map((site) => site.name));
    const names = [...new Set(known)].sort(new Intl.Collator("en", { numeric: true }).compare);
    const options = [NEW_SITE, ...names].map((name) =>
      html("option", { value: name }, name || "(your site)"),
    );
    this.site = { name: schema.site, control: html("select", { id: "site" }, options) };
    this.site.control.value = sites.own ?? NEW_SITE;
    byId("fields").append(
      fieldAround(this.site.control, schema.site, "Its own tests correct the prediction"),
    );
  }

  row() {
    const cells = this.fields.map(({ column, control }) => [column.name, control.value]);
    if (this.site) cells.push([this.site.name, this.site.control.value]);
    return Object.fromEntries(cells);
  }
}

/** The share that a field of per cent holds; null where it is blank, and NaN where it is wrong. */
function shareIn(control, mayBeBlank) {
  let percent = NaN;
  try {
    percent = readNumber(control.value.replace(",", "."), { unit: "%", unit_spellings: ["%"] }, ".");
  } catch (error) {
    if (!(error instanceof CellFault)) throw error;
  }
  const isLeftOut = mayBeBlank && !control.value.trim();
  const isValid = percent > 0 && percent < 100;
  showProblem(
    control,
    isValid || isLeftOut ? "" : `Give a per cent between 0 and 100, such as ${control.defaultValue}.`,
  );
  if (isLeftOut) return null;
  return isValid ? percent / 100 : NaN;
}

/** Null while one of them is wrong. */
export function typedOptions() {
  const level = shareIn(byId("level"), false);
  const design = shareIn(byId("design"), true);
  return isBlank(level) || isBlank(design) ? null : { level, design, designOf: byId("design-of").value };
}
