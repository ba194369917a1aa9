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

/** The `given` tests that are new make a round. An empty field never wipes another test's result. */
export function withResults(current, given, entered, tests) {
  const names = given.map((test) => test.name);
  const changes = entered.filter(([column, value]) => value !== null || !giverOf(current, column, given, tests));
  const round = names.filter((name) => !current.ordered.flat().includes(name));
  return {
    ...current,
    results: new Map([...current.results, ...changes]),
    ordered: round.length ? [...current.ordered, round] : current.ordered,
    unavailable: current.unavailable.filter((name) => !names.includes(name)),
  };
}

/** The test is paid for. */
export function withFailure(current, test, tests) {
  return withResults(current, [test], test.reveals.map((column) => [column, null]), tests);
}

export function withUnavailable(current, test, tests) {
  const cleared = withoutTest(current, test, tests);
  return { ...cleared, unavailable: [...cleared.unavailable, test.name] };
}

export function withoutTest(current, test, tests) {
  const results = new Map(current.results);
  for (const column of test.reveals) if (!giverOf(current, column, [test], tests)) results.delete(column);
  return {
    ...current,
    results,
    ordered: current.ordered.map((round) => without(round, test.name)).filter((round) => round.length),
    unavailable: without(current.unavailable, test.name),
  };
}

/** A test of this case, other than `these`, that has given the column. */
export function giverOf(current, column, these, tests) {
  const gave = (test) => (test.intake ? current.results.get(column) != null : current.ordered.flat().includes(test.name));
  return tests.find((test) => !these.includes(test) && test.reveals.includes(column) && gave(test));
}
