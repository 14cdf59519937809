// The whole picture in small, shown while some of it is out of sight. Dragging on it moves the camera.

import { Brush } from "./brush.js";
import { el } from "./dom.js";

const MAP_SIZE = 150;
const NARROWEST_PANE = 520; // in a narrower one, the map would hide more than it shows
const MAP_MARGIN = 6;

export class Minimap {
  #scale = 1;

  constructor(theme, onMove) {
    this.theme = theme;
    this.element = el("canvas.minimap", { hidden: true, ariaLabel: "Minimap" });
    const move = ({ buttons, offsetX, offsetY }) => {
      if (buttons)
        onMove({ x: (offsetX - MAP_MARGIN) / this.#scale, y: (offsetY - MAP_MARGIN) / this.#scale });
    };
    this.element.onpointermove = move;
    this.element.onpointerdown = (event) => {
      this.element.setPointerCapture(event.pointerId);
      move(event);
    };
  }

  paint({ width, height }, pane, picked) {
    const { element } = this;
    const [left, top, right, bottom] = pane.sight;
    const isCramped = pane.element.clientWidth < NARROWEST_PANE;
    element.hidden =
      !width || isCramped || (left < 24 && top < 24 && right > width - 24 && bottom > height - 24);
    if (element.hidden) return;
    this.#scale = MAP_SIZE / Math.max(width, height);
    const [mapWidth, mapHeight] = [width, height].map((size) => size * this.#scale + 2 * MAP_MARGIN);
    Object.assign(element, { width: mapWidth * devicePixelRatio, height: mapHeight * devicePixelRatio });
    element.style.width = `${mapWidth}px`;
    const context = element.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(MAP_MARGIN, MAP_MARGIN);
    context.scale(this.#scale, this.#scale);
    const brush = new Brush(context, this.theme);
    for (const frame of pane.content.frames) brush.box(frame, 0, { fill: "border", alpha: 0.35 });
    for (const card of pane.content.cards) {
      const fill = card.id === picked ? "accent" : (card.status ?? card.colour ?? "wire");
      brush.box(card, 10, { fill, alpha: card.ghost ? 0.2 : 0.75 });
    }
    const sight = { x: left, y: top, w: right - left, h: bottom - top };
    brush.box(sight, 0, { fill: "accent", alpha: 0.08 });
    brush.box(sight, 0, { stroke: "accent", width: 1 / this.#scale });
  }
}
