// Figures and sentences, written as the report and the terminal write them.

export function money(amount) {
  if (amount > 0 && amount < 0.1) return String(Number(amount.toPrecision(2)));
  return amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

/** Never rounded to certainty. */
export function probability(chance) {
  if (chance < 0.001) return "under 0.1%";
  return chance > 0.999 ? "over 99.9%" : `${(100 * chance).toFixed(1)}%`;
}

const number = (value) => String(Number(value.toPrecision(5)));

export const range = ({ low, high, unit }) => `${number(low)} to ${number(high)}${unit ? ` ${unit}` : ""}`;

export const signed = (amount) => (amount < -0.005 ? "−" : "+") + Math.abs(amount).toFixed(2);

/** With the year first. */
export const time = (moment) => new Date(moment).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });

export const caseName = ({ label, started }) => label || `No label (${time(started)})`;

export const INCOMPLETE = "The browser could not save the last changes to this case. Check that all its results are here.";

export const certificate = (claims) =>
  claims
    ? `${claims} This holds for patients like those it was certified on, if the advice is followed.`
    : "This model has no certificate, so its error rates are estimates and are not guaranteed.";
