// One pane of the picture. vis-network gives it a canvas and a camera, and we paint all that is in sight.

import { Brush } from "./brush.js";
import { el } from "./dom.js";
import {
  CARD_HEAD,
  FRAME_HEAD,
  ROW_HEIGHT,
  paintCard,
  paintFrameHeading,
  paintUnderlay,
} from "./paint-cards.js";
import { paintEdges } from "./paint-edges.js";

const DOT_SPACING = 22;
const SMALLEST_TEXT = 12; // pixels on the screen, in a picture that has large text

export class Pane {
  content = { cards: [], frames: [], edges: [] };
  cards = new Map();
  #size = [];

  /** `stage` has the theme and the look, and is told of clicks and moves. */
  constructor(stage) {
    this.stage = stage;
    this.element = el(".pane");
    this.network = new vis.Network(
      this.element,
      {},
      {
        autoResize: false,
        physics: false,
        interaction: { selectable: false, zoomSpeed: 0.7 },
      },
    );
    this.network.on("beforeDrawing", (context) => this.#paint(context));
    this.network.on("afterDrawing", () => stage.painted(this));
    this.element.onpointerdown = (event) => (this.pressedAt = event);
    this.element.onpointermove = (event) => stage.hover(this, this.#hit(event));
    this.element.onpointerleave = () => stage.hover(null, null);
    this.element.onclick = (event) => {
      const moved = Math.hypot(event.x - this.pressedAt.x, event.y - this.pressedAt.y);
      if (moved < 5) stage.click(this, this.#hit(event), event.detail);
    };
  }

  show(content) {
    this.content = content;
    this.cards = new Map([...content.frames, ...content.cards].map((card) => [card.id, card]));
    this.repaint();
  }

  get camera() {
    return { position: this.network.getViewPosition(), scale: this.network.getScale() };
  }

  set camera(camera) {
    this.network.moveTo(camera);
  }

  /** The part of the picture that is in sight, as [left, top, right, bottom]. */
  get sight() {
    const start = this.network.DOMtoCanvas({ x: 0, y: 0 });
    const end = this.network.DOMtoCanvas({ x: this.element.clientWidth, y: this.element.clientHeight });
    return [start.x, start.y, end.x, end.y];
  }

  /** In the next frame, and once however often it is asked for. The public `redraw` paints at once. */
  repaint() {
    this.network.emit("_requestRedraw");
  }

  /** True if the size has changed. */
  resize() {
    const size = [this.element.clientWidth, this.element.clientHeight].map((pixels) => `${pixels}px`);
    if (String(size) === String(this.#size)) return false;
    this.#size = size;
    this.network.setSize(...size);
    return true;
  }

  #paint(context) {
    const [left, top, right, bottom] = this.sight;
    const sees = ([x1, y1, x2, y2]) => x2 > left - 200 && x1 < right + 200 && y2 > top && y1 < bottom;
    const { scale } = this.camera;
    const look = { ...this.stage.look, scale, sees };
    const spacing = DOT_SPACING * scale * 2 ** Math.max(0, Math.round(-Math.log2(scale)));
    this.element.style.backgroundSize = `${spacing}px ${spacing}px`;
    this.element.style.backgroundPosition = `${-left * scale}px ${-top * scale}px`;
    const smallest = this.stage.scene.large_text ? SMALLEST_TEXT / scale : 0;
    const brush = new Brush(context, this.stage.theme, smallest);
    paintUnderlay(brush, this.content, look);
    paintEdges(brush, this.content.edges, this.cards, look);
    for (const frame of this.content.frames) paintFrameHeading(brush, frame, look);
    for (const card of this.content.cards) {
      if (sees([card.x, card.y - 10, card.x + card.w, card.y + card.h + 10])) paintCard(brush, card, look);
    }
  }

  /** What is under the pointer: a card or a frame's heading, one of its rows, its handle for opening. */
  #hit(event) {
    const corner = this.element.getBoundingClientRect();
    const { x, y } = this.network.DOMtoCanvas({ x: event.x - corner.x, y: event.y - corner.y });
    const within = (box, height) => x >= box.x && x <= box.x + box.w && y >= box.y && y <= box.y + height;
    const frame = this.content.frames.find((box) => within(box, FRAME_HEAD));
    const card = frame ?? this.content.cards.find((box) => within(box, box.h));
    if (!card) return null;
    const isOnHandle = card.op && !frame ? x > card.x + card.w - 56 : x < card.x + 28;
    return {
      card,
      row: frame ? null : card.rows?.[Math.floor((y - card.y - CARD_HEAD) / ROW_HEIGHT)],
      onHandle: card.opens && isOnHandle && y < card.y + FRAME_HEAD,
    };
  }
}
