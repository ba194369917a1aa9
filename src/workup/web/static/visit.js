// One patient's visit: the case after each step, for Undo, and what was typed and not recorded.

import { NEW_CASE } from "./case.js";

/** `drafts` has a [test, column, text] each. `status` and `summary` are those last shown. */
export const newVisit = (digest) => ({
  id: crypto.getRandomValues(new Uint32Array(2)).join("-"),
  digest,
  started: Date.now(),
  label: "",
  steps: [NEW_CASE],
  drafts: [],
  status: "",
  summary: "",
  isIncomplete: false, // whether the browser refused to store a change
});

export const isEmpty = (visit) => visit.steps.length < 2 && !visit.label && !visit.drafts.length;

export const draftOf = (visit, test, column) => visit.drafts.find(([t, c]) => t === test && c === column)?.[2];

/** A draft without text is dropped. */
export function withDrafts(visit, drafts) {
  const others = visit.drafts.filter(([test, column]) => !drafts.some(([t, c]) => t === test && c === column));
  return { ...visit, drafts: [...others, ...drafts.filter(([, , text]) => text)] };
}
