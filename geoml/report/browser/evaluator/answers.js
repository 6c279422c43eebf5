// The columns of `geoml predict`: the twins of geoml/runs/model.py and prediction.py.

import { isBlank, pick, range } from "./arithmetic.js";
import { CellFault, decimalMark, hasNoValue, labelKey, Refusal, textOf } from "./cells.js";
import { tails } from "./intervals.js";
import { RowReader } from "./rows.js";
import { SiteModel } from "./sites.js";
import { joined } from "./wording.js";

const LEVEL = 0.9;

/** The selected model as the study fitted it. Its bounds are on the study's scale. */
class StudyModel {
  constructor({ predictor, calibration, domain }) {
    this.predictor = predictor;
    this.calibration = calibration;
    this.domain = domain;
  }

  bounds(x, { level, design, designOf }) {
    const { predictor, calibration, domain } = this;
    const forecast = predictor.forecast?.(x) ?? { predicted: predictor.predict(x) };
    const scale =
      calibration.errorScale(domain.space, domain.usedPart(x), forecast) * calibration.widening(x);
    const predicted = Number.isFinite(forecast.predicted) ? forecast.predicted : NaN;
    const [lower, upper] = calibration.interval(predicted, scale, level);
    if (design === null) return { predicted, lower, upper };
    // A band would take a filled blank for a measured value.
    const isOfMean = designOf === "mean" && !(calibration.band && domain.lacksAnInput(x));
    const value = isOfMean
      ? calibration.meanQuantile(x, predicted, scale, design)
      : calibration.quantile(predicted, scale, design);
    return { predicted, lower, upper, design: value };
  }

  notices({ level, design }) {
    const { calibration } = this;
    const [tail] = tails(level);
    const notices = [calibration.shortfall(tail, false), ...calibration.assumptions(tail)];
    if (design !== null)
      notices.push(calibration.shortfall(design, true), ...calibration.assumptions(design));
    return notices.filter(Boolean);
  }
}

/** One target of the run, with the fields that export.py gives it. */
export class Target {
  constructor(saved) {
    Object.assign(this, saved);
    this.study = new StudyModel(saved);
  }

  /** The known site that a row is from. Where the table names none, it is that of an update. */
  siteOf(row, reader) {
    if (!this.sites) return undefined;
    const name = reader.siteHeader === undefined ? this.sites.own : textOf(row[reader.siteHeader]);
    return name === null ? undefined : this.sites.known.get(labelKey(name));
  }

  modelAt(site) {
    if (!site?.tests) return this.study;
    site.model ??= new SiteModel(this.sites, site, this.study);
    return site.model;
  }

  /** The added columns for these inputs. */
  answer(x, site, options) {
    const bounds = Object.entries(this.modelAt(site).bounds(x, options));
    const columns = Object.fromEntries(bounds.map(([name, value]) => [name, this.schema.scale.back(value)]));
    const reason = this.domain.reason(x);
    columns.outside_domain = Boolean(reason);
    columns.outside_reason = reason;
    if (this.fills_blanks) {
      const blanks = range(x.length).filter((input) => isBlank(x[input]));
      columns.lacking = pick(this.schema.inputs, blanks)
        .map((input) => input.name)
        .join("; ");
    }
    if (this.sites) columns.site_tests = site?.tests ?? 0;
    return columns;
  }

  /** The same columns for a row that has no answer. */
  gap(reason, { design }) {
    const columns = { predicted: NaN, lower: NaN, upper: NaN };
    if (design !== null) columns.design = NaN;
    columns.outside_domain = null;
    columns.outside_reason = reason;
    if (this.fills_blanks) columns.lacking = null;
    if (this.sites) columns.site_tests = null;
    return columns;
  }

  answerRow(row, reader, options) {
    // A gap between pasted rows is no specimen of which nothing is known.
    if (reader.isPasted && !Object.values(row).some(textOf)) return this.gap("the row is empty", options);
    try {
      return this.answer(reader.inputs(row), this.siteOf(row, reader), options);
    } catch (error) {
      if (error instanceof CellFault) return this.gap(error.message, options);
      throw error;
    }
  }

  /** What a reader should know of the answers to these rows. */
  notices(rows, reader, options) {
    const models = new Set(rows.map((row) => this.modelAt(this.siteOf(row, reader))));
    const notices = [...models].flatMap((model) => model.notices(options));
    const zeroed = [...reader.headerOf]
      .filter(([column]) => !column.levels && this.schema.missing.get(column.name) === "zero")
      .filter(([, header]) => rows.some((row) => hasNoValue(row[header])))
      .map(([column]) => column.name);
    if (zeroed.length) notices.push(`Blanks were taken as none: ${joined(zeroed)}.`);
    if (this.sites && this.sites.own === null && reader.siteHeader === undefined) {
      notices.push(
        `The table has no column ${this.schema.site}, so every row is predicted as from a new site.`,
      );
    }
    if (reader.absent.length) {
      const names = joined(reader.absent.map((column) => column.name));
      notices.push(`The table lacks ${names}, so the other inputs are used alone.`);
    }
    if (options.design !== null && options.designOf === "mean") {
      const average = this.schema.scale.log ? "geometric mean" : "mean";
      notices.push(
        `The design value bounds the ${average} of many results. Single results scatter beyond it.`,
      );
    }
    return [...new Set(notices)];
  }
}

export function checkedOptions({ level = LEVEL, design = null, design_of: designOf = "single" } = {}) {
  for (const [option, value] of Object.entries({ level, design: design ?? LEVEL })) {
    if (!(typeof value === "number" && value > 0 && value < 1)) {
      throw new Refusal(`The ${option} is ${value}, but must be between 0 and 1, such as 0.95.`);
    }
  }
  if (!["single", "mean"].includes(designOf)) {
    throw new Refusal(`A design value is of single or mean, not of ${designOf}.`);
  }
  if (design === null && designOf !== "single") {
    throw new Refusal("A design value of the mean needs its probability too: design: 0.05.");
  }
  return { level, design, designOf };
}

/** Each target's reader of these rows. The decimal mark is that of the numeric columns which it reads. */
export function readersOf(targets, rows) {
  const headers = [...new Set(rows.flatMap(Object.keys))];
  return targets.map((target) => {
    const reader = new RowReader(target.schema, headers, null);
    const numeric = [...reader.headerOf].filter(([column]) => !column.levels);
    reader.mark = decimalMark(rows.flatMap((row) => numeric.map(([, header]) => row[header])));
    return reader;
  });
}

/** The columns that `geoml predict` adds to a row. Null stands for no value. */
export function addedColumns(run, readers, row, options) {
  const entries = run.targets.flatMap((target, index) =>
    Object.entries(target.answerRow(row, readers[index], options)).map(([name, value]) => [
      name + target.suffix,
      isBlank(value) ? null : value,
    ]),
  );
  if (run.synthetic) entries.push(["synthetic", true]);
  return Object.fromEntries(entries);
}

/** A user's own column that has the name of an added one is kept, beside it. */
export const ownName = (name, added) => (Object.hasOwn(added, name) ? `${name} (input)` : name);

export function predict(run, rows, settings) {
  if (!run.targets.length) throw new Refusal(run.left_out.join(" "));
  const options = checkedOptions(settings);
  if (!rows.length) return [];
  const readers = readersOf(run.targets, rows);
  return rows.map((row) => {
    const added = addedColumns(run, readers, row, options);
    const own = Object.entries(row).map(([name, cell]) => [ownName(name, added), cell]);
    return { ...Object.fromEntries(own), ...added };
  });
}
