// The model that is served, and the requests to it.

import { resultsOf } from "./case.js";

const PATIENCE_SECONDS = 8;

export const INTAKE = { name: "Known at intake", reveals: [] };
export let model, columns, tests;

/** A column, or the test that is named after it, under its label in the data dictionary. */
export const title = (name) => columns.get(name)?.label ?? name;

/** An entry of the advice about one column, with that column's title and unit. */
export const described = (entry) => ({ ...entry, column: title(entry.column), unit: columns.get(entry.column).unit });

export async function loadModel() {
  model = await ask("api/model");
  columns = new Map(model.columns.map((column) => [column.name, column]));
  tests = new Map(model.tests.map((test) => [test.name, test]));
  INTAKE.reveals = [...new Set(model.tests.flatMap((test) => (test.intake ? test.reveals : [])))];
}

export function adviceOn(step) {
  const { ordered, unavailable } = step;
  const request = { results: Object.fromEntries(resultsOf(step)), ordered, unavailable, model: model.digest };
  return ask("api/advise", JSON.stringify(request));
}

/** A failure has the answer's `status`, or 0 if none came. */
async function ask(route, body) {
  const failure = (status, message) => Object.assign(new Error(message), { status });
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body };
  let response, text;
  try {
    response = await fetch(route, { ...post, signal: AbortSignal.timeout(1000 * PATIENCE_SECONDS) });
    text = await response.text();
  } catch {
    throw failure(0, "The server does not answer. The case is unchanged.");
  }
  const answer = response.headers.get("Content-Type") === "application/json" ? JSON.parse(text) : null;
  if (response.ok && answer) return answer;
  throw failure(response.status, answer?.detail ?? `The server answered ${response.status}.`);
}
