// The fields of one test, or of one round.

import { resultsBesides, resultsFrom } from "./case.js";
import { $, element } from "./dom.js";
import { INTAKE, columns, title } from "./model.js";
import * as say from "./wording.js";

export const fields = () => [...$("fields").querySelectorAll("input, select")];

/** Column to text, or to null where the field is empty. */
export const entered = () => fields().map((field) => [field.dataset.column, field.value.trim() || null]);

const namesOf = (test) => (test.members ?? [test]).map(({ name }) => name);

/** What has been recorded for the test in hand. */
export const recorded = (current, test) => (test === INTAKE ? resultsFrom(current) : resultsFrom(current, namesOf(test)));

/** What another test of the case gave for this column of the test in hand, if anything. */
export const known = (current, column, test) =>
  test === INTAKE ? null : resultsBesides(current, namesOf(test)).get(column);

const isLearned = (column) => column.categories?.length !== 0 || column.has_rare_categories;

/** Leaves out a column from which the model learned nothing, such as a record number. */
export function showFields(test, current, drafts) {
  const askable = (test?.reveals ?? []).map((name) => columns.get(name)).filter(isLearned);
  $("fields").replaceChildren(
    ...askable.map((column, position) => {
      const text = drafts.get(column.name) ?? recorded(current, test).get(column.name) ?? "";
      const other = known(current, column.name, test);
      return field(column, `field-${position}`, text, other && say.result(other, column.unit));
    }),
  );
}

function field(column, id, value, earlier) {
  const { name, unit, categories } = column;
  const label = element("label", { htmlFor: id }, title(name) + (unit ? ` (${unit})` : ""));
  const hints = earlier ? [`Already known: ${earlier}. An empty field keeps that`] : [];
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
    if (column.low !== null) hints.push(`Training cases: ${say.range(column)}`);
    if (column.blank === "result") hints.push("Type (blank) if it does not apply");
  }
  input.value = value;
  input.dataset.column = name;
  input.setAttribute("aria-describedby", `${id}-hint`);
  return element("div", {}, label, input, list, element("small", { id: `${id}-hint` }, hints.join(". ")));
}
