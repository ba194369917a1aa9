// A case as text, to copy or print. It says what the page says.

import { model, title } from "./model.js";
import * as say from "./wording.js";

const MOST_CLASSES = 8;

export const draftText = ([, column, text]) => `${title(column)} ${text}`;

/** The last argument is what the page says of this step. */
export function summary({ label, drafts, started }, advice, { tone, heading, headline, reason, hints = [], warnings = [] }) {
  const list = (name, items) => (items.length ? [`${name}:`, ...items.map((item) => `  ${item}`)] : []);
  const likeliest = Object.entries(advice.probabilities).sort(([, a], [, b]) => b - a).slice(0, MOST_CLASSES);
  return [
    label && `Case: ${label}`,
    !["diagnose", "refer"].includes(tone) && "This case is not finished.",
    `${heading}: ${headline}`,
    reason,
    ...hints,
    ...list("Warnings", [...warnings, ...advice.queries.map((query) => query.message)]),
    ...list("Probabilities", likeliest.map(([name, chance]) => `${name}: ${say.probability(chance)}`)),
    advice.display.about_diagnosis,
    ...list("Results", advice.display.record.map((line) => line.text)),
    ...list("Typed, but not recorded", drafts.map(draftText)),
    ...advice.display.rounds,
    `Spent: ${say.money(advice.spent)}`,
    `Model: ${model.name} (${model.digest.slice(0, 12)})`,
    say.certificate(model.certificate),
    `Case started: ${say.time(started)}`,
    "From workup, which is not an approved medical device.",
  ].filter(Boolean).join("\n");
}

/** The summary that a visit was stored with, under a warning if it may lack a change. */
export const marked = (visit) => (visit.isIncomplete ? `${say.INCOMPLETE}\n` : "") + visit.summary;

/** Copies the text of `source`, and says in `status` how that went. */
export async function copy(source, status) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    status.textContent = "Copied.";
  } catch {
    source.classList.add("shown");
    getSelection().selectAllChildren(source);
    status.textContent = "The browser would not copy the summary. It is selected: copy it yourself.";
  }
}
