// One case as a value. Every change returns a new one, so undo is a stack of old cases.

// `results` pairs each test that is back with its [column, text] pairs, with null for no result.
// Intake is the test null. `ordered` is a list of rounds, each a list of tests.
export const NEW_CASE = { results: [], ordered: [], unavailable: [] };

const without = (names, name) => names.filter((other) => other !== name);

/** Column to text, for what this test gave. */
export const resultsOf = (current, name) => new Map(new Map(current.results).get(name));

export const isBack = (current, name) => new Map(current.results).has(name);

/** The tests that are new make a round, or join the last one. */
export function withOrder(current, names, inLastRound = false) {
  const ordered = [...current.ordered];
  const round = names.filter((name) => name !== null && !ordered.flat().includes(name));
  if (round.length) ordered.push([...(inLastRound ? ordered.pop() : []), ...round]);
  return { ...current, ordered, unavailable: current.unavailable.filter((name) => !names.includes(name)) };
}

/** `results` is as in a case. A test with none has failed. */
export const withResults = (current, results) => ({ ...current, results: [...new Map([...current.results, ...results])] });

export function withUnavailable(current, name) {
  const cleared = withoutTest(current, name);
  return { ...cleared, unavailable: [...cleared.unavailable, name] };
}

export const withoutTest = (current, name) => ({
  results: current.results.filter(([test]) => test !== name),
  ordered: current.ordered.map((round) => without(round, name)).filter((round) => round.length),
  unavailable: without(current.unavailable, name),
});

/** A [test, column, text] for each result that was recorded since the case `before`. */
export const recordedSince = (before, current) =>
  current.results
    .flatMap(([test, pairs]) => pairs.map((pair) => [test, ...pair]))
    .filter(([test, column, text]) => text && text !== resultsOf(before, test).get(column));

export function asRequest(current) {
  const ofTests = current.results.filter(([test]) => test !== null);
  return {
    results: Object.fromEntries([...resultsOf(current, null)].filter(([, text]) => text)),
    by_test: Object.fromEntries(ofTests.map(([test, pairs]) => [test, Object.fromEntries(pairs)])),
    ordered: current.ordered,
    unavailable: current.unavailable,
  };
}
