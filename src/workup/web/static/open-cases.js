// The list of this browser's open cases.

import { $, element } from "./dom.js";
import { model } from "./model.js";
import { whenIdle } from "./requests.js";
import * as storage from "./storage.js";
import { copy, marked } from "./summary.js";
import * as say from "./wording.js";

let oldId = null; // of the case of another model that is on the screen

/** `resume` takes the id of a case to go on with, and `refresh` shows this list again. */
export function showOpenCases(currentId, resume, refresh) {
  const visits = storage.openVisits();
  const item = (visit) => {
    const isOld = visit.digest !== model.digest;
    const onclick = whenIdle(() => (isOld ? showOfAnotherModel(visit, refresh) : resume(visit.id)));
    const isTwin = visit.label && visits.some((other) => other !== visit && other.label === visit.label);
    const notes = [isOld ? "made with another model" : visit.status, isTwin && `started ${say.time(visit.started)}`];
    const parts = [element("b", {}, say.caseName(visit)), element("small", {}, notes.filter(Boolean).join(", "))];
    return element("li", {}, element("button", { type: "button", ariaCurrent: visit.id === currentId, onclick }, ...parts));
  };
  $("cases").replaceChildren(...visits.map(item));
  $("no-cases").hidden = visits.length > 0;
  $("close-all").disabled = !visits.length;
  $("unkept").hidden = !storage.hasUnsaved();
  if (!visits.some(({ id }) => id === oldId)) [$("old").hidden, $("old-summary").textContent] = [true, ""];
}

/** Asks first. True if they were closed. */
export function closeCases(visits) {
  const which = visits.length > 1 ? `all ${visits.length} open cases` : `the case “${say.caseName(visits[0])}”`;
  if (!confirm(`Close ${which}? The results are removed from this browser, and cannot be brought back.`)) return false;
  for (const { id } of visits) storage.close(id);
  return true;
}

/** Results are never carried over to another model, whose columns may mean something else. */
export function showOfAnotherModel(visit, refresh) {
  oldId = visit.id;
  $("old").hidden = false;
  $("old-copied").textContent = "";
  $("old-summary").textContent = marked(visit);
  $("old-copy").onclick = () => copy($("old-summary"), $("old-copied"));
  $("old-close").onclick = () => closeCases([visit]) && refresh();
  $("old-hide").onclick = () => ($("old").hidden = true);
}
