// Runs one request at a time, and shows what went wrong.

import { $, element } from "./dom.js";

const ANOTHER_MODEL = 409;
const BAD_INPUT = 422;

let busy = false;

/** Under the fields, if there are any on the screen. */
export function showError(message, ...remedy) {
  ($("entry").offsetParent ? $("query") : $("main")).before($("error"));
  $("error").replaceChildren(message, ...remedy);
  $("error").hidden = !message;
  if (message) $("error").scrollIntoView({ block: "nearest" });
}

/** A handler that does nothing while a request is under way. */
export const whenIdle = (action) => (event) => {
  event.preventDefault();
  if (!busy) action();
};

/** Takes no typing meanwhile, so that nothing lands on another case.
 * `work` returns what to do once the page is free again. */
export async function attempt(work) {
  if (busy) return;
  const setBusy = (state) => ($("main").ariaBusy = $("entry").inert = $("label").readOnly = busy = state);
  const focused = document.activeElement;
  const slow = setTimeout(() => ($("waiting").textContent = "Waiting for the server…"), 400);
  let finish;
  setBusy(true);
  try {
    finish = await work();
  } catch (error) {
    const button = (text, onclick) => [" ", element("button", { type: "button", onclick }, text)];
    let remedy = error.status === BAD_INPUT ? [] : button("Try again", () => attempt(work));
    if (error.status === ANOTHER_MODEL) remedy = button("Use the new model", () => location.reload());
    showError(error.message, ...remedy);
  }
  clearTimeout(slow);
  $("waiting").textContent = "";
  setBusy(false);
  focused.focus({ preventScroll: true });
  finish?.();
}
