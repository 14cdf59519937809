// The blocks that a panel is made of. Python writes their content; `act` carries out a block's action.

import { choice, el, icon, swatch } from "./dom.js";

const FEW_LETTERS = 8; // beside so short a name, a value may take most of the row

/** A button if there is an action that can be carried out here, and else plain content. */
function actor(classes, action, act, ...children) {
  const isLive = action && act.can(action);
  return el(`${isLive ? "button" : "div"}${classes}`, isLive ? { onclick: () => act(action) } : {}, children);
}

function sized(element, property, share) {
  element.style[property] = `${100 * share}%`;
  return element;
}

/** A long name loses its start, where the scopes are, and shows its last part in bold. */
function scopedName(name) {
  const cut = name.lastIndexOf("/", name.length - 2) + 1;
  const parts = [el("span.muted", {}, name.slice(0, cut)), name.slice(cut)];
  return el("span.scoped", { title: name }, el("bdi", {}, parts));
}

/** The layers around it are paler, and are the first to be cut. */
function rankedName(name, short) {
  const cut = short.lastIndexOf("/");
  const parts = cut < 0 ? [short] : [short.slice(0, cut), short.slice(cut)];
  return el(
    "span.ranked-name",
    { title: name },
    parts.map((part) => el("span", {}, part)),
  );
}

/** A long name breaks between its scopes, and not in the middle of a word. */
function breakable(text) {
  return text.split(/(?<=[(/]|\.(?!\d))/).map((part) => [part, el("wbr")]);
}

const BLOCKS = {
  title: ({ text, badge, colour, note, action }, act) => [
    el(
      ".kicker",
      {},
      badge && el(colour ? "span.badge.op" : "span.badge", {}, colour && swatch(colour), badge),
      note && actor(".note", action, act, scopedName(note)),
    ),
    el("h2", {}, text),
  ],

  heading: ({ text, aside }) => el("h3", {}, el("span", {}, text), aside && el("span.muted", {}, aside)),

  // A hint is about the app's menus, which a lesson or an exported page does not have.
  text: ({ text, tone, hint }, act) => el(`p.${tone}`, {}, text, act.can({ apply: [] }) && hint),

  stats: ({ items }) =>
    el(
      ".stats",
      {},
      items.map(([value, label]) => el("", {}, el("b", {}, value), el("span.muted", {}, label))),
    ),

  split: ({ items }) => [
    el(
      ".split",
      {},
      items.map(([, share]) => sized(el("i"), "width", share)),
    ),
    el(
      ".split-labels.muted",
      {},
      items.map(([label]) => el("span", {}, label)),
    ),
  ],

  rows: ({ items }, act) =>
    items.map(({ label, name, value, action }) =>
      actor(
        `${label ?? ""}${name}`.length <= FEW_LETTERS ? ".row.roomy" : ".row",
        action,
        act,
        label && el("span.label", { title: label }, label),
        name && scopedName(name),
        value && el(name ? "code.muted.short" : "code", { title: value }, value),
      ),
    ),

  checks: ({ items }, act) =>
    items.map(({ holds, text, detail, action }) => {
      const [state, mark] =
        holds === null ? ["unknown", "?"] : holds ? ["holds", icon("check")] : ["fails", icon("close")];
      const words = el(
        "",
        {},
        el("", {}, breakable(text)),
        detail && actor(".detail", action, act, breakable(detail)),
      );
      return el(".check", {}, el(`span.verdict.${state}`, { title: state }, mark), words);
    }),

  code: ({ items }) =>
    el(
      "pre",
      {},
      items.map(([tone, text]) => el(`.${tone}`, {}, breakable(text))),
    ),

  histogram: ({ counts, low, high }) => {
    const most = Math.max(...counts);
    const bars = counts.map((count) =>
      sized(el(count ? "i.some" : "i", { title: count }), "height", count / most),
    );
    return [
      el(".histogram", {}, bars),
      el(".split-labels.muted", {}, el("code", {}, low), el("code", {}, high)),
    ];
  },

  ranking: ({ items }, act) =>
    items.map(({ name, short, detail, value, share, percent, action }, index) =>
      actor(
        ".ranked",
        action,
        act,
        el("span.muted", {}, String(index + 1)),
        rankedName(name, short),
        el("b", {}, value),
        el("code.muted", {}, detail),
        el(".meter", {}, sized(el(`i.heat-${Math.max(1, Math.ceil(share * 4))}`), "width", share)),
        el("span.muted", {}, percent),
      ),
    ),

  buttons: ({ items }, act) => {
    const usable = items.filter(({ action }) => act.can(action));
    return el(
      ".buttons",
      {},
      usable.map(({ label, action }) => actor(".button", action, act, label)),
    );
  },

  choice: ({ items, chosen }, act) =>
    items.every(({ action }) => act.can(action)) &&
    choice(
      items.map(({ label }, index) => [index, label]),
      chosen,
      (index) => act(items[index].action),
    ),

  switches: ({ items }, act) =>
    items.map(({ label, value, on, action, toggle }) => {
      const box = { type: "checkbox", checked: on, ariaLabel: label, onchange: () => act(toggle) };
      const row = actor(".row", action, act, el("code.grow", {}, label), el("span.muted", {}, value));
      return el(".switch", {}, act.can(toggle) && el("input", box), row);
    }),
};

export function renderSections(sections, act) {
  return sections.map((blocks) =>
    el(
      "section",
      {},
      blocks.map((block) => BLOCKS[block.type](block, act)),
    ),
  );
}
