// The card of the present step: the server's advice, or a test of the user's own choice.

import { $, element } from "./dom.js";
import { INTAKE, model, title } from "./model.js";
import * as say from "./wording.js";

export const AT_INTAKE = {
  tone: "intake",
  heading: "First",
  headline: title(INTAKE.name),
  reason: "Enter what you know before any test is ordered. Leave a field empty if you do not know.",
};

/** What the page says of the advice. The summary has the same. */
export const explanation = ({ action, reason, price, display }) => ({
  tone: action,
  heading: display.heading,
  headline: display.headline,
  reason,
  price: action === "order" ? price : null,
  hints: display.hints,
  warnings: display.warnings,
});

function ownChoice({ test, offer }) {
  if (!offer) return { tone: "other", heading: "Change a result", headline: title(test) };
  const { price, about, warnings } = offer;
  return { tone: warnings.length ? "excess" : "other", heading: "Your choice", headline: title(test), reason: about, price, warnings };
}

/** `names` are the tests whose fields are shown, and `choice` is set if the user picked one. */
export function showStep(advice, names, choice) {
  const atIntake = names.includes(INTAKE.name);
  const card = atIntake ? AT_INTAKE : choice ? ownChoice(choice) : explanation(advice);
  const { tone, heading, headline, reason = "", price = null, hints = [], warnings = [] } = card;
  const items = (texts) => texts.map((text) => element("li", {}, text));
  $("step").dataset.action = tone;
  [$("kicker").textContent, $("headline").textContent, $("reason").textContent] = [heading, headline, reason];
  $("price").replaceChildren(...(price === null ? [] : ["Price ", element("b", {}, say.money(price))]));
  $("why").replaceChildren(...items(hints));
  $("warnings").replaceChildren(...items(warnings));

  const isNewOrder = !atIntake && Boolean(choice ? choice.offer : advice.tests.length);
  $("entry").hidden = !names.length;
  $("record").textContent = atIntake ? "Continue" : "Record";
  $("await").hidden = !(model.in_rounds && isNewOrder);
  $("failed").hidden = $("unavailable").hidden = atIntake || names.length > 1;
  $("back").hidden = !choice;
  $("joining").hidden = !(choice?.offer && advice.rounds.length);
  $("joins").checked = Boolean(choice?.inLastRound);
  $("of-round").hidden = Boolean(choice) || atIntake || advice.tests.length < 2;
  $("of-wait").hidden = Boolean(choice) || atIntake || !advice.awaited.length;
  (names.length ? $("record-so-far") : $("step")).append($("takeaway"));
}
