// Takes a case through its steps: shows the server's advice, and collects results.

import * as cases from "./case.js";
import { $, ignoreSecondTaps } from "./dom.js";
import * as form from "./form.js";
import { INTAKE, adviceOn, loadModel, model, title } from "./model.js";
import { closeCases, showOfAnotherModel, showOpenCases } from "./open-cases.js";
import * as others from "./others.js";
import { attempt, showError, whenIdle } from "./requests.js";
import { showDrafts, showEvidence, showProbabilities, showRecord } from "./standing.js";
import { AT_INTAKE, explanation, showStep } from "./step.js";
import * as storage from "./storage.js";
import { copy, marked, summary } from "./summary.js";
import { isEmpty, newVisit, withDrafts } from "./visit.js";
import * as say from "./wording.js";

let visit, advice; // the advice is for the visit's last step
let opening; // the advice for a new case, so that one can be begun or closed with no request
let choice = null; // a `test` that the user picked, whether it is `inLastRound`, and its `offer`

const current = () => visit.steps.at(-1);

/** The tests whose fields the advice calls for. */
function advised(step, answer) {
  if (INTAKE.reveals.length && !cases.isBack(step, INTAKE.name)) return [INTAKE.name];
  return [...answer.tests, ...answer.awaited];
}

const inHand = () => (choice ? [choice.test] : advised(current(), advice));

/** Show this visit, with the fields of the `picked` test. One of the advised round shows them all. */
function goTo(next, picked) {
  return attempt(async () => {
    const step = next.steps.at(-1);
    const asked = picked?.test ? { test: picked.test, in_last_round: Boolean(picked.inLastRound) } : undefined;
    const answer = await adviceOn(step, asked);
    return () => {
      const isOwn = picked && (picked.inLastRound || !advised(step, answer).includes(picked.test));
      show(next, answer, isOwn ? { ...picked, offer: answer.offer } : null, picked);
    };
  });
}

const open = (test, inLastRound = false) => goTo(visit, { test, inLastRound });

/** The case changes only once the server has accepted it, and the user any unusual result. */
function propose(step, recorded = []) {
  return attempt(async () => {
    const answer = await adviceOn(step);
    const drafts = visit.drafts.filter(([test]) => !recorded.includes(test));
    const record = () => show({ ...visit, drafts, steps: [...visit.steps, step] }, answer);
    const isOld = (query) => advice.queries.some((old) => JSON.stringify(old) === JSON.stringify(query));
    const fresh = answer.queries.filter((query) => !isOld(query));
    return fresh.length ? () => form.showQueries(fresh, whenIdle(record)) : record;
  });
}

function show(next, answer, own = null, picked = null) {
  [visit, advice, choice] = [next, answer, own];
  $("label").value = visit.label;
  $("search").value = "";
  tell(visit.isIncomplete ? say.INCOMPLETE : "");
  showStep(advice, inHand(), choice);
  form.showFields(inHand(), visit, advice.display, { fail, block });
  form.showQueries([]);
  others.showRunners(advice, inHand().includes(INTAKE.name), open);
  others.showList();
  showProbabilities(advice);
  showEvidence(advice.evidence);
  showRecord(advice, open, (test) => propose(cases.withoutTest(current(), test)));
  showVisit();
  // On a phone the keyboard would cover the advice before it has been read.
  const staysOnAdvice = matchMedia("(pointer: coarse)").matches && !picked;
  if (staysOnAdvice || !form.focus(picked ? picked.test : inHand()[0])) $("headline").focus({ preventScroll: true });
  if ($("step").getBoundingClientRect().top < 0) $("step").scrollIntoView();
}

const showList = () => showOpenCases(visit.id, resume, showList);

function tell(message) {
  $("notice").textContent = message;
  $("notice").hidden = !message;
}

/** Shows and keeps all that typing can change. */
function showVisit(next = visit) {
  const said = advised(current(), advice).includes(INTAKE.name) ? AT_INTAKE : explanation(advice);
  const status = said === AT_INTAKE ? "Not started" : `${said.heading}: ${said.headline}`;
  visit = storage.keep({ ...next, status, summary: summary(next, advice, said) });
  if (visit.id !== next.id) tell("Another tab changed this case at the same time. Yours is saved as a second case: check both, and close one.");
  const discard = ([test, column]) => showVisit(withDrafts(visit, [[test, column, ""]]));
  showDrafts(visit.drafts.filter(([test]) => !inHand().includes(test)), discard);
  showList();
  $("undo").disabled = visit.steps.length < 2;
  $("restart").disabled = $("close").disabled = isEmpty(visit);
  $("summary").textContent = `${marked(visit)}\nDate: ${say.time(Date.now())}`;
  $("summary").classList.remove("shown");
  $("copied").textContent = "";
}

/** The case with the tests in hand ordered, and with these of their results. */
const ordered = (results) => cases.withResults(cases.withOrder(current(), inHand(), choice?.inLastRound), results);

/** A test of a round whose fields are empty is awaited. */
function record(mayAllWait = false) {
  if (form.isAsking()) return;
  const isBack = ([test, pairs]) => test === INTAKE.name || !pairs.length || pairs.some(([, text]) => text);
  const back = inHand().map((test) => [test, form.entered(test)]).filter(isBack);
  if (back.length || mayAllWait) return propose(ordered(back), inHand());
  const wait = $("await").hidden ? "" : " If none is back yet, press “Ordered, not back yet”.";
  return showError(`Enter a result first, or press “Failed” or “Unavailable”.${wait}`);
}

function mayDropResults(test, mark) {
  const hasResults = [...cases.resultsOf(current(), test).values()].some(Boolean);
  return !hasResults || confirm(`${title(test)} has a recorded result. Remove it, and mark the test as ${mark}?`);
}

function fail(test) {
  if (mayDropResults(test, "failed")) propose(ordered([[test, []]]), [test]);
}

function block(test) {
  if (mayDropResults(test, "unavailable")) propose(cases.withUnavailable(current(), test));
}

function noteDraft({ target }) {
  const [{ test, column }, text] = [form.placeOf(target), target.value.trim()];
  form.showQueries([]);
  showVisit(withDrafts(visit, [[test, column, text !== cases.resultsOf(current(), test).get(column) && text]]));
}

/** What the step recorded comes back in its fields. */
function undo() {
  const [before, undone] = visit.steps.slice(-2);
  const drafts = cases.recordedSince(before, undone);
  const [test] = drafts[0] ?? [];
  const hasJoined = undone.ordered.length === before.ordered.length && !before.ordered.flat().includes(test);
  const picked = drafts.length ? { test, inLastRound: test !== INTAKE.name && hasJoined } : null;
  goTo(withDrafts({ ...visit, steps: visit.steps.slice(0, -1) }, drafts), picked);
}

function startNew(message = "") {
  const next = newVisit(model.digest);
  storage.take(next.id, null);
  show(next, opening);
  tell(message);
}

function resume(id, message = "") {
  return attempt(async () => {
    const [kept, text] = [storage.find(id), storage.textOf(id)];
    if (!kept) return () => startNew("That case was closed in another tab. This is a new case.");
    const answer = await adviceOn(kept.steps.at(-1));
    return () => {
      storage.take(id, text);
      show(kept, answer);
      if (!kept.isIncomplete) tell(message);
      followOtherTabs();
    };
  });
}

function followOtherTabs() {
  showList();
  if (storage.changedElsewhere(visit.id)) resume(visit.id, "This case was changed in another tab. You see it as it is now.");
}

function close(visits) {
  if (closeCases(visits)) startNew();
}

function connect() {
  ignoreSecondTaps($("main"));
  $("entry").onsubmit = whenIdle(record);
  $("fields").oninput = noteDraft;
  $("await").onclick = whenIdle(() => record(true));
  $("failed").onclick = whenIdle(() => fail(inHand()[0]));
  $("unavailable").onclick = whenIdle(() => block(inHand()[0]));
  $("joins").onclick = whenIdle(() => open(choice.test, !choice.inLastRound));
  $("back").onclick = whenIdle(() => show(visit, advice));
  $("any").onsubmit = whenIdle(() => open(others.picked()));
  $("search").oninput = others.showList;
  $("label").oninput = () => {
    showError("");
    showVisit({ ...visit, label: $("label").value.trim() });
  };
  $("undo").onclick = whenIdle(undo);
  $("restart").onclick = whenIdle(startNew);
  $("close").onclick = whenIdle(() => close([visit]));
  $("close-all").onclick = whenIdle(() => close(storage.openVisits()));
  $("copy").onclick = () => {
    showVisit();
    copy($("summary"), $("copied"));
  };
  $("print").onclick = () => print();
  addEventListener("beforeprint", () => showVisit());
  addEventListener("storage", followOtherTabs);
  addEventListener("beforeunload", (event) => storage.hasUnsaved() && event.preventDefault());
}

function showModel() {
  document.title = `${model.name} · workup`;
  $("name").textContent = model.name;
  $("note").textContent = model.note;
  $("note").hidden = !model.note;
  $("certificate").textContent = say.certificate(model.certificate);
  $("cap").textContent = model.max_cost === null ? "" : ` of ${say.money(model.max_cost)}`;
}

attempt(async () => {
  await loadModel();
  const last = storage.lastInThisTab();
  const first = last?.digest === model.digest ? last : newVisit(model.digest);
  const text = storage.textOf(first.id);
  opening = await adviceOn(cases.NEW_CASE);
  const answer = first === last ? await adviceOn(last.steps.at(-1)) : opening;
  return () => {
    showModel();
    connect();
    $("main").hidden = $("tools").hidden = $("open-cases").hidden = false;
    storage.take(first.id, text);
    show(first, answer);
    if (last && last !== first) showOfAnotherModel(last, showList);
    else if (last && !last.isIncomplete) tell(`This is the case “${say.caseName(last)}”, which was open in this tab. For another patient, press “New case”.`);
  };
});
