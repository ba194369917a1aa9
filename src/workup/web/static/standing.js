// Where a case stands: its results, its probabilities, and the evidence for them.

import { $, bar, element, link } from "./dom.js";
import { INTAKE, model, title } from "./model.js";
import { draftText } from "./summary.js";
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
  $("best").textContent = advice.display.about_diagnosis;
}

/** A waterfall: each bar starts where the one above ended. */
export function showEvidence({ leading, runner_up: runnerUp, prior, steps, log_odds: now }) {
  let reached = 0;
  const moves = [["Before any result", prior], ...steps.map((s) => [title(s.test), s.weight])];
  const spans = [...moves.map(([name, weight]) => [name, reached, (reached += weight)]), ["Total", 0, now]];
  const ends = spans.flatMap(([, ...both]) => both);
  const [low, high] = [Math.min(-0.5, ...ends), Math.max(0.5, ...ends)];
  const place = (amount) => (amount - low) / (high - low);
  $("evidence-title").textContent = `A plus favours '${leading}', and a minus favours '${runnerUp}'.`;
  $("evidence-rows").style.setProperty("--even", `${100 * place(0)}%`);
  $("evidence-rows").replaceChildren(
    ...spans.map(([name, from, to]) => {
      const cells = [name, say.signed(to - from), bar(place(Math.max(from, to)), place(Math.min(from, to)))];
      return element("tr", { className: to < from ? "against" : "for" }, ...cells.map((c) => element("td", {}, c)));
    }),
  );
}

/** `open` and `remove` take the name of a test. */
export function showRecord({ display, queries, spent }, open, remove) {
  const row = ({ test, column, text }) => {
    const unusual = queries.filter((query) => query.test === test && (column ?? query.column) === query.column);
    const name = title(test ?? column);
    const buttons = [link("Change", `Change ${name}`, () => open(test))];
    if (test !== INTAKE.name) buttons.push(link("Remove", `Remove ${name}`, () => remove(test)));
    return element("li", {}, element("span", {}, text, ...unusual.map((q) => element("small", {}, q.message))), ...buttons);
  };
  $("history").replaceChildren(...display.record.map(row));
  $("empty").hidden = display.record.length > 0;
  $("rounds").replaceChildren(...display.rounds.map((text) => element("li", {}, text)));
  $("spent").textContent = say.money(spent);
}

export function showDrafts(drafts, discard) {
  const row = (draft) => {
    const note = element("small", {}, `Typed, but not recorded: ${draftText(draft)}`);
    return element("li", {}, element("span", {}, note), link("Discard", `Discard ${title(draft[1])}`, () => discard(draft)));
  };
  $("drafts").replaceChildren(...drafts.map(row));
}
