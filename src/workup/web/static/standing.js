// Where a case stands: its probabilities, the evidence for them, and a summary to take away.

import { resultsFrom, resultsOf } from "./case.js";
import { $, bar, element } from "./dom.js";
import { INTAKE, columns, model, tests, title } from "./model.js";
import * as say from "./wording.js";

const MOST_BARS = 8;

export function showProbabilities(advice) {
  const chance = (label) => advice.probabilities[label];
  const likeliest = [...model.classes].sort((a, b) => chance(b) - chance(a));
  const top = new Set([advice.diagnosis, ...likeliest.slice(0, MOST_BARS)]);
  const rows = model.classes.filter((label) => top.has(label)).map((l) => [l, chance(l)]);
  const rest = model.classes.filter((label) => !top.has(label));
  if (rest.length) rows.push([`${rest.length} more`, rest.reduce((sum, l) => sum + chance(l), 0)]);
  $("bars").replaceChildren(
    ...rows.map(([label, share]) =>
      element(
        "div",
        { className: label === advice.diagnosis ? "chance best" : "chance" },
        element("p", {}, element("span", {}, label), element("span", {}, say.probability(share))),
        bar(share),
      ),
    ),
  );
  const unlikely = chance(likeliest[0]) - chance(advice.diagnosis) > 1e-9;
  $("best").textContent = unlikely
    ? `“${advice.diagnosis}” is not the likeliest, but is the best diagnosis given the price of each error.`
    : "";
}

/** A waterfall: each bar starts where the one above ended. */
export function showEvidence({ leading, runner_up: runnerUp, prior, steps, log_odds: now }) {
  let reached = 0;
  const moves = [["Before any result", prior], ...steps.map((s) => [title(s.test ?? INTAKE.name), s.weight])];
  const spans = [...moves.map(([name, weight]) => [name, reached, (reached += weight)]), ["Now", 0, now]];
  const ends = spans.flatMap(([, ...both]) => both);
  const [low, high] = [Math.min(-0.5, ...ends), Math.max(0.5, ...ends)];
  const place = (amount) => (amount - low) / (high - low);
  $("evidence-title").textContent = `Log-odds of “${leading}” against “${runnerUp}”`;
  $("evidence-rows").style.setProperty("--even", `${100 * place(0)}%`);
  $("evidence-rows").replaceChildren(
    ...spans.map(([name, from, to]) => {
      const cells = [name, say.signed(to - from), bar(place(Math.max(from, to)), place(Math.min(from, to)))];
      return element("tr", { className: to < from ? "against" : "for" }, ...cells.map((c) => element("td", {}, c)));
    }),
  );
}

/** A line for each entry of the case: its `text`, its `test` if it has one, and the columns `shown`. */
export function entries(current) {
  const inUse = resultsOf(current);
  const result = (column, own) => {
    const [used, mine] = [inUse, own].map((results) => say.result(results.get(column), columns.get(column).unit));
    return own.get(column) == null || mine === used ? used : `${mine} (replaced by ${used})`;
  };
  const atIntake = resultsFrom(current);
  const intake = [...atIntake.keys()].map((c) => ({ text: `${title(c)}: ${result(c, atIntake)}`, shown: [c] }));
  const ordered = current.ordered.flat().map((test) => {
    const round = model.in_rounds ? `Round ${1 + current.ordered.findIndex((r) => r.includes(test))} · ` : "";
    const [shown, own] = [tests.get(test).reveals, resultsFrom(current, [test])];
    const parts = shown.map((c) => (shown.length > 1 ? `${title(c)} ` : "") + result(c, own));
    return { text: `${round}${title(test)}: ${parts.join(", ")}`, test, shown };
  });
  const blocked = current.unavailable.map((test) => ({ text: `${title(test)}: unavailable`, test, shown: [] }));
  return [...intake, ...ordered, ...blocked];
}

export function summary(label, current, advice) {
  const chance = `probability ${say.probability(advice.probabilities[advice.diagnosis])}`;
  const verdicts = {
    diagnose: `Diagnosis: ${advice.diagnosis} (${chance})`,
    refer: `Referred, with no diagnosis. The best so far is ${advice.diagnosis} (${chance})`,
  };
  const unusual = advice.queries.map((query) => title(query.column)).join(", ");
  const date = new Date().toLocaleString("sv", { dateStyle: "short", timeStyle: "short" }); // year first
  return [
    label && `Case: ${label}`,
    verdicts[advice.action] ?? "Not finished: more tests are advised",
    "Results:",
    ...entries(current).map(({ text }) => `  ${text}`),
    unusual && `Outside the range of the training cases: ${unusual}`,
    `Spent: ${say.money(advice.spent)}`,
    `Model: ${model.name} (${model.digest.slice(0, 12)})`,
    say.certificate(model.certificate),
    `Date: ${date}`,
    "From workup, which is not an approved medical device.",
  ].filter(Boolean).join("\n");
}
