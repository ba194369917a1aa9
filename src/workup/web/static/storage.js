// The open cases of this browser. Each has a key of its own, so tabs never overwrite each other's.

import { isEmpty, newVisit } from "./visit.js";

const PREFIX = "workup case ";
const IN_THIS_TAB = `workup open ${location.pathname}`;

const unsaved = new Map(); // by id: the visits that the browser refused to store
let seen = null; // the stored text of this tab's case, as this tab last read or wrote it

/** A browser may have its storage turned off, or full. */
function tried(work, otherwise = null) {
  try {
    return work();
  } catch {
    return otherwise;
  }
}

export const textOf = (id) => tried(() => localStorage.getItem(PREFIX + id));

export const find = (id) => unsaved.get(id) ?? tried(() => JSON.parse(textOf(id)));

export function openVisits() {
  const keys = tried(() => Object.keys(localStorage), []).filter((key) => key.startsWith(PREFIX));
  const ids = new Set([...keys.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()]);
  return [...ids].map(find).filter(Boolean).sort((a, b) => a.started - b.started);
}

export const hasUnsaved = () => unsaved.size > 0;

export const lastInThisTab = () => find(tried(() => sessionStorage.getItem(IN_THIS_TAB)));

/** Make this the tab's case. `text` is what was stored when the visit was read. */
export function take(id, text) {
  seen = text;
  tried(() => sessionStorage.setItem(IN_THIS_TAB, id));
}

export const changedElsewhere = (id) => textOf(id) !== seen;

/** Gives the visit as it was kept: under a new id, if another tab has changed it meanwhile. */
export function keep(visit) {
  const content = (each) => JSON.stringify({ ...each, status: "", summary: "" });
  if (changedElsewhere(visit.id)) {
    if (seen && content(visit) === content(JSON.parse(seen))) return visit;
    visit = { ...visit, id: newVisit().id };
    take(visit.id, null);
  }
  if (isEmpty(visit)) close(visit.id);
  else write(visit);
  seen = textOf(visit.id);
  return visit;
}

function write(visit) {
  const key = PREFIX + visit.id;
  try {
    localStorage.setItem(key, JSON.stringify(visit));
    unsaved.delete(visit.id);
  } catch {
    unsaved.set(visit.id, visit);
    // What is left must not pass for the whole case. The mark makes it shorter, so it fits.
    if (seen) tried(() => localStorage.setItem(key, JSON.stringify({ ...JSON.parse(seen), isIncomplete: true })));
  }
}

export function close(id) {
  unsaved.delete(id);
  tried(() => localStorage.removeItem(PREFIX + id));
}
