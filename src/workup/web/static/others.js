// The tests that were not advised: the runners-up, and the list of all.

import { $, bar, element, link } from "./dom.js";
import { INTAKE, model, title } from "./model.js";
import * as say from "./wording.js";

const RUNNERS_UP = 4;
const MOST_WITHOUT_SEARCH = 8;

let listed = [];

export const picked = () => listed[$("any-test").selectedIndex].name;

export function showRunners(advice, hidden, open) {
  const best = Math.max(...advice.options.map((option) => option.gain_per_cost));
  const runners = advice.options.filter(({ test }) => !advice.tests.includes(test)).slice(0, RUNNERS_UP);
  // Once the policy has stopped, a bar that is full beside the others would overrate a test.
  $("runners").hidden = hidden || !runners.length || !advice.test;
  $("runner-rows").replaceChildren(
    ...runners.map(({ test, price, gain_per_cost: worth }) => {
      const share = best > 0 ? worth / best : 0;
      const meter = Object.assign(bar(share), { role: "img" });
      meter.ariaLabel = `${Math.round(100 * share)}% of the best test's value for money`;
      const cells = [link(title(test), `Enter ${title(test)}`, () => open(test)), say.money(price), meter];
      return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
    }),
  );
}

/** Those whose name, or a column's, holds every word that is typed in the search field. */
export function showList() {
  const all = [...(INTAKE.reveals.length ? [INTAKE] : []), ...model.tests.filter((test) => !test.intake)];
  const words = $("search").value.toLowerCase().split(/\s+/);
  const text = (test) => [test.name, ...test.reveals].flatMap((name) => [name ?? "", title(name)]).join(" ").toLowerCase();
  const isExact = (test) => title(test.name).toLowerCase() === words.join(" ").trim();
  listed = all.filter((test) => words.every((word) => text(test).includes(word)));
  listed.sort((a, b) => isExact(b) - isExact(a));
  $("search").hidden = all.length <= MOST_WITHOUT_SEARCH;
  $("found").textContent = $("search").value ? `${listed.length} of ${all.length} tests match.` : "";
  $("any-test").replaceChildren(...listed.map((test) => new Option(title(test.name))));
  $("open").disabled = !listed.length;
}
