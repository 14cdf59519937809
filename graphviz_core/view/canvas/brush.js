// Drawing on a canvas in the colours and fonts of the page.

import { el } from "./dom.js";

export const SANS = '"Source Sans", "Segoe UI", Helvetica, Arial, sans-serif';
export const MONO = '"Source Code Pro", ui-monospace, monospace';

/** Turns the name of a CSS variable into a colour, and says when the theme changes. */
export class Theme {
  #colours = new Map();
  #probe = el("i");

  constructor(parent, onChange) {
    const sentinel = el("i.theme-sentinel", {}, this.#probe);
    sentinel.ontransitionend = () => {
      this.#colours.clear();
      onChange();
    };
    parent.append(sentinel);
  }

  colour(name) {
    if (!this.#colours.get(name)) {
      this.#probe.style.color = `var(--${name})`;
      this.#colours.set(name, getComputedStyle(this.#probe).color);
    }
    return this.#colours.get(name);
  }
}

/** A font is [weight, size, family]. One that is below the size `smallest` is enlarged to it. */
export class Brush {
  constructor(context, theme, smallest = 0) {
    this.context = context;
    this.theme = theme;
    this.smallest = smallest;
  }

  box({ x, y, w, h }, radius, style) {
    const path = new Path2D();
    path.roundRect(x, y, w, h, radius);
    this.path(path, style);
  }

  path(path, { fill, stroke, width = 1, dash = [], alpha = 1 }) {
    const { context } = this;
    const outerAlpha = context.globalAlpha;
    context.globalAlpha *= alpha;
    if (fill) {
      context.fillStyle = this.theme.colour(fill);
      context.fill(path);
    }
    if (stroke) {
      context.strokeStyle = this.theme.colour(stroke);
      context.lineWidth = width;
      context.setLineDash(dash);
      context.stroke(path);
    }
    context.globalAlpha = outerAlpha;
  }

  measure(text, [weight, size, family]) {
    this.context.font = `${weight} ${Math.max(size, this.smallest)}px ${family}`;
    return this.context.measureText(text).width;
  }

  /** Write text, cut to `room`: a path at its start, else in the middle. Returns the width taken. */
  text(text, x, y, { font, colour, align = "left", room = Infinity, backing }) {
    if (!text) return 0;
    const { context } = this;
    let shown = text;
    let width = this.measure(text, font);
    for (let kept = Math.floor((text.length * room) / width); width > room && kept > 0; kept--) {
      const head = text.includes("/") ? 0 : Math.floor(kept * 0.4);
      shown = `${text.slice(0, head)}…${text.slice(head - kept)}`;
      width = this.measure(shown, font);
    }
    const left = align === "left" ? x : x - width;
    if (backing) this.box({ x: left - 3, y: y - 9, w: width + 6, h: 18 }, 0, { fill: backing });
    context.textAlign = align;
    context.textBaseline = "middle";
    context.fillStyle = this.theme.colour(colour);
    context.fillText(shown, x, y);
    return width;
  }
}
