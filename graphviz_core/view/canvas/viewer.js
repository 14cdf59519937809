// The viewer: a picture, its panel and its bars, all of which are drawn from one place.

import { keyOf } from "./answers.js";
import { MONO, SANS } from "./brush.js";
import { choice, el, fill, iconButton } from "./dom.js";
import { GraphView } from "./graph-view.js";
import { listenForKeys } from "./keys.js";
import {
  expanded,
  FIRST_VIEW,
  NO_FILTER,
  NO_SELECTION,
  pictureAt,
  showsStep,
  SIDES,
  withoutUnseenFilter,
} from "./place.js";
import { Search } from "./search.js";
import { SidePanel } from "./side-panel.js";
import { Stage } from "./stage.js";
import { Stepper } from "./stepper.js";
import { STYLES } from "./styles.js";

const PAGES = [
  ["graph", "Graph"],
  ["rewrites", "Rewrites"],
];

export class Viewer {
  place = null; // where it is or, while an answer is awaited, where it is going
  #drawn = null; // the place on screen, and the answers that it was drawn from
  #request = 0;

  /** The host hears of `onPlace(place, isJump)`. If it `applies` options, it also has `onApply(argv)`. */
  constructor(host) {
    this.host = host;
    this.act = Object.assign((action) => this.#act(action), { can: (action) => this.#can(action) });
    this.zoomLevel = el("span.zoom-level");
    this.stage = new Stage({
      onPick: (hit, side) => this.#pickCard(hit, side),
      onToggle: (card) => this.view?.toggle(card),
      onPaint: (scale) => {
        fill(this.zoomLevel, `${Math.round(scale * 100)}%`);
        this.#markHost();
      },
    });
    this.search = new Search(this);
    this.panel = new SidePanel(this);
    [this.toolbar, this.legend, this.notes, this.footer] = [".toolbar", ".legend", ".notes", "footer"].map(
      (selector) => el(selector),
    );
    const zoom = el(
      ".zoom",
      {},
      iconButton("minus", "Zoom out", () => this.stage.zoomBy(0.8)),
      this.zoomLevel,
      iconButton("plus", "Zoom in", () => this.stage.zoomBy(1.25)),
      el("button.fit", { onclick: () => this.stage.fit() }, "Fit", el("kbd", {}, "F")),
    );
    this.legendBar = el(".legend-bar", {}, this.legend, zoom);
    this.stage.element.append(this.notes);
    const main = el("main", {}, this.toolbar, this.stage.element, this.footer);
    const aside = el("aside", {}, this.search.element, this.panel.tabs, this.panel.body);
    this.root = el(".viewer", {}, main, aside);
    listenForKeys(this.root, this);
    Promise.all([SANS, MONO].map((font) => document.fonts.load(`12px ${font}`))).then(() =>
      this.stage.repaint(),
    );
  }

  /** Returns whether it was somewhere else. */
  mountIn(shadowRoot) {
    if (this.root.parentNode === shadowRoot) return false;
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    shadowRoot.adoptedStyleSheets = [sheet];
    shadowRoot.append(this.root);
    this.stage.repaint();
    return true;
  }

  /** Start on a model. If it `resumes` one that was open with other options, the camera is kept. */
  open(answers, { steps, device, tabs, live, panel, applies }, resumes) {
    this.stepper?.stop();
    Object.assign(this, { answers, device, hasTabs: tabs && steps, isLive: live, applies });
    this.root.classList.toggle("no-panel", !panel);
    this.stepper = steps ? new Stepper(this) : null;
    if (!resumes) {
      this.#drawn = null;
      this.search.input.value = "";
    }
    this.#markHost();
  }

  /** The controls of a whole graph, or null while a step is shown. */
  get view() {
    return this.#drawn && !showsStep(this.#drawn.place) ? new GraphView(this) : null;
  }

  /**
   * Go to the place that has these changes. Resolves to false if it cannot be had, or is no longer wanted.
   * A jump is a step in the browser's history. A selection among the changes is brought into sight, unless
   * the caller sees to the camera itself (`keepsCamera`).
   */
  async go(changes, { isJump = false, keepsCamera = false } = {}) {
    const request = ++this.#request;
    const isWanted = () => request === this.#request;
    const reveals = !keepsCamera && Boolean(changes.node ?? changes.group);
    const notes = [];
    this.place = { ...this.place, ...changes };
    const { place, scene } = await this.#fetch(this.place, reveals, notes);
    if (!isWanted()) return false;
    if (scene.refusal) return this.#refuse(scene.refusal);
    this.place = withoutUnseenFilter(place);
    this.#draw(scene, notes, { reveals, keepsCamera });
    this.host.onPlace(this.place, isJump);
    // Only now, since folding would take the server's time from the picture.
    const loading = this.stepper?.load(this.place.chains);
    if (!this.stepper?.run) loading?.then(() => this.#runLoaded());
    return true;
  }

  pick(selection) {
    return this.go({ ...NO_SELECTION, ...selection }, { keepsCamera: true });
  }

  setProgress(text) {
    fill(this.notes, el("p.working", {}, text));
  }

  cardOf(name) {
    return this.stage.cardFor(holding({ node: name }));
  }

  renderChrome() {
    if (!this.#drawn) return;
    const { view, stepper } = this;
    const { page } = this.#drawn.place;
    const tabs = this.hasTabs && choice(PAGES, page, (chosen) => this.go({ ...NO_SELECTION, page: chosen }));
    const hasTools = page === "graph";
    fill(this.toolbar, tabs, hasTools && view.toolbar());
    this.toolbar.hidden = !tabs && !hasTools;
    const isStepping = page === "rewrites" && stepper?.run?.total;
    const bar = isStepping ? stepper.bar.element : this.legendBar;
    if (bar.parentNode !== this.footer) fill(this.footer, bar);
    if (isStepping) stepper.bar.show(view ? null : this.stage.scene);
    else view?.legend(this.legend);
  }

  /** The nearest place that there is, and its picture. `notes` gains what had to be ignored. */
  async #fetch(wanted, reveals, notes) {
    const { answers, stepper } = this;
    let place = stepper ? wanted : { ...wanted, page: "graph" };
    if (place.page === "rewrites") place = await stepper.nearest(place, notes);
    const scene = await answers.ask(pictureAt(place), (text) => this.setProgress(text));
    if (!reveals || scene.refusal || shows(scene, place)) return { place, scene };
    if (!showsStep(place)) {
      const target = place.node === null ? { reveal_group: place.group } : { reveal: [place.node] };
      const wider = await answers.ask({ ...pictureAt(place), ...target });
      notes.push(...(wider.notes ?? [wider.refusal]));
      if (shows(wider, place)) {
        const { opened, aside, focus } = wider;
        place = expanded(
          place,
          wider.expansion ?? { opened, focus, ...(`${aside}` !== `${scene.aside}` && { aside }) },
        );
        answers.learn([pictureAt(place)], [wider]);
        return { place, scene: wider };
      }
    }
    return { place: { ...place, ...NO_SELECTION }, scene };
  }

  /** Stay, or with nothing on screen yet, fall back on the first view. */
  async #refuse(reason) {
    const fallback = { ...NO_SELECTION, page: "graph", graph: FIRST_VIEW, whole: FIRST_VIEW };
    if (this.#drawn?.answers === this.answers) await this.go(this.#drawn.place, { keepsCamera: true });
    else if (keyOf(pictureAt(this.place)) !== keyOf({ kind: "graph" })) await this.go(fallback);
    this.#note([reason]);
    return false;
  }

  #draw(scene, notes, { reveals, keepsCamera }) {
    const { place, answers, stage, stepper } = this;
    const last = this.#drawn;
    const isNewScene = scene !== stage.scene || !last;
    const isNewPicture = !last || keyOf(pictureAt(last.place)) !== keyOf(pictureAt(place));
    const wasInSight = !isNewPicture && Boolean(stage.cardFor(holding(place)));
    this.#drawn = { place, answers };
    if (place.page === "graph") stepper?.stop();
    stage.look.fadesUntouched = scene.panes.length > 1;
    if (isNewScene) stage.show(scene);
    const card = stage.cardFor(holding(place));
    stage.restyle({ measure: place.measure, node: place.node, picked: card?.id ?? null, lit: new Set() });
    this.renderChrome();
    if (isNewScene || notes.length || this.notes.querySelector(".working")) {
      this.#note([...new Set([...notes, ...scene.notes])]);
    }
    this.panel.render();
    if (showsStep(place)) {
      if (isNewScene) stage.frameStep(scene.area);
      stepper.prefetch();
    } else if (!keepsCamera) {
      if (isNewPicture) stage.fit({ readable: true });
      if (reveals && card && wasInSight) stage.bringIntoSight(card);
      else if (reveals && card) stage.centreOn(card);
    }
  }

  /** The number of steps is news to scripts, and to the host. */
  #runLoaded() {
    if (this.#drawn?.answers !== this.answers) return;
    this.#markHost();
    this.host.onPlace(this.#drawn.place, false);
  }

  /** Scripts read from the host element that a picture is drawn, of which step, and how many there are. */
  #markHost() {
    const { host } = this.root.getRootNode();
    const isDrawn = this.#drawn && this.#drawn.answers === this.answers;
    const marks = {
      foldlens: "drawn",
      step: this.stage.scene.step,
      steps: this.stepper ? this.stepper.run?.total : 0,
    };
    for (const [name, value] of host ? Object.entries(marks) : []) {
      if (isDrawn && value !== undefined) host.dataset[name] = value;
      else delete host.dataset[name];
    }
  }

  #note(notes) {
    fill(
      this.notes,
      notes.map((text) => el("p", { onclick: (event) => event.target.remove() }, text)),
    );
  }

  #pickCard(hit, side) {
    if (!hit || hit.card.ghost) return this.pick(null);
    const node = hit.row?.node ?? hit.card.node;
    const isPair = this.stage.scene.panes.length > 1;
    return this.pick(
      node === undefined ? { group: hit.card.id } : { node, side: isPair ? SIDES[side] : null },
    );
  }

  #can(action) {
    if (action.apply) return this.applies;
    return this.isLive || !(action.focus || ["verify", "grappler"].includes(action.tab));
  }

  /** Carry out the action of a button or a link in a panel. */
  async #act({ node, group, step, tab, rule, ranking, focus, toggle, apply }) {
    const jump = (changes) => this.go({ ...NO_SELECTION, ...changes }, { isJump: true });
    if (apply) this.host.onApply(apply);
    if (toggle) await this.view.toggle(this.stage.cardFor(({ id }) => id === toggle));
    if (ranking) await this.go({ ranking });
    if (focus) {
      const graph = { ...this.place.graph, focus, opened: null };
      await this.go({ page: "graph", graph, group: null, side: null }, { isJump: true });
    }
    if (step !== undefined) await this.stepper.goTo(step, { isJump: true });
    if (tab) await jump({ page: "rewrites", tab, ...(rule && { filter: { ...NO_FILTER, rule } }) });
    if (group) await jump({ group });
    if (node !== undefined) await jump({ node, ...this.#whereToShow(node) });
  }

  /** In a step, a node that is not in the picture is shown in the whole graph instead. */
  #whereToShow(node) {
    const { panes } = this.stage.scene;
    const side = panes.findIndex(({ cards }) => cards.some(holding({ node })));
    if (side < 0) return this.view ? {} : { page: "graph" };
    return panes.length > 1 ? { side: SIDES[side] } : {};
  }
}

/** A test for the card of a selection. A constant may be a row in the card of its consumer. */
function holding({ node, group }) {
  return (card) => (node === null ? card.id === group : card.node === node || card.constants?.includes(node));
}

function shows(scene, selection) {
  return Boolean(scene.panes?.some(({ cards, frames }) => [...cards, ...frames].some(holding(selection))));
}
