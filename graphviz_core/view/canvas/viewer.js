// The viewer: a picture, its panel and its bars, and the place that the user is at.

import { MONO, SANS } from "./brush.js";
import { choice, el, fill, iconButton } from "./dom.js";
import { GraphView } from "./graph-view.js";
import { listenForKeys } from "./keys.js";
import { Search } from "./search.js";
import { SidePanel } from "./side-panel.js";
import { Stage } from "./stage.js";
import { Stepper } from "./stepper.js";

export class Viewer {
  page = "graph";
  tab = "step";
  ranking = "nodes";
  picked = null; // {node, step} or, for a group, {id}
  #request = 0;

  /** The host hears of `onPlace(place)`. If it `applies` options, it also has `onApply(options)`. */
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

  /** Start on a model. If it `resumes` one that was open with other options, the view is kept. */
  open(answers, { steps, tabs, live, panel, applies }, resumes) {
    this.stepper?.stop();
    Object.assign(this, { answers, hasTabs: tabs && steps, isLive: live, applies, resumes });
    this.root.classList.toggle("no-panel", !panel);
    this.stepper = steps ? new Stepper(this) : null;
    this.wholeView = new GraphView(this, true);
    this.picture = null;
    if (resumes) return;
    this.graphView = new GraphView(this);
    Object.assign(this, { tab: "step", picked: null, view: null });
    this.search.input.value = "";
  }

  async goTo({ page, step, node }) {
    this.picked = node ? { node, step: null } : null;
    if (page !== "rewrites" || !this.stepper) await this.#showGraph();
    else if (step || ["step", "list"].includes(this.tab)) await this.#showStep(step);
    else await this.#showWhole();
    if (node && this.view && !(await this.view.reveal({ node }))) this.pick(null);
    this.stepper?.load().then(() => this.#report());
  }

  pick(picked) {
    this.picked = picked;
    this.#refresh();
  }

  setMeasure(measure) {
    this.stage.look.measure = measure;
    this.#refresh();
  }

  setProgress(text) {
    fill(this.notes, el("p.working", {}, text));
  }

  cardOf(name) {
    const holds = (card) => card.node === name || card.constants?.includes(name);
    return this.stage.cardFor(holds);
  }

  /** Resolves to null if it cannot be had, or if a newer picture was asked for meanwhile. */
  async fetchScene(question) {
    const request = ++this.#request;
    const slow = setTimeout(() => request === this.#request && this.setProgress("Drawing…"), 600);
    const scene = await this.answers.ask(question);
    clearTimeout(slow);
    if (request !== this.#request) return null;
    if (scene.refusal) this.#note([scene.refusal]);
    else this.picture = question;
    return scene.refusal ? null : scene;
  }

  showScene(scene, notes = []) {
    this.stage.look.fadesUntouched = scene.panes.length > 1;
    this.renderChrome();
    this.stage.show(scene);
    this.#note([...notes, ...scene.notes]);
    this.#refresh();
  }

  /** Scripts read from the host element that a picture is drawn, and of which step. */
  #markHost() {
    const { host } = this.root.getRootNode();
    if (host && this.picture) Object.assign(host.dataset, { foldlens: "drawn", step: this.stage.scene.step });
  }

  renderChrome() {
    const { page, view, stepper } = this;
    const pages = [
      ["graph", "Graph"],
      ["rewrites", "Rewrites"],
    ];
    const tabs = this.hasTabs && choice(pages, page, (chosen) => this.goTo({ page: chosen }));
    const hasTools = page === "graph" && view?.scene;
    fill(this.toolbar, tabs, hasTools && view.toolbar());
    this.toolbar.hidden = !tabs && !hasTools;
    const isStepping = page === "rewrites" && stepper.run?.total;
    const bar = isStepping ? stepper.bar.element : this.legendBar;
    if (bar.parentNode !== this.footer) fill(this.footer, bar);
    if (isStepping) stepper.bar.show(view ? null : this.stepScene);
    else if (view?.scene) view.legend(this.legend);
  }

  #refresh() {
    const { picked, stage } = this;
    const node = picked?.node ?? null;
    stage.restyle({ node, picked: picked?.id ?? (node && this.cardOf(node)?.id), lit: new Set() });
    this.renderChrome();
    this.panel.render();
    this.#report();
  }

  #report() {
    const { page, picture, picked, stepper } = this;
    const { step, panes } = this.stage.scene;
    if (!picture) return;
    const taken = panes.at(-1).step?.[0] ?? 0;
    this.host.onPlace({
      page,
      step,
      taken,
      picture,
      node: picked?.node ?? null,
      rewrites: stepper?.run?.total,
    });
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
    const step = this.stage.scene.panes[side].step ?? null;
    this.pick(node === undefined ? { id: hit.card.id } : { node, step });
  }

  async #showGraph() {
    const keepsCamera = this.resumes && this.view === this.graphView;
    Object.assign(this, { page: "graph", view: this.graphView });
    this.stepper?.stop();
    if (this.stepper) this.stepper.index = 0;
    await (keepsCamera ? this.view.draw() : this.view.drawAfresh());
  }

  async #showWhole() {
    Object.assign(this, { page: "rewrites", view: this.wholeView });
    await this.stepper.load();
    this.stepper.index = 0;
    if (this.view === this.wholeView) await this.view.drawAfresh();
  }

  async #showStep(wanted) {
    const { stepper, stage } = this;
    this.page = "rewrites";
    if (!stepper.run && !stage.scene.panes.length) this.setProgress("Folding…");
    await stepper.load();
    if (this.page !== "rewrites" || stepper !== this.stepper) return;
    if (stepper.run.refusal) return this.#showGraph().then(() => this.#note([stepper.run.refusal]));
    if (!stepper.run.total) return this.#act({ tab: "missed" });
    const isStale = wanted > stepper.run.total;
    stepper.index = (!isStale && wanted) || stepper.stopLastSeen || 1;
    const scene = await this.fetchScene(stepper.question(stepper.index));
    if (!scene) return;
    stepper.stopLastSeen = stepper.index;
    Object.assign(this, { view: null, stepScene: scene, tab: this.tab === "list" ? "list" : "step" });
    this.showScene(scene, isStale ? [`There is no step ${wanted} in this run, so it was ignored.`] : []);
    stage.frameStep(scene.area);
    stepper.prefetch();
  }

  #can(action) {
    if (action.apply) return this.applies;
    return this.isLive || !(action.focus || ["verify", "grappler"].includes(action.tab));
  }

  async #act({ node, group, step, tab, rule, ranking, focus, toggle, apply }) {
    if (apply) this.host.onApply(apply);
    if (toggle) this.view.toggle(this.stage.cardFor(({ id }) => id === toggle));
    if (focus) {
      Object.assign(this.graphView, { focus, opened: null });
      this.view = null;
      await this.#showGraph();
    }
    if (ranking) {
      this.ranking = ranking;
      this.#refresh();
    }
    if (rule) this.stepper.list.showOnly(rule);
    if (step !== undefined) await this.goTo({ page: step ? "rewrites" : "graph", step });
    if (tab) await this.#showTab(tab);
    if (node !== undefined) await this.#showNode(node);
    if (group && (await this.view.reveal({ group }))) this.pick({ id: group });
  }

  async #showTab(tab) {
    Object.assign(this, { tab, picked: null });
    const isAboutSteps = tab === "step" || tab === "list";
    if (isAboutSteps && !this.stepper.run.total) this.tab = "whole";
    if (isAboutSteps && this.view && this.stepper.run.total) await this.#showStep();
    else if (!isAboutSteps && this.view !== this.wholeView) await this.#showWhole();
    else this.#refresh();
  }

  /** In a step, a node that is not in the picture is shown in the whole graph instead. */
  async #showNode(node) {
    if (!this.view && !this.cardOf(node)) return this.goTo({ page: "graph", node });
    const side = this.stage.scene.panes.find(({ cards }) => cards.some((card) => card.node === node));
    this.pick({ node, step: side?.step ?? null });
    await this.view?.reveal({ node });
  }
}
