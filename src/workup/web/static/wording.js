// Figures and sentences, written as the report and the terminal write them.

const MOST_CHANGES = 5;

export function money(amount) {
  if (amount > 0 && amount < 0.1) return String(Number(amount.toPrecision(2)));
  return amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

/** Never rounded to certainty. */
export function probability(chance) {
  if (chance < 0.001) return "under 0.1%";
  return chance > 0.999 ? "over 99.9%" : `${(100 * chance).toFixed(1)}%`;
}

export const number = (value) => String(Number(value.toPrecision(5)));

const measured = (value, unit) => (unit ? `${value} ${unit}` : String(value));

/** As it was typed. A bare number gains its unit. */
export const result = (typed, unit) =>
  typed == null ? "no result" : measured(typed, /^[^a-z%]*\d$/i.test(typed) && unit);

export const range = ({ low, high, unit }) => `${number(low)} to ${measured(number(high), unit)}`;

export const query = (q) => `${q.column} is ${result(q.typed, q.unit)}, but the training cases ran from ${range(q)}.`;

export const signed = (amount) => (amount < -0.005 ? "−" : "+") + Math.abs(amount).toFixed(2);

/** Which results of the next test would change the verdict. */
export function why(outcomes) {
  const changes = outcomes.filter((outcome) => outcome.changes);
  const more = changes.length > MOST_CHANGES ? ["Other results would change it too."] : [];
  return [...changes.slice(0, MOST_CHANGES).map(change), ...more];
}

/** What a test at this `price` would do to a case that has `spent` so much, if it passes the cap. */
export function excess(price, spent, cap) {
  const over = spent + price - (cap ?? Infinity);
  return price && over > 1e-9 ? `${money(over)} over the cap of ${money(cap)}` : "";
}

export function round(number, limit) {
  if (number > (limit ?? Infinity)) return `As a new draw it is round ${number}, past the limit of ${limit}.`;
  return `As a new draw it is round ${number}${limit ? ` of ${limit}` : ""}.`;
}

export const certificate = (claims) =>
  claims
    ? `${claims} That holds for cases like the certifying ones, when the advice is followed.`
    : "This model has no certificate: its error rates are estimates, not guarantees.";

function change(outcome) {
  const effect = outcome.referred
    ? "the case becomes too uncertain to diagnose"
    : `the best diagnosis becomes “${outcome.diagnosis}”`;
  return `If ${outcome.column} is ${results(outcome)}, ${effect}.`;
}

function results({ categories, low, high, unit }) {
  if (categories) return categories.join(" or ");
  if (low === null && high === null) return "known at all";
  if (low === null) return `about ${measured(high, unit)} or less`;
  if (high === null) return `about ${measured(low, unit)} or more`;
  return `about ${measured(low === high ? low : `${low} to ${high}`, unit)}`;
}
