// One case as a value. Every change returns a new one, so undo is a stack of old cases.

// `ordered` is a list of rounds, each a list of tests.
export const NEW_CASE = { results: new Map(), ordered: [], unavailable: [], pastIntake: false };

const without = (names, name) => names.filter((other) => other !== name);

/** `entered` maps columns to text, or to null where there is no result. */
export function withIntake(current, entered) {
  const results = new Map(current.results);
  for (const [column, value] of entered) {
    if (value === null) results.delete(column);
    else results.set(column, value);
  }
  return { ...current, results, pastIntake: true };
}

/** Those of `tests` that are new make a round of their own. */
export function withResults(current, tests, entered) {
  const names = tests.map((test) => test.name);
  const round = names.filter((name) => !current.ordered.flat().includes(name));
  return {
    ...current,
    results: new Map([...current.results, ...entered]),
    ordered: round.length ? [...current.ordered, round] : current.ordered,
    unavailable: current.unavailable.filter((name) => !names.includes(name)),
  };
}

/** The test is paid for. A column that another test has given keeps its result. */
export function withFailure(current, test, tests) {
  const lost = ownColumns(current, test, tests).map((column) => [column, null]);
  return withResults(current, [test], lost);
}

export function withUnavailable(current, test, tests) {
  const cleared = withoutTest(current, test, tests);
  return { ...cleared, unavailable: [...cleared.unavailable, test.name] };
}

export function withoutTest(current, test, tests) {
  const results = new Map(current.results);
  for (const column of ownColumns(current, test, tests)) results.delete(column);
  return {
    ...current,
    results,
    ordered: current.ordered.map((round) => without(round, test.name)).filter((round) => round.length),
    unavailable: without(current.unavailable, test.name),
  };
}

export function asRequest({ results, ordered, unavailable }) {
  return JSON.stringify({ results: Object.fromEntries(results), ordered, unavailable });
}

/** The columns of a test that no other test of this case has given. */
function ownColumns(current, test, tests) {
  const gave = (other, column) =>
    other.reveals.includes(column) &&
    (other.intake ? current.results.get(column) != null : current.ordered.flat().includes(other.name));
  return test.reveals.filter((column) => !tests.some((t) => t !== test && gave(t, column)));
}
