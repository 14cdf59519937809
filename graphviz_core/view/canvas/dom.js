// Making elements. Every string becomes a text node, so a name from a file is never markup.

const ICONS = {
  first: "M4 3v10M12 3 7 8l5 5",
  previous: "M10 3 5 8l5 5",
  next: "m6 3 5 5-5 5",
  last: "M12 3v10M4 3l5 5-5 5",
  play: "M5 3v10l8-5z",
  pause: "M5 3v10M11 3v10",
  plus: "M3 8h10M8 3v10",
  minus: "M3 8h10",
  close: "m4 4 8 8M12 4l-8 8",
  check: "m4 8.5 2.7 2.7L12 5.5",
  search: "M11 11l3 3M12 7A5 5 0 1 1 2 7a5 5 0 0 1 10 0",
};

/** `el("button.primary", {onclick}, "Text")`. Children that are not there are left out. */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.className = classes.join(" ");
  return fill(Object.assign(element, properties), ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

export function icon(name) {
  return svg("svg", { class: `icon icon-${name}`, viewBox: "0 0 16 16" }, svg("path", { d: ICONS[name] }));
}

export function iconButton(name, label, onclick) {
  return el("button.square", { title: label, ariaLabel: label, onclick }, icon(name));
}

/** A row of buttons of which one is chosen. `options` are [value, label] pairs. */
export function choice(options, chosen, onChoose) {
  const buttons = options.map(([value, label]) =>
    el("button", { ariaPressed: String(value === chosen), onclick: () => onChoose(value) }, label),
  );
  return el(".choice", {}, buttons);
}

export function swatch(colour) {
  const element = el("i.swatch");
  element.style.background = `var(--${colour})`;
  return element;
}
