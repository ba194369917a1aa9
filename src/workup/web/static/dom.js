// Users' text only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function link(text, label, onclick) {
  return element("button", { type: "button", className: "link", ariaLabel: label, onclick }, text);
}

/** Filled from `start` to `end`, as shares of its track. */
export function bar(end, start = 0) {
  const filled = element("div", { className: "bar" });
  filled.style.marginLeft = `${100 * start}%`;
  filled.style.width = `${100 * Math.min(Math.max(end - start, 0), 1)}%`;
  return element("div", { className: "track" }, filled);
}

/** A step redraws the page, so the second tap of a double one would land on the next step. */
export function ignoreSecondTaps(area, milliseconds = 700, pixels = 40) {
  let last = null;
  const isSecond = (event) =>
    last &&
    event.timeStamp - last.timeStamp < milliseconds &&
    Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < pixels;
  const screen = (event) => {
    if (!event.detail) return; // a key
    if (isSecond(event)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.type === "click") {
      const { timeStamp, clientX, clientY, target } = event;
      last = area.contains(target.closest("button")) && { timeStamp, clientX, clientY };
    }
  };
  for (const type of ["mousedown", "click"]) document.addEventListener(type, screen, true);
  for (const type of ["input", "keydown"]) document.addEventListener(type, () => (last = null), true);
}
