// Shows the server's advice and collects results. Users' text only ever becomes text nodes.

import * as cases from "./case.js";
import * as say from "./wording.js";

const RUNNERS_UP = 4;
const MOST_BARS = 8;
const INTAKE = { name: "Known at intake", reveals: [] };

const $ = (id) => document.getElementById(id);

let model, columns, tests;
let stack = []; // { current, advice } after each step; the last one is on the screen
let opened = null; // a test that the user chose in place of the advised one
let queried = null; // a step that waits for the user to confirm an unusual result
let busy = false;

const now = () => stack.at(-1);
/** A column, or the test that is named after it, under its label in the data dictionary. */
const title = (name) => columns.get(name)?.label ?? name;

/** An entry of the advice about one column, with that column's title and unit. */
const described = (entry) => ({ ...entry, column: title(entry.column), unit: columns.get(entry.column).unit });

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function link(text, label, onclick) {
  return element("button", { type: "button", className: "link", ariaLabel: label, onclick }, text);
}

function bar(share) {
  const filled = element("div", { className: "bar" });
  filled.style.width = `${100 * Math.min(Math.max(share, 0), 1)}%`;
  return element("div", { className: "track" }, filled);
}

async function ask(route, body) {
  let response;
  try {
    const headers = { "Content-Type": "application/json" };
    response = await fetch(route, body && { method: "POST", headers, body });
  } catch {
    throw new Error("The server does not answer. The case is unchanged; try again once it runs.");
  }
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? `The server answered ${response.status}.`);
  return answer;
}

function showError(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
  if (message) $("error").scrollIntoView({ block: "nearest" });
}

/** Run one request at a time, so that an answer can never land on another case. */
async function attempt(work) {
  if (busy) return;
  busy = true;
  $("main").ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    showError(error.message);
  } finally {
    busy = false;
    $("main").ariaBusy = "false";
  }
}

/** The case changes only once the server has accepted it, and the user any unusual result. */
function propose(current) {
  return attempt(async () => {
    const advice = await ask("api/advise", cases.asRequest(current));
    const before = now().advice.queries;
    const fresh = advice.queries.filter(
      (query) => !before.some((old) => old.column === query.column && old.value === query.value),
    );
    if (!fresh.length) return commit({ current, advice });
    showError("");
    $("query-text").textContent = `${fresh.map((q) => say.query(described(q))).join(" ")} Check the value and its unit.`;
    setQuery({ current, advice });
    $("correct").focus();
  });
}

function setQuery(step) {
  queried = step;
  $("query").hidden = !step;
  $("actions").hidden = Boolean(step);
}

function commit(step) {
  stack.push(step);
  show();
}

/** The test whose form is on the screen, if any. A round is one test, made of its `members`. */
function testInHand() {
  const { current, advice } = now();
  if (opened) return opened;
  if (INTAKE.reveals.length && !current.pastIntake) return INTAKE;
  if (advice.tests.length < 2) return tests.get(advice.test) ?? null;
  const members = advice.tests.map((name) => tests.get(name));
  const reveals = [...new Set(members.flatMap((test) => test.reveals))];
  return { name: advice.tests.map(title).join(" + "), reveals, members };
}

function show(test = null) {
  opened = test;
  setQuery(null);
  showError("");
  showStep();
  showForm();
  showOthers();
  showProbabilities();
  showHistory();
  $("undo").disabled = stack.length < 2;
  $("restart").disabled = now() === stack[0];
  focusEntry();
}

function focusEntry() {
  const fields = [...$("fields").querySelectorAll("input, select")];
  // On a phone the keyboard would cover the advice before it has been read.
  const field = matchMedia("(pointer: coarse)").matches && !opened ? null : fields[0];
  (field ?? $("headline")).focus({ preventScroll: true });
  if ($("step").getBoundingClientRect().top < 0) $("step").scrollIntoView();
}

function showStep() {
  const { advice } = now();
  const test = testInHand();
  let step;
  if (test === INTAKE) {
    step = ["intake", "First", test.name, "These cost nothing. Leave empty what you do not know."];
  } else if (opened && opened.name !== advice.test) {
    step = ["other", "Your choice", title(test.name), ""];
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
  const option = test !== INTAKE && advice.options.find(({ test: name }) => name === test?.name);
  $("price").replaceChildren(...(option ? ["Price ", element("b", {}, say.money(option.price))] : []));
  const reasons = step[0] === "order" ? say.why(advice.outcomes.map(described)) : [];
  $("why").replaceChildren(...reasons.map((reason) => element("li", {}, reason)));
}

function showForm() {
  const test = testInHand();
  $("entry").hidden = !test;
  $("fields").replaceChildren(...(test ? askable(test).map(field) : []));
  $("record").textContent = test === INTAKE ? "Continue" : "Record";
  $("failed").hidden = test === INTAKE;
  $("failed").textContent = test?.members ? "The rest failed" : "Failed";
  $("unavailable").hidden = test === INTAKE || Boolean(test?.members);
  const block = (member) => () => propose(cases.withUnavailable(now().current, member, model.tests));
  const blockers = (test?.members ?? []).map((m) => link(title(m.name), `${title(m.name)} is unavailable`, block(m)));
  $("members").replaceChildren(...(blockers.length ? ["If one cannot be ordered, pick it: ", ...blockers] : []));
  $("back").hidden = !opened;
}

/** Leaves out a column from which the model learned nothing, such as a record number. */
function askable(test) {
  return test.reveals.map((name) => columns.get(name)).filter((c) => c.categories?.length !== 0);
}

function field(column, position) {
  const id = `field-${position}`;
  const label = element("label", { htmlFor: id }, title(column.name) + (column.unit ? ` (${column.unit})` : ""));
  let input, hint = "";
  if (column.categories) {
    const choices = column.categories.map((word) => new Option(word, word));
    input = element("select", { id }, new Option("", ""), ...choices);
    input.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      $("entry").requestSubmit();
    };
  } else {
    // A text field, since a number pad has no "<" and some have no minus.
    input = element("input", { id, type: "text", spellcheck: false, enterKeyHint: "done" });
    if (column.low !== null) {
      const blank = column.blank === "result" ? ". Type (blank) if it does not apply" : "";
      hint = element("small", { id: `${id}-hint` }, `Training cases: ${say.range(column)}${blank}`);
      input.setAttribute("aria-describedby", hint.id);
    }
  }
  input.value = now().current.results.get(column.name) ?? "";
  return element("div", {}, label, input, hint);
}

function showOthers() {
  const { advice } = now();
  const best = Math.max(...advice.options.map((option) => option.gain_per_cost));
  const runners = advice.options.filter(({ test }) => !advice.tests.includes(test)).slice(0, RUNNERS_UP);
  // Once the policy has stopped, a bar that is full beside the others would overrate a test.
  $("runners").hidden = !runners.length || !advice.test || testInHand() === INTAKE;
  $("runner-rows").replaceChildren(
    ...runners.map(({ test, price, gain_per_cost: worth }) => {
      const share = best > 0 ? worth / best : 0;
      const meter = Object.assign(bar(share), { role: "img" });
      meter.ariaLabel = `${Math.round(100 * share)}% of the best test's worth`;
      const cells = [link(title(test), `Enter ${title(test)}`, () => show(tests.get(test))), say.money(price), meter];
      return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
    }),
  );
}

function showProbabilities() {
  const { advice } = now();
  const chance = (label) => advice.probabilities[label];
  const likeliest = [...model.classes].sort((a, b) => chance(b) - chance(a));
  const top = new Set([advice.diagnosis, ...likeliest.slice(0, MOST_BARS)]);
  const rows = model.classes.filter((label) => top.has(label)).map((l) => [l, chance(l)]);
  const rest = model.classes.filter((label) => !top.has(label));
  if (rest.length) rows.push([`${rest.length} more`, rest.reduce((sum, l) => sum + chance(l), 0)]);
  $("bars").replaceChildren(
    ...rows.map(([label, share]) =>
      element(
        "div",
        { className: label === advice.diagnosis ? "chance best" : "chance" },
        element("p", {}, element("span", {}, label), element("span", {}, say.probability(share))),
        bar(share),
      ),
    ),
  );
  const unlikely = chance(likeliest[0]) - chance(advice.diagnosis) > 1e-9;
  $("best").textContent = unlikely
    ? `“${advice.diagnosis}” is not the likeliest, but is the best diagnosis given the price of each error.`
    : "";
}

function showHistory() {
  const { current, advice } = now();
  const result = (column) => say.result(current.results.get(column), columns.get(column).unit);
  const row = (text, shown, button) => {
    const unusual = advice.queries.filter((query) => shown.includes(query.column));
    const warnings = unusual.map((q) => element("small", {}, `Outside the range ${say.range(described(q))}`));
    return element("li", {}, element("span", {}, text, ...warnings), button);
  };
  const removal = (name) =>
    link("Remove", `Remove ${name}`, () =>
      propose(cases.withoutTest(current, tests.get(name), model.tests)),
    );
  const intake = INTAKE.reveals
    .filter((column) => current.results.get(column) != null)
    .map((column) =>
      row(`${title(column)}: ${result(column)}`, [column], link("Change", `Change ${column}`, () => show(INTAKE))),
    );
  const ordered = current.ordered.flat().map((name) => {
    const round = model.in_rounds ? `Round ${1 + current.ordered.findIndex((r) => r.includes(name))} · ` : "";
    const { reveals } = tests.get(name);
    const parts = reveals.map((c) => (reveals.length > 1 ? `${title(c)} ${result(c)}` : result(c)));
    return row(`${round}${title(name)}: ${parts.join(", ")}`, reveals, removal(name));
  });
  const blocked = current.unavailable.map((name) => row(`${title(name)}: unavailable`, [], removal(name)));
  $("history").replaceChildren(...intake, ...ordered, ...blocked);
  $("empty").hidden = $("history").children.length > 0;
  $("spent").textContent = say.money(advice.spent);
}

/** Unless `restFailed`, a round is recorded only once each of its tests is back. */
function record(restFailed = false) {
  if (queried) return;
  const test = testInHand();
  const { current } = now();
  const values = [...$("fields").querySelectorAll("input, select")].map((f) => f.value.trim());
  const entered = askable(test).map((column, position) => [column.name, values[position] || null]);
  if (test === INTAKE) return propose(cases.withIntake(current, entered));
  const given = new Map(entered);
  const awaited = (test.members ?? []).filter((member) => !member.reveals.some((c) => given.get(c)));
  if (awaited.length && !restFailed) {
    const names = awaited.map((member) => title(member.name)).join(", ");
    return showError(`No result yet for ${names}. Wait for the whole round, or press “The rest failed”.`);
  }
  if (values.length && !values.some(Boolean) && !restFailed) {
    return showError("Enter a result, or mark the test as failed or unavailable.");
  }
  return propose(cases.withResults(current, test.members ?? [test], entered));
}

function connect(choices) {
  const whenIdle = (action) => (event) => {
    event.preventDefault();
    if (!busy) action();
  };
  const mark = (change) => whenIdle(() => propose(change(now().current, testInHand(), model.tests)));
  $("entry").onsubmit = whenIdle(record);
  $("entry").oninput = () => setQuery(null);
  $("failed").onclick = (event) =>
    (testInHand().members ? whenIdle(() => record(true)) : mark(cases.withFailure))(event);
  $("unavailable").onclick = mark(cases.withUnavailable);
  $("back").onclick = whenIdle(show);
  $("keep").onclick = whenIdle(() => commit(queried));
  $("correct").onclick = whenIdle(() => {
    const unusual = queried.advice.queries.map((query) => query.column);
    const position = askable(testInHand()).findIndex((column) => unusual.includes(column.name));
    setQuery(null);
    $(`field-${position}`).focus();
    $(`field-${position}`).select();
  });
  $("any").onsubmit = whenIdle(() => show(choices[$("any-test").selectedIndex]));
  $("restart").onclick = whenIdle(() => {
    // Undo reaches back into the last case, in case of a slip, but no further.
    stack = stack.slice(stack.lastIndexOf(stack[0]));
    commit(stack[0]);
  });
  $("undo").onclick = whenIdle(() => {
    stack.pop();
    show();
  });
}

attempt(async () => {
  model = await ask("api/model");
  columns = new Map(model.columns.map((column) => [column.name, column]));
  tests = new Map(model.tests.map((test) => [test.name, test]));
  INTAKE.reveals = [...new Set(model.tests.flatMap((test) => (test.intake ? test.reveals : [])))];
  const choices = [...(INTAKE.reveals.length ? [INTAKE] : []), ...model.tests.filter((t) => !t.intake)];
  $("any-test").append(...choices.map((test) => new Option(title(test.name))));
  document.title = `${model.name} · workup`;
  $("name").textContent = model.name;
  $("note").textContent = model.note;
  $("note").hidden = !model.note;
  $("cap").textContent = model.max_cost === null ? "" : ` of ${say.money(model.max_cost)}`;
  const advice = await ask("api/advise", cases.asRequest(cases.NEW_CASE));
  connect(choices);
  $("main").hidden = false;
  commit({ current: cases.NEW_CASE, advice });
});
