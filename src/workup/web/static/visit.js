// One patient's visit, which this tab keeps over a reload.

import { NEW_CASE } from "./case.js";

const KEY = `workup ${location.pathname}`;

/** `steps` has the case after each step, for Undo. `drafts` has what was typed and not recorded. */
export const newVisit = (digest) => ({ digest, label: "", steps: [NEW_CASE], drafts: new Map() });

export const isEmpty = (visit) => visit.steps.length < 2 && !visit.label && !visit.drafts.size;

/** False if the browser will not keep it. */
export function keep(visit) {
  try {
    sessionStorage.removeItem(KEY); // first, so that a failure leaves no older state to come back
    if (!isEmpty(visit)) sessionStorage.setItem(KEY, JSON.stringify({ ...visit, drafts: [...visit.drafts] }));
    return true;
  } catch {
    return false;
  }
}

export function kept() {
  try {
    const visit = JSON.parse(sessionStorage.getItem(KEY));
    return { ...visit, drafts: new Map(visit.drafts) };
  } catch {
    return null;
  }
}
