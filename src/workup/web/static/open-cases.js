// The list of this browser's open cases.

import { $, element } from "./dom.js";
import { model } from "./model.js";
import { whenIdle } from "./requests.js";
import * as storage from "./storage.js";
import { copy } from "./summary.js";
import * as say from "./wording.js";

export const INCOMPLETE = "The browser could not save the last changes to this case. Check that all its results are here.";

/** `resume` takes the id of a case to go on with. */
export function showOpenCases(currentId, resume) {
  const visits = storage.openVisits();
  const item = (visit) => {
    const isOld = visit.digest !== model.digest;
    const onclick = whenIdle(() => (isOld ? showOfAnotherModel(visit, () => showOpenCases(currentId, resume)) : resume(visit.id)));
    const isTwin = visit.label && visits.some((other) => other !== visit && other.label === visit.label);
    const notes = [isOld ? "made with another model" : visit.status, isTwin && `started ${say.time(visit.started)}`];
    const parts = [element("b", {}, say.caseName(visit)), element("small", {}, notes.filter(Boolean).join(", "))];
    return element("li", {}, element("button", { type: "button", ariaCurrent: visit.id === currentId, onclick }, ...parts));
  };
  $("cases").replaceChildren(...visits.map(item));
  $("no-cases").hidden = visits.length > 0;
  $("close-all").disabled = !visits.length;
  $("unkept").hidden = !storage.hasUnsaved();
}

/** Asks first. True if they were closed. */
export function closeCases(visits) {
  const which = visits.length > 1 ? `all ${visits.length} open cases` : `the case “${say.caseName(visits[0])}”`;
  if (!confirm(`Close ${which}? The results are removed from this browser, and cannot be brought back.`)) return false;
  for (const { id } of visits) storage.close(id);
  $("old").hidden = true;
  $("old-summary").textContent = "";
  return true;
}

/** Results are never carried over to another model, whose columns may mean something else. */
export function showOfAnotherModel(visit, afterClosing) {
  $("old").hidden = false;
  $("old-copied").textContent = "";
  $("old-summary").textContent = (visit.isIncomplete ? `${INCOMPLETE}\n` : "") + visit.summary;
  $("old-copy").onclick = () => copy($("old-summary"), $("old-copied"));
  $("old-close").onclick = () => closeCases([visit]) && afterClosing();
  $("old-hide").onclick = () => ($("old").hidden = true);
}
