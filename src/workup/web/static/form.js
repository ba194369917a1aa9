// The fields of one test, or of each test of a round.

import { resultsOf } from "./case.js";
import { $, element, link } from "./dom.js";
import { INTAKE, columns, tests, title } from "./model.js";
import { showError } from "./requests.js";
import { draftOf } from "./visit.js";
import * as say from "./wording.js";

let shown = []; // the `test`, `column` and `input` of each field

export const placeOf = (input) => shown.find((field) => field.input === input);

/** The [column, text] pairs of this test, with null where the field is empty. */
export const entered = (name) =>
  shown.filter(({ test }) => test === name).map(({ column, input }) => [column, input.value.trim() || null]);

/** The first field of this test and column, so that typing replaces what it holds. */
export function focus(test, column) {
  const { input } = shown.find((f) => f.test === test && (column ?? f.column) === f.column) ?? {};
  input?.focus({ preventScroll: !column });
  input?.select?.();
  return Boolean(input);
}

const isLearned = (column) => column.categories?.length !== 0 || column.has_rare_categories;

/** Leaves out a column from which the model learned nothing, such as a record number. */
export function showFields(names, visit, { known }, { fail, block }) {
  shown = [];
  const group = (test) => {
    const recorded = resultsOf(visit.steps.at(-1), test);
    const fields = tests.get(test).reveals.map((name) => columns.get(name)).filter(isLearned).map((column) => {
      const other = Object.hasOwn(known, column.name) && known[column.name].test !== test && known[column.name];
      const [input, box] = field(column, `field-${shown.length}`, other);
      input.value = draftOf(visit, test, column.name) ?? recorded.get(column.name) ?? "";
      shown.push({ test, column: column.name, input });
      return box;
    });
    const grid = element("div", { className: "grid" }, ...fields);
    if (names.length < 2) return grid;
    const marks = [
      link("Failed", `${title(test)} failed`, () => fail(test)),
      link("Unavailable", `${title(test)} is unavailable`, () => block(test)),
    ];
    const head = element("div", { className: "member" }, element("h3", {}, title(test)), ...marks);
    return element("div", { role: "group", ariaLabel: title(test) }, head, grid);
  };
  $("fields").replaceChildren(...names.map(group));
}

/** `other` is what another test of the case gave for this column, if anything. */
function field(column, id, other) {
  const { name, unit, categories } = column;
  const label = element("label", { htmlFor: id }, title(name) + (unit ? ` (${unit})` : ""));
  const source = other && (other.test === INTAKE.name ? "at the start" : `from ${title(other.test)}`);
  const hints = other ? [`Already known ${source}: ${other.text}. An empty field keeps that`] : [];
  let input;
  let list = "";
  if (column.has_rare_categories) {
    list = element("datalist", { id: `${id}-list` }, ...categories.map((word) => new Option(word)));
    input = element("input", { id, type: "text", spellcheck: false, enterKeyHint: "done" });
    input.setAttribute("list", list.id);
    hints.push(`Type the result. Rare ones are not listed${categories.length ? `; common ones are ${categories.slice(0, 8).join(", ")}` : ""}`);
  } else if (categories) {
    input = element("select", { id }, new Option("", ""), ...categories.map((word) => new Option(word, word)));
    input.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      $("record").click();
    };
  } else {
    // A text field, since a number pad has no "<" and some have no minus.
    input = element("input", { id, type: "text", spellcheck: false, enterKeyHint: "done" });
    if (column.low !== null) hints.push(`Past patients had ${say.range(column)}`);
    if (column.blank === "result") hints.push("Type (blank) if it does not apply");
  }
  input.setAttribute("aria-describedby", `${id}-hint`);
  return [input, element("div", {}, label, input, list, element("small", { id: `${id}-hint` }, hints.join(". ")))];
}

export const isAsking = () => !$("query").hidden;

/** Ask whether unusual results are right. `record` is what to do if they are. */
export function showQueries(queries, record = null) {
  const line = ({ test, column, message }) => {
    const onclick = () => {
      showQueries([]);
      focus(test, column);
    };
    const button = element("button", { type: "button", onclick }, "Correct it");
    return element("p", {}, element("span", {}, `${message} Check the value and its unit.`), button);
  };
  showError("");
  $("query-text").replaceChildren(...queries.map(line));
  $("keep").textContent = queries.length > 1 ? "They are right: keep them" : "It is right: keep it";
  $("keep").onclick = record;
  $("query").hidden = !record;
  $("actions").hidden = Boolean(record);
  $("query-text").querySelector("button")?.focus();
}
