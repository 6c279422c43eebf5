// Starts the page, and offers geoml.predict(rows, {level, design}) to other scripts.

import { predict, Target } from "../evaluator/answers.js";
import { Refusal } from "../evaluator/cells.js";
import "../evaluator/encodings.js";
import "../evaluator/error_scale.js";
import "../evaluator/formula_bounds.js";
import "../evaluator/kernels.js";
import "../evaluator/predictors.js";
import { revive } from "../evaluator/records.js";
import { RowReader } from "../evaluator/rows.js";
import { byId, html, warning } from "./elements.js";
import { Form, typedOptions } from "./form.js";
import { ManyRows } from "./many_rows.js";
import { responseFigure } from "./response.js";
import { glanceAt, nearestSpecimens, resultCard } from "./results.js";

const PAUSE_MILLISECONDS = 40;

class Calculator {
  constructor(run) {
    this.targets = run.targets;
    this.form = new Form(run.targets);
    const { fields } = this.form;
    const manyRows = new ManyRows(
      run,
      fields.map((field) => field.column),
    );
    // No mark is given, so that one field cannot decide how 1,234 is read in another.
    this.readers = run.targets.map(
      (target) => new RowReader(target.schema, Object.keys(this.form.row()), null),
    );
    this.edited = fields[0]?.column.name;
    for (const { control, column } of fields) {
      for (const event of ["focus", "input"]) control.addEventListener(event, () => this.edit(column.name));
    }
    for (const control of [byId("target"), byId("site")])
      control?.addEventListener("input", () => this.update());
    for (const id of ["level", "design", "design-of"]) {
      byId(id).addEventListener("input", () => {
        this.update();
        manyRows.update(typedOptions());
      });
    }
    byId("pasted").addEventListener("input", () => manyRows.update(typedOptions()));
    byId("target").append(...run.targets.map((target) => html("option", {}, target.schema.target.label)));
    byId("target-choice").hidden = run.targets.length === 1;
    byId("many").hidden = !fields.length;
    if (!fields.length) byId("start").textContent = "This model is a constant, and has none.";
    byId("calculator").hidden = false;
    window.addEventListener("resize", () => this.update());
    this.update();
  }

  edit(name) {
    this.edited = name;
    this.update();
  }

  update() {
    clearTimeout(this.pending);
    const row = this.form.row();
    for (const field of this.form.fields) field.check(this.readers, row);
    const options = typedOptions();
    try {
      if (!options) throw new Refusal("No prediction: correct the settings under Bounds.");
      this.show(row, options);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      byId("results").replaceChildren(warning(error.message));
      byId("glance").replaceChildren("No prediction");
      byId("exploring").hidden = true;
    }
  }

  show(row, options) {
    const cases = this.targets.map((target, index) => {
      const reader = this.readers[index];
      return { target, reader, row, answer: target.answerRow(row, reader, options) };
    });
    const cards = cases.map(({ target, reader, answer }) =>
      resultCard(target, answer, options, target.notices([row], reader, options)),
    );
    byId("results").replaceChildren(...cards);
    byId("glance").replaceChildren(...cases.map(({ target, answer }) => glanceAt(target, answer)));
    // The answer is painted first. The chart takes many predictions, and waits for a pause in the typing.
    this.pending = setTimeout(
      () => this.explore(cases[byId("target").selectedIndex], options),
      PAUSE_MILLISECONDS,
    );
  }

  explore(chosen, options) {
    const { target, reader, row, answer } = chosen;
    const columns = target.schema.typedColumns;
    byId("exploring").hidden = !columns.length;
    const isAnswered = answer.outside_domain !== null;
    // Hidden but in place, so that the page does not jump while a number is half typed.
    for (const id of ["response", "specimens"]) byId(id).style.visibility = isAnswered ? "" : "hidden";
    if (!columns.length || !isAnswered) return;
    const column = columns.find(({ name }) => name === this.edited) ?? columns[0];
    const width = byId("results").clientWidth;
    byId("response").replaceChildren(...responseFigure(chosen, column, options, width));
    byId("nearest").replaceChildren(nearestSpecimens(target, reader.inputs(row)));
  }
}

const loadedRun = revive(window.savedRun);
loadedRun.targets = loadedRun.targets.map((saved) => new Target(saved));
window.geoml = { predict: (rows, settings) => predict(loadedRun, rows, settings) };
if (loadedRun.targets.length) new Calculator(loadedRun);
