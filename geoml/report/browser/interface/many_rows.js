// Rows pasted from Excel, and their results on the way back.

import { addedColumns, ownName, readersOf } from "../evaluator/answers.js";
import { range } from "../evaluator/arithmetic.js";
import { Refusal, textOf } from "../evaluator/cells.js";
import { headersFitting } from "../evaluator/rows.js";
import { counted, joined } from "../evaluator/wording.js";
import { parsedTable, tableText } from "./clipboard.js";
import { byId, html, note, shownResult, table, warning } from "./elements.js";

const MOST_SHOWN = 500;
const WORK_MILLISECONDS = 40; // between pauses, in which the page answers its user

export class ManyRows {
  constructor(run, columns) {
    this.run = run;
    this.columns = columns;
    this.turn = 0;
    const sites = run.targets.map((target) => target.schema.site).filter(Boolean);
    const names = [...columns.map((column) => column.name), ...new Set(sites)];
    byId("pasted").placeholder = names.join("\t");
    byId("mark").value = (0.5).toLocaleString().includes(",") ? "," : ".";
    byId("copy-headings").addEventListener("click", () => copyOut([names], "The headings are copied."));
    byId("copy-results").addEventListener("click", () =>
      copyOut(this.results, "Copied. Paste them into Excel."),
    );
  }

  /** A later call takes over from one that is still at work. */
  async update(options) {
    const turn = ++this.turn;
    byId("copy-results").disabled = true;
    for (const id of ["answers", "to-copy"]) byId(id).hidden = true;
    for (const id of ["paste-status", "copied"]) byId(id).replaceChildren();
    const lines = parsedTable(byId("pasted").value);
    if (!lines.length || !options) return;
    try {
      const pasted = this.read(lines);
      const added = [];
      while (added.length < pasted.rows.length) {
        byId("paste-status").replaceChildren(note(`Predicting ${counted(pasted.rows.length, "row")}…`));
        await new Promise((resume) => setTimeout(resume));
        if (turn !== this.turn) return;
        const pause = performance.now() + WORK_MILLISECONDS;
        while (added.length < pasted.rows.length && performance.now() < pause) {
          added.push(addedColumns(this.run, pasted.readers, pasted.rows[added.length], options));
        }
      }
      this.show(pasted, added, options);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      byId("paste-status").replaceChildren(warning(error.message));
    }
  }

  read(lines) {
    const names = this.columns.map((column) => column.name);
    const width = lines.reduce((most, cells) => Math.max(most, cells.length), 0);
    const hasHeadings = this.columns.some((column) => headersFitting(column, lines[0], this.columns).length);
    if (!hasHeadings && width !== names.length) {
      throw new Refusal(`The first row names none of the inputs. Copy the headings too: ${joined(names)}.`);
    }
    const padded = lines.map((cells) => range(width).map((index) => cells[index] ?? ""));
    const [headers, ...cells] = hasHeadings ? padded : [names, ...padded];
    if (!cells.length) throw new Refusal("There are headings, but no rows below them.");
    const rows = cells.map((line) =>
      Object.fromEntries(headers.map((header, index) => [header, line[index]])),
    );
    const readers = readersOf(this.run.targets, rows);
    for (const header of readers.flatMap((reader) => [...reader.headerOf.values(), reader.siteHeader])) {
      if (headers.indexOf(header) !== headers.lastIndexOf(header)) {
        throw new Refusal(`Several columns are headed ${header}. Keep one of them.`);
      }
    }
    for (const reader of readers) reader.isPasted = true;
    if (readers[0].mark) byId("mark").value = readers[0].mark;
    const warnings = hasHeadings
      ? []
      : [`Without headings, the columns are taken to be ${joined(names)}, in that order.`];
    return { headers, cells, rows, readers, warnings };
  }

  show({ headers, cells, rows, readers, warnings }, added, options) {
    const { targets } = this.run;
    const addedNames = Object.keys(added[0]);
    const ownNames = headers.map((header) => ownName(header, added[0]));
    this.results = [
      [...ownNames, ...addedNames],
      ...cells.map((own, row) => [...own, ...Object.values(added[row])]),
    ];
    const states = added.map((columns) => {
      const flags = targets.map((target) => columns[`outside_domain${target.suffix}`]);
      if (flags.includes(null)) return "unanswered";
      return flags.includes(true) ? "flagged" : "inside";
    });
    const notices = targets.flatMap((target, index) => target.notices(rows, readers[index], options));
    byId("paste-status").replaceChildren(
      html("p", {}, summaryOf(states)),
      ...warnings.map(warning),
      note([...new Set(notices)].join(" ")),
    );
    byId("answers").replaceChildren(resultsTable(ownNames, cells, added, states));
    byId("answers").hidden = false;
    byId("copy-results").disabled = false;
  }
}

function summaryOf(states) {
  const count = (state) => states.filter((each) => each === state).length;
  const summary =
    `${counted(states.length, "row")}: ${count("inside")} inside the training data, ` +
    `${count("flagged")} outside it, and ${count("unanswered")} without a prediction.`;
  return states.length > MOST_SHOWN
    ? `${summary} The first ${MOST_SHOWN} are shown, and all are copied.`
    : summary;
}

/** The results stand first, where a narrow screen shows them. */
function resultsTable(ownNames, cells, added, states) {
  const names = Object.keys(added[0]).filter(
    (name) => !name.startsWith("outside_domain") && name !== "synthetic",
  );
  const isText = (name) => /^(?:outside_reason|lacking)/.test(name);
  const align = (name) => (isText(name) ? { class: "text" } : {});
  function shown(name, value) {
    return value === null || isText(name) || name.startsWith("site_tests")
      ? textOf(value)
      : shownResult(value);
  }
  const headings = ["Row", ...names, ...ownNames].map((name) => html("th", align(name), name));
  const lines = added.slice(0, MOST_SHOWN).map((columns, row) =>
    html(
      "tr",
      { class: states[row] },
      html("td", {}, String(row + 1)),
      names.map((name) => html("td", align(name), shown(name, columns[name]))),
      cells[row].map((cell) => html("td", {}, cell)),
    ),
  );
  return table(headings, lines);
}

async function copyOut(rows, message) {
  const text = tableText(rows, byId("mark").value);
  try {
    await navigator.clipboard.writeText(text);
    byId("copied").textContent = message;
  } catch {
    // Some browsers keep the clipboard from a page that is opened from a file.
    Object.assign(byId("to-copy"), { value: text, hidden: false }).select();
    byId("copied").textContent = "Copy the selected text below.";
  }
}
