// The model that is served, and the requests to it.

import { asRequest } from "./case.js";

const PATIENCE_SECONDS = 8;

export const INTAKE = { name: null, reveals: [] };
export let model, columns, tests;

/** A column, or the test that is named after it, under its label in the data dictionary. */
export const title = (name) => (name === null ? "Known at the start" : (columns.get(name)?.label ?? name));

export async function loadModel() {
  model = await ask("api/model");
  columns = new Map(model.columns.map((column) => [column.name, column]));
  tests = new Map([INTAKE, ...model.tests].map((test) => [test.name, test]));
  INTAKE.reveals = [...new Set(model.tests.flatMap((test) => (test.intake ? test.reveals : [])))];
}

/** With a `choice`, the answer has the offer for that test. */
export const adviceOn = (step, choice) =>
  ask("api/advise", JSON.stringify({ ...asRequest(step), choice, model: model.digest }));

/** A failure has the answer's `status`, or 0 if none came. */
async function ask(route, body) {
  const failure = (status, message) => Object.assign(new Error(message), { status });
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body };
  let response, text;
  try {
    response = await fetch(route, { ...post, signal: AbortSignal.timeout(1000 * PATIENCE_SECONDS) });
    text = await response.text();
  } catch {
    throw failure(0, "The server does not answer. Nothing in this case has changed.");
  }
  const answer = response.headers.get("Content-Type") === "application/json" ? JSON.parse(text) : null;
  if (response.ok && answer) return answer;
  throw failure(response.status, answer?.detail ?? `The server answered ${response.status}.`);
}
