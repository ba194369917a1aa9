// Sends what is typed to the server, and shows the texts that change beside the controls.

const PAUSE = 600; // milliseconds without typing, after which a cell is checked

const unsent = new Map();
let timer;

function send() {
  clearTimeout(timer);
  const cells = [...unsent].map(([cell, text]) => [...JSON.parse(cell), text]);
  unsent.clear();
  if (cells.length) Shiny.setInputValue("edit", cells, { priority: "event" });
}

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.cell) return;
  unsent.set(target.dataset.cell, target.value);
  clearTimeout(timer);
  timer = setTimeout(send, target.type === "text" ? PAUSE : 0);
});
for (const type of ["change", "focusout", "click"]) document.addEventListener(type, send, true);
addEventListener("beforeunload", send);

// As in a spreadsheet, Enter goes down.
document.addEventListener("keydown", ({ key, target }) => {
  const cell = key === "Enter" && target.matches(".sheet input") && target.closest("td");
  if (cell) cell.parentNode.nextElementSibling?.cells[cell.cellIndex].querySelector("input").focus();
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const hasWork = [...document.querySelectorAll("input[data-cell], #labels-target option")].some((c) => c.value);
  if (target.dataset.confirm && hasWork && !confirm(target.dataset.confirm)) event.stopPropagation();
  if (target.matches(".cancel")) target.previousElementSibling.focus(); // it is about to be hidden
}, true);

// Refused here, a file past the limit is not sent at all.
document.addEventListener("change", (event) => {
  const limit = Number(document.querySelector("main").dataset.limit);
  const { target } = event;
  if (target.type !== "file") return;
  const tooLarge = target.files[0]?.size > limit;
  target.closest(".upload").querySelector(".too-large").hidden = !tooLarge;
  if (tooLarge) event.stopPropagation();
}, true);

Shiny.addCustomMessageHandler("texts", (texts) => {
  for (const [id, text] of Object.entries(texts)) document.getElementById(id)?.replaceChildren(text);
});
$(document).on("shiny:disconnected", () => {
  document.getElementById("disconnected").hidden = false;
  document.querySelector("main").inert = true;
});
