// Takes a case through its steps: shows the server's advice, and collects results.

import * as cases from "./case.js";
import { $, element, ignoreSecondTaps, link } from "./dom.js";
import * as form from "./form.js";
import { INTAKE, adviceOn, described, loadModel, model, tests, title } from "./model.js";
import * as others from "./others.js";
import { entries, showEvidence, showProbabilities, summary } from "./standing.js";
import { isEmpty, keep, kept, newVisit } from "./visit.js";
import * as say from "./wording.js";

const ANOTHER_MODEL = 409;

let visit, advice; // the advice is for the visit's last step
let previous = null; // the visit that New case put aside, until anything is entered for the next
let opened = null; // a test that the user chose in place of the advised one
let standBy = null; // records the step that waits for the user to stand by an unusual result
let busy = false;

const current = () => visit.steps.at(-1);

/** Under the fields, if there are any on the screen. */
function showError(message, ...remedy) {
  ($("entry").offsetParent ? $("query") : $("main")).before($("error"));
  $("error").replaceChildren(message, ...remedy);
  $("error").hidden = !message;
  if (message) $("error").scrollIntoView({ block: "nearest" });
}

/** Run one request at a time, and take no typing meanwhile, so that nothing lands on another case.
 * `work` returns what to do once the page is free again. */
async function attempt(work) {
  if (busy) return;
  const setBusy = (state) => ($("main").ariaBusy = $("fields").inert = $("label").readOnly = busy = state);
  const focused = document.activeElement;
  const slow = setTimeout(() => ($("waiting").textContent = "Waiting for the server…"), 400);
  let finish;
  setBusy(true);
  try {
    finish = await work();
  } catch (error) {
    const button = (text, onclick) => [" ", element("button", { type: "button", onclick }, text)];
    let remedy = error.status === 422 ? [] : button("Try again", () => attempt(work));
    if (error.status === ANOTHER_MODEL) remedy = button("Start again with it", () => location.reload());
    showError(error.message, ...remedy);
  }
  clearTimeout(slow);
  $("waiting").textContent = "";
  setBusy(false);
  focused.focus({ preventScroll: true });
  finish?.();
}

function enter(next, answer) {
  [visit, advice] = [next, answer];
  $("label").value = visit.label;
  show();
}

/** Its results were confirmed when they were entered. */
function goTo(next, then) {
  return attempt(async () => {
    const answer = await adviceOn(next.steps.at(-1));
    return () => {
      enter(next, answer);
      then?.();
    };
  });
}

/** The case changes only once the server has accepted it, and the user any unusual result. */
function propose(step, settled = []) {
  return attempt(async () => {
    const answer = await adviceOn(step);
    const record = () => {
      for (const column of settled) visit.drafts.delete(column);
      enter({ ...visit, steps: [...visit.steps, step] }, answer);
    };
    const isOld = (query) => advice.queries.some((old) => old.column === query.column && old.value === query.value);
    const typed = (query) => ({ ...query, typed: cases.resultsOf(step).get(query.column) });
    const fresh = answer.queries.filter((query) => !isOld(query)).map(typed);
    return fresh.length ? () => showQueries(fresh, record) : record;
  });
}

function showQueries(queries, record = null) {
  const line = (query) => {
    const onclick = () => {
      const field = form.fields().find((each) => each.dataset.column === query.column);
      showQueries([]);
      field.focus();
      field.select();
    };
    const button = element("button", { type: "button", onclick }, "Correct it");
    return element("p", {}, element("span", {}, `${say.query(described(query))} Check the value and its unit.`), button);
  };
  standBy = record;
  showError("");
  $("query-text").replaceChildren(...queries.map(line));
  $("keep").textContent = queries.length > 1 ? "They are right: keep them" : "It is right: keep it";
  $("query").hidden = !record;
  $("actions").hidden = Boolean(record);
  $("query-text").querySelector("button")?.focus();
}

/** The test whose form is on the screen, if any. A round is one test, made of its `members`. */
function testInHand() {
  if (opened) return opened;
  if (INTAKE.reveals.length && !current().pastIntake) return INTAKE;
  if (advice.tests.length < 2) return tests.get(advice.test) ?? null;
  const members = advice.tests.map((name) => tests.get(name));
  const reveals = [...new Set(members.flatMap((test) => test.reveals))];
  return { name: advice.tests.map(title).join(" + "), reveals, members };
}

function show(test = null) {
  opened = test;
  $("notice").hidden = true;
  $("search").value = "";
  showQueries([]);
  showStep();
  showForm();
  others.showRunners(advice, testInHand() === INTAKE, open);
  others.showList();
  showProbabilities(advice);
  showEvidence(advice.evidence);
  showHistory();
  showVisit();
  focusEntry();
}

function open(test) {
  if (!busy) show(test);
}

/** All that typing can change. */
function showVisit() {
  const inHand = testInHand()?.reveals ?? [];
  const draft = ([column, text]) => {
    const discard = () => {
      visit.drafts.delete(column);
      showVisit();
    };
    const note = element("small", {}, `Typed, but not recorded: ${title(column)} ${text}`);
    return element("li", {}, note, link("Discard", `Discard ${title(column)}`, discard));
  };
  $("drafts").replaceChildren(...[...visit.drafts].filter(([column]) => !inHand.includes(column)).map(draft));
  if (!isEmpty(visit)) previous = null;
  $("previous").hidden = !previous;
  $("undo").disabled = visit.steps.length < 2;
  $("restart").disabled = isEmpty(visit);
  $("summary").textContent = summary(visit.label, current(), advice);
  $("copied").textContent = "";
  $("unkept").hidden = keep(visit);
}

function focusEntry() {
  // On a phone the keyboard would cover the advice before it has been read.
  const field = matchMedia("(pointer: coarse)").matches && !opened ? null : form.fields()[0];
  (field ?? $("headline")).focus({ preventScroll: true });
  if ($("step").getBoundingClientRect().top < 0) $("step").scrollIntoView();
}

/** What a test that was not advised would do to the case's limits. One on record has no `price`. */
function warningsFor(test, price) {
  if (price === undefined) return [];
  const { ordered } = current();
  const excess = say.excess(price, advice.spent, model.max_cost);
  const skipped = test.after.filter((name) => !tests.get(name).intake && !ordered.flat().includes(name));
  return [
    new Map(Object.entries(advice.barred)).get(test.name),
    excess && `This takes the case ${excess}.`,
    skipped.length && `It should come after ${skipped.map(title).join(" and ")}.`,
    model.in_rounds && say.round(ordered.length + 1, model.max_rounds),
  ].filter(Boolean);
}

function showStep() {
  const test = testInHand();
  const price = new Map(Object.entries(advice.prices)).get(test?.name);
  let step;
  if (test === INTAKE) {
    step = ["intake", "First", test.name, "These cost nothing. Leave empty what you do not know."];
  } else if (opened && (opened.name !== advice.test || advice.tests.length > 1)) {
    const warnings = warningsFor(test, price);
    step = [warnings.length ? "excess" : "other", "Your choice", title(test.name), warnings.join(" ")];
  } else if (test) {
    step = ["order", test.members ? "Order together" : "Order next", title(test.name), advice.reason];
  } else if (advice.action === "refer") {
    step = ["refer", "No diagnosis", "Refer this case", advice.reason];
  } else {
    const chance = say.probability(advice.probabilities[advice.diagnosis]);
    step = ["diagnose", "Diagnosis", advice.diagnosis, `Probability ${chance}. ${advice.reason}`];
  }
  [$("step").dataset.action, $("kicker").textContent] = step;
  [$("headline").textContent, $("reason").textContent] = step.slice(2);
  $("price").replaceChildren(...(price === undefined ? [] : ["Price ", element("b", {}, say.money(price))]));
  const reasons = step[0] === "order" ? say.why(advice.outcomes.map(described)) : [];
  // A test that waits for a result is not barred yet, and its reason is no notice.
  const barred = Object.values(advice.barred).filter((why) => advice.notices.includes(why));
  if (test !== INTAKE) reasons.push(...barred);
  $("why").replaceChildren(...reasons.map((reason) => element("li", {}, reason)));
  $("finished").hidden = Boolean(test);
}

function showForm() {
  const test = testInHand();
  $("entry").hidden = !test;
  form.showFields(test, current(), visit.drafts);
  $("record").textContent = test === INTAKE ? "Continue" : "Record";
  $("failed").hidden = test === INTAKE;
  $("failed").textContent = test?.members ? "The rest failed" : "Failed";
  $("unavailable").hidden = test === INTAKE || Boolean(test?.members);
  const block = (member) => () => propose(cases.withUnavailable(current(), member));
  const blockers = (test?.members ?? []).map((m) => link(title(m.name), `${title(m.name)} is unavailable`, block(m)));
  $("members").replaceChildren(...(blockers.length ? ["If one cannot be ordered, pick it: ", ...blockers] : []));
  $("back").hidden = !opened;
  const isNew = opened && Object.hasOwn(advice.prices, opened.name);
  $("joining").hidden = !(model.in_rounds && isNew && current().ordered.length);
  $("joins").checked = false;
}

function showHistory() {
  const row = ({ text, test, shown }) => {
    const unusual = advice.queries.filter((query) => shown.includes(query.column));
    const warnings = unusual.map((q) => element("small", {}, `Outside the range ${say.range(described(q))}`));
    const button = test
      ? link("Remove", `Remove ${title(test)}`, () => propose(cases.withoutTest(current(), tests.get(test))))
      : link("Change", `Change ${title(shown[0])}`, () => open(INTAKE));
    return element("li", {}, element("span", {}, text, ...warnings), button);
  };
  $("history").replaceChildren(...entries(current()).map(row));
  $("empty").hidden = $("history").children.length > 0;
  $("spent").textContent = say.money(advice.spent);
}

/** Unless `restFailed`, a round is recorded only once each of its tests is back. */
function record(restFailed = false) {
  if (standBy) return;
  const [test, entered] = [testInHand(), form.entered()];
  if (test === INTAKE) return propose(cases.withIntake(current(), entered), test.reveals);
  const given = new Map(entered);
  const isBack = ({ reveals }) => {
    const own = reveals.filter((column) => given.has(column) && !form.known(current(), column, test));
    return !own.length || reveals.some((column) => given.get(column));
  };
  const awaited = (test.members ?? [test]).filter((member) => !isBack(member));
  if (!awaited.length || restFailed) {
    return propose(cases.withResults(current(), test.members ?? [test], entered, $("joins").checked), test.reveals);
  }
  if (!test.members) return showError("Enter a result, or mark the test as failed or unavailable.");
  const names = awaited.map((member) => title(member.name)).join(", ");
  return showError(`No result yet for ${names}. Wait for the whole round, or press “The rest failed”.`);
}

function noteDraft({ target: { dataset, value } }) {
  const text = value.trim();
  if (text && text !== form.recorded(current(), testInHand()).get(dataset.column)) visit.drafts.set(dataset.column, text);
  else visit.drafts.delete(dataset.column);
  showQueries([]);
  showVisit();
}

async function copySummary() {
  showVisit();
  try {
    await navigator.clipboard.writeText($("summary").textContent);
    $("copied").textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren($("summary"));
    $("copied").textContent = "The browser would not copy it. It is selected: copy it yourself.";
  }
}

function connect() {
  const whenIdle = (action) => (event) => {
    event.preventDefault();
    if (!busy) action();
  };
  const mark = (change) => propose(change(current(), testInHand(), $("joins").checked));
  ignoreSecondTaps($("main"));
  $("entry").onsubmit = whenIdle(record);
  $("fields").oninput = noteDraft;
  $("failed").onclick = whenIdle(() => (testInHand().members ? record(true) : mark(cases.withFailure)));
  $("unavailable").onclick = whenIdle(() => mark(cases.withUnavailable));
  $("back").onclick = whenIdle(show);
  $("keep").onclick = whenIdle(() => standBy());
  $("any").onsubmit = whenIdle(() => show(others.picked()));
  $("search").oninput = others.showList;
  $("label").oninput = () => {
    visit.label = $("label").value.trim();
    showError("");
    showVisit();
  };
  $("undo").onclick = whenIdle(() => goTo({ ...visit, steps: visit.steps.slice(0, -1) }));
  $("restart").onclick = whenIdle(() => {
    const last = visit;
    goTo(newVisit(model.digest), () => {
      previous = last;
      showVisit();
    });
  });
  $("previous").onclick = whenIdle(() => {
    const whose = previous.label ? `“${previous.label}”` : "the previous patient";
    if (confirm(`Bring back the results of ${whose}, in place of this new case?`)) goTo(previous);
  });
  $("copy").onclick = copySummary;
  $("print").onclick = () => print();
  addEventListener("beforeprint", showVisit);
}

function showModel() {
  document.title = `${model.name} · workup`;
  $("name").textContent = model.name;
  $("note").textContent = model.note;
  $("note").hidden = !model.note;
  $("certificate").textContent = say.certificate(model.certificate);
  $("cap").textContent = model.max_cost === null ? "" : ` of ${say.money(model.max_cost)}`;
}

/** Results are never carried over to another model, whose columns may mean something else. */
function showReturn(old) {
  const results = [...new Map([...cases.resultsOf(old.steps.at(-1)), ...old.drafts])].map(([name, text]) => `${name} ${say.result(text)}`);
  const whose = old.label ? `the case “${old.label}”` : "the case";
  $("notice").hidden = false;
  $("notice").textContent =
    old.digest === model.digest
      ? `This is ${whose} that was open in this tab. For another patient, press New case.`
      : `The model has changed, so ${whose} starts again. It had: ${results.join(", ") || "no results"}.`;
}

attempt(async () => {
  await loadModel();
  const old = kept();
  const first = old?.digest === model.digest ? old : newVisit(model.digest);
  const answer = await adviceOn(first.steps.at(-1));
  return () => {
    showModel();
    connect();
    $("main").hidden = $("tools").hidden = false;
    enter(first, answer);
    if (old) showReturn(old);
  };
});
