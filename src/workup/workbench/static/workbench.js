// Sends what is typed to the server, and keeps it and the cursor in place when a part is redrawn.

const PAUSE = 600; // milliseconds without typing, after which a cell is checked

const typed = new Map(); // by cell, until the server has it: the text, and the batch that it goes in
const scrolled = new Map();
let batch = 0;
let timer, focused, wanted;

function send() {
  clearTimeout(timer);
  const cells = [...typed]
    .filter(([, edit]) => edit.batch === batch)
    .map(([cell, edit]) => [...JSON.parse(cell), edit.text]);
  if (cells.length) Shiny.setInputValue("edit", { cells, number: batch++ }, { priority: "event" });
}

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.cell) return;
  typed.set(target.dataset.cell, { text: target.value, batch });
  clearTimeout(timer);
  timer = setTimeout(send, target.type === "text" ? PAUSE : 0);
});
for (const type of ["change", "focusout", "click"]) document.addEventListener(type, send, true);
addEventListener("beforeunload", send);

const control = (cell) => document.querySelector(`[data-cell="${CSS.escape(cell)}"]`);
document.addEventListener("focusin", ({ target }) => (focused = target));
document.addEventListener("scroll", ({ target }) => {
  if (target.className === "sheet") scrolled.set(target.id, [target, target.scrollLeft, target.scrollTop]);
}, true);

function afterRedraw() {
  for (const [cell, { text }] of typed) {
    const drawn = control(cell);
    if (drawn && drawn.value !== text) drawn.value = text;
  }
  for (const [id, [sheet, ...place]] of scrolled) {
    if (!sheet.isConnected) document.getElementById(id)?.scrollTo(...place);
  }
  const old = focused;
  if (old?.dataset.cell && !old.isConnected && document.activeElement === document.body) {
    const successor = control(old.dataset.cell);
    successor?.focus({ preventScroll: true });
    if (successor?.type === "text") successor.setSelectionRange(old.selectionStart, old.selectionEnd);
  }
  if (wanted && control(wanted)) {
    scrolled.clear();
    control(wanted).focus();
    wanted = undefined;
  }
}
new MutationObserver(afterRedraw).observe(document.querySelector("main"), { childList: true, subtree: true });

// As in a spreadsheet, Enter goes down.
document.addEventListener("keydown", ({ key, target }) => {
  const cell = key === "Enter" && target.matches(".sheet input") && target.closest("td");
  if (cell) cell.parentNode.nextElementSibling?.cells[cell.cellIndex].querySelector("input").focus();
});

function declines(question) {
  const work = document.querySelectorAll(".in-use b, input[data-cell]");
  return question && [...work].some((each) => each.value || each.textContent) && !confirm(question);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (declines(button?.dataset.confirm)) event.stopPropagation();
  if (button?.matches(".cancel")) button.previousElementSibling.focus(); // it is about to be hidden
}, true);

// Refused here, a file is not sent at all.
document.addEventListener("change", (event) => {
  const limit = Number(document.querySelector("main").dataset.limit);
  const { target } = event;
  if (target.type !== "file") return;
  const box = target.closest(".upload");
  const tooLarge = target.files[0]?.size > limit;
  box.querySelector(".too-large").hidden = !tooLarge;
  if (tooLarge || declines(box.dataset.confirmFile)) {
    event.stopPropagation();
    target.value = ""; // so that the same file can be chosen again
  }
}, true);

const tabs = [...document.querySelectorAll(".nav-link")];
document.addEventListener("shown.bs.tab", ({ target }) => (sessionStorage.tab = target.dataset.value));
tabs.find((tab) => tab.dataset.value === sessionStorage.tab)?.click();

Shiny.addCustomMessageHandler("received", ({ about }) => {
  for (const [cell, edit] of typed) if (edit.batch <= about) typed.delete(cell);
});
Shiny.addCustomMessageHandler("focus", ({ about }) => {
  wanted = about;
  afterRedraw();
});
Shiny.addCustomMessageHandler("download", ({ about }) => {
  Object.assign(document.createElement("a"), { href: about, download: "" }).click();
});
Shiny.addCustomMessageHandler("texts", (texts) => {
  for (const [id, text] of Object.entries(texts)) document.getElementById(id)?.replaceChildren(text);
});
$(document).on("shiny:disconnected", () => {
  document.getElementById("disconnected").hidden = false;
  document.querySelector("main").inert = true;
});
