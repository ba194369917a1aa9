// One case as a value. Every change returns a new one, so undo is a stack of old cases.

const AT_INTAKE = null;

// `entries` has a [test, column, text] for all that was recorded, with null for no result.
// `ordered` is a list of rounds, each a list of tests.
export const NEW_CASE = { entries: [], ordered: [], unavailable: [], pastIntake: false };

const without = (names, name) => names.filter((other) => other !== name);
const entriesBut = (current, names) => current.entries.filter(([test]) => !names.includes(test));

/** Column to text, or to null. Of two tests that gave a column, the later one counts. */
export function resultsOf({ entries, ordered }) {
  const [results, tests] = [new Map(), ordered.flat()];
  for (const [, column, text] of [...entries].sort(([a], [b]) => tests.indexOf(a) - tests.indexOf(b))) {
    results.set(column, text ?? results.get(column) ?? null);
  }
  return results;
}

/** The results of these tests alone, or by default of intake. */
export const resultsFrom = (current, names = [AT_INTAKE]) =>
  resultsOf({ ...current, entries: current.entries.filter(([test]) => names.includes(test)) });

/** The results of all but these tests. */
export const resultsBesides = (current, names) => resultsOf({ ...current, entries: entriesBut(current, names) });

/** `entered` pairs columns with text, or with null where there is no result. */
export function withIntake(current, entered) {
  const given = entered.filter(([, text]) => text !== null).map((pair) => [AT_INTAKE, ...pair]);
  return { ...current, entries: [...entriesBut(current, [AT_INTAKE]), ...given], pastIntake: true };
}

/** The `tests` that are new make a round, or join the last one. */
export function withResults(current, tests, entered, joinsLast = false) {
  const names = tests.map((test) => test.name);
  const given = tests.flatMap(({ name, reveals }) =>
    entered.filter(([column]) => reveals.includes(column)).map((pair) => [name, ...pair]),
  );
  const ordered = [...current.ordered];
  const round = names.filter((name) => !ordered.flat().includes(name));
  if (round.length) ordered.push([...(joinsLast ? ordered.pop() : []), ...round]);
  return {
    ...current,
    entries: [...entriesBut(current, names), ...given],
    ordered,
    unavailable: current.unavailable.filter((name) => !names.includes(name)),
  };
}

/** The test is paid for. */
export function withFailure(current, test, joinsLast) {
  return withResults(current, [test], test.reveals.map((column) => [column, null]), joinsLast);
}

export function withUnavailable(current, test) {
  const cleared = withoutTest(current, test);
  return { ...cleared, unavailable: [...cleared.unavailable, test.name] };
}

export function withoutTest(current, { name }) {
  return {
    ...current,
    entries: entriesBut(current, [name]),
    ordered: current.ordered.map((round) => without(round, name)).filter((round) => round.length),
    unavailable: without(current.unavailable, name),
  };
}
