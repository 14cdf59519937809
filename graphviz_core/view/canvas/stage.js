// The picture: one pane, or two side by side that share a camera.

import { Theme } from "./brush.js";
import { el, fill } from "./dom.js";
import { Minimap } from "./minimap.js";
import { Pane } from "./pane.js";

const FIT_MARGIN = 16;
const HEADING = 42;
const READABLE = 0.55; // a first view is never further out than this
const READABLE_IN_LARGE_TEXT = 0.25;
const CLOSE_UP = [0.62, 0.8]; // the range of scales for a picture that is too large for that
const CLOSEST_FIT = 1.2;

export class Stage {
  scene = { panes: [], width: 0, height: 0 };
  look = { picked: null, node: null, hovered: null, lit: new Set(), measure: "ops", fadesUntouched: false };
  zoomedInStep = false;
  #leader = null;
  #refit = null; // how to frame the picture again after a resize, until the user moves the camera

  constructor({ onPick, onToggle, onPaint }) {
    Object.assign(this, { onPick, onToggle, onPaint });
    this.element = el(".stage");
    this.theme = new Theme(this.element, () => this.repaint());
    this.panes = [new Pane(this), new Pane(this)];
    this.headings = this.panes.map(() => el(".pane-heading"));
    this.sides = this.panes.map((pane, side) => el(".side", {}, this.headings[side], pane.element));
    for (const element of [...this.headings, this.sides[1]]) element.hidden = true; // until a scene needs them
    this.minimap = new Minimap(this.theme, (position) => this.#moveTo({ position }));
    const onclick = () => this.#showPanel(!this.element.matches(".with-panel"));
    this.panelSwitch = el("button.chip.on.panel-switch", { onclick, ariaPressed: "false" }, "Details");
    this.element.append(...this.sides, this.minimap.element);
    for (const { network } of this.panes) {
      network.on("dragging", () => (this.#refit = null));
      network.on("zoom", () => {
        this.#refit = null;
        this.zoomedInStep = Boolean(this.scene.area);
      });
    }
    new ResizeObserver(() => this.#resize()).observe(this.element);
  }

  get #shown() {
    return this.panes.slice(0, this.scene.panes.length);
  }

  show(scene) {
    this.scene = scene;
    this.look.hovered = null;
    this.panes.forEach((pane, side) => {
      const content = scene.panes[side];
      this.sides[side].hidden = !content;
      this.headings[side].hidden = !content?.title;
      pane.show(content ?? { cards: [], frames: [], edges: [] });
      if (!content?.title) return;
      const tallies = content.tallies.map(([status, text]) => el(`span.pill.${status}`, {}, text));
      fill(this.headings[side], el("b", {}, content.title), el("span.muted.grow", {}, content.note), tallies);
    });
    this.element.classList.toggle("step", Boolean(scene.area));
    if (scene.area) this.headings[1].append(this.panelSwitch);
    this.#resize();
  }

  /** In a narrow viewer a step has the room of the panel too, until the panel is asked for. */
  #showPanel(isShown) {
    this.element.classList.toggle("with-panel", isShown);
    this.panelSwitch.ariaPressed = String(isShown);
  }

  /** On a narrow stage, a wide step is easier to read with Before above After. */
  #chooseStacking() {
    const { clientWidth, clientHeight, classList } = this.element;
    const scaleIn = (w, h) =>
      Math.min((w - 2 * FIT_MARGIN) / this.scene.width, (h - HEADING - 2 * FIT_MARGIN) / this.scene.height);
    const [beside, above] = [scaleIn(clientWidth / 2, clientHeight), scaleIn(clientWidth, clientHeight / 2)];
    const stacks = Boolean(this.scene.area) && beside < 0.8 && above > 1.1 * beside;
    classList.toggle("stacked", stacks);
  }

  /** The card of a node or group, or the card that has the node as a row. */
  cardFor(test) {
    return this.#shown.flatMap((pane) => [...pane.cards.values()]).find(test);
  }

  restyle(changes) {
    if (changes.node && changes.node !== this.look.node && this.scene.area) this.#showPanel(true);
    Object.assign(this.look, changes);
    this.repaint();
  }

  repaint() {
    for (const pane of this.#shown) pane.repaint();
  }

  /** Frame the whole picture. If `readable`, stay close enough to read, and show `area` or the top. */
  fit({ readable = false, area = null } = {}) {
    const { clientWidth, clientHeight } = this.panes[0].element;
    const { width, height } = this.scene;
    const [roomX, roomY] = [clientWidth - 2 * FIT_MARGIN, clientHeight - 2 * FIT_MARGIN];
    const scaleFor = (w, h) => Math.max(Math.min(roomX / w, roomY / h, CLOSEST_FIT), 0.01);
    let scale = scaleFor(width, height);
    const position = { x: width / 2, y: height / 2 };
    if (readable && scale < (this.scene.large_text ? READABLE_IN_LARGE_TEXT : READABLE)) {
      const first = this.panes[0].content.cards.reduce((a, b) => (b.y < a.y ? b : a));
      const target = area ?? { ...first, h: 0 };
      scale = Math.min(Math.max(scaleFor(width, area?.h ?? 1), CLOSE_UP[0]), CLOSE_UP[1]);
      position.x = clampCentre(target.x + target.w / 2, roomX / scale, width);
      position.y = clampCentre(target.y + target.h / 2, roomY / scale, height);
    }
    this.#moveTo({ position, scale });
    this.zoomedInStep = false;
    this.#refit = () => this.fit({ readable, area });
  }

  /** Each step has a picture of its own. A zoom that the user chose is kept, and only re-centred. */
  frameStep(area) {
    if (!this.zoomedInStep) return this.fit({ readable: true, area });
    this.#moveTo({ position: { x: area.x + area.w / 2, y: area.y + area.h / 2 } });
  }

  zoomBy(factor) {
    this.zoomedInStep = Boolean(this.scene.area);
    this.#moveTo({ scale: Math.min(Math.max(this.panes[0].camera.scale * factor, 0.02), 4) });
  }

  /** Move the camera as little as it takes to see a card, or the start of a frame too large to see. */
  bringIntoSight(card) {
    const [left, top, right, bottom] = this.panes[0].sight;
    const shift = (start, size, low, high) =>
      Math.min(Math.max(start + size + FIT_MARGIN - high, 0), start - FIT_MARGIN - low);
    const [dx, dy] = [shift(card.x, card.w, left, right), shift(card.y, card.h, top, bottom)];
    if (dx || dy) this.panBy(dx, dy);
  }

  /** After a group opens or closes: frame everything if it fits at about this scale, else the group. */
  settleOn(card) {
    const [left, top, right, bottom] = this.panes[0].sight;
    const shrink = Math.min((right - left) / this.scene.width, (bottom - top) / this.scene.height);
    const fits = shrink > 1.05 || shrink * this.panes[0].camera.scale > 0.8;
    if (!fits) this.bringIntoSight(card);
    else if (shrink > 1.05) this.bringIntoSight({ x: 0, y: 0, w: this.scene.width, h: this.scene.height });
    else this.fit();
  }

  centreOn({ x, y, w, h }) {
    const scale = Math.max(this.panes[0].camera.scale, 0.8);
    const [roomX, roomY] = ["clientWidth", "clientHeight"].map((size) => this.panes[0].element[size] / scale);
    const position = {
      x: clampCentre(x + w / 2, roomX - 2 * FIT_MARGIN, this.scene.width),
      y: clampCentre(y + h / 2, roomY - 2 * FIT_MARGIN, this.scene.height),
    };
    this.#moveTo({ position, scale });
  }

  panBy(dx, dy) {
    const { x, y } = this.panes[0].camera.position;
    this.#moveTo({ position: { x: x + dx, y: y + dy } });
  }

  #moveTo(camera) {
    this.#refit = null;
    for (const pane of this.#shown) pane.camera = camera;
  }

  /** A pane's camera is wrong until the pane knows its size, which the panel and the stacking change. */
  #resize() {
    if (!this.element.clientWidth) return;
    this.#chooseStacking();
    const [{ camera }, refit] = [this.panes[0], this.#refit];
    if (!this.#shown.filter((pane) => pane.resize()).length) return;
    if (refit) refit();
    else this.#moveTo(camera);
    this.repaint();
  }

  // What follows is called by the panes.

  painted(pane) {
    if (pane === this.#leader) {
      for (const other of this.#shown) if (other !== pane) other.camera = pane.camera;
    }
    if (pane !== this.panes[0]) return;
    this.minimap.paint(this.scene, pane, this.look.picked);
    this.onPaint(pane.camera.scale);
  }

  hover(pane, hit) {
    this.#leader = pane ?? this.#leader;
    this.element.style.cursor = hit ? "pointer" : "";
    this.element.title = hit ? (hit.row?.node ?? hit.card.node ?? hit.card.label) : "";
    const hovered = hit?.card.id ?? null;
    if (hovered !== this.look.hovered) this.restyle({ hovered });
  }

  /** The second click of a double click opens or closes, unless the first one did. */
  click(pane, hit, count) {
    if (count === 1) this.openedByHandle = hit?.onHandle;
    if (count === 1 ? hit?.onHandle : hit?.card.opens && !this.openedByHandle) this.onToggle(hit.card);
    else if (count === 1) this.onPick(hit, this.panes.indexOf(pane));
  }
}

/** A centre for the camera that is near `wanted` but shows no more empty space than it must. */
function clampCentre(wanted, room, size) {
  return room >= size ? size / 2 : Math.min(Math.max(wanted, room / 2), size - room / 2);
}
