// A whole graph, or two side by side: which groups are open, what is set aside and what is isolated.

import { choice, el, fill, icon, swatch } from "./dom.js";

export class GraphView {
  opened = null; // null is the first view, which Python chooses
  aside = null;
  focus = null;

  /** `whole` is true for the original against the result of folding. */
  constructor(viewer, whole = null) {
    this.viewer = viewer;
    this.whole = whole;
  }

  /** What a question must say for Python to know which picture it is about. */
  get subject() {
    return { whole: this.whole, aside: this.aside, focus: this.focus };
  }

  /** Resolves to false if a newer picture was asked for meanwhile. */
  async draw({ reveal, group } = {}) {
    const question = { kind: "graph", ...this.subject, opened: this.opened, reveal, reveal_group: group };
    const scene = await this.viewer.fetchScene(question);
    if (!scene) return false;
    this.scene = scene;
    if (this.viewer.isLive && (this.opened || reveal || group)) this.opened = scene.opened;
    if (reveal) Object.assign(this, { aside: this.viewer.isLive ? scene.aside : null, focus: scene.focus });
    this.viewer.showScene(scene);
    return true;
  }

  async drawAfresh(changes = {}) {
    const { opened, aside, focus } = this;
    Object.assign(this, changes);
    if (this.viewer.picked?.id) this.viewer.picked = null; // a group of the last picture
    if (await this.draw()) this.viewer.stage.fit({ readable: true });
    else Object.assign(this, { opened, aside, focus });
  }

  /** The card stays where it is on the screen, and the rest makes room. */
  async toggle(card) {
    const { stage } = this.viewer;
    if (!this.viewer.isLive) {
      // With no Python to lay it out in place, a group is shown alone.
      return this.drawAfresh({ focus: { within: [...(this.focus?.within ?? []), card.id] } });
    }
    const { opened } = this.scene;
    this.opened = opened.includes(card.id) ? opened.filter((id) => id !== card.id) : [...opened, card.id];
    if (!(await this.draw())) return;
    const moved = stage.cardFor(({ id }) => id === card.id);
    stage.panBy(moved.x + moved.w / 2 - card.x - card.w / 2, moved.y - card.y);
    stage.settleOn(moved);
  }

  /** Bring a node or a group into sight, opening what hides it. Resolves to whether it is there. */
  async reveal({ node, group }) {
    const { stage } = this.viewer;
    const find = () => (group ? stage.cardFor(({ id }) => id === group) : this.viewer.cardOf(node));
    const wasDrawn = Boolean(find());
    if (!wasDrawn) await this.draw(group ? { group } : { reveal: [node] });
    const card = find();
    if (card && wasDrawn) stage.bringIntoSight(card);
    else if (card) stage.centreOn(card);
    return Boolean(card);
  }

  toolbar() {
    const { viewer, scene } = this;
    const back = {
      title: "Show the whole graph",
      onclick: () => this.drawAfresh({ focus: null, opened: null }),
    };
    return [
      this.focus && el("button.chip.on", back, el("span", {}, scene.title), icon("close")),
      el("span.grow.crumb", {}, !this.focus && scene.title),
      viewer.isLive && !this.focus && scene.roles.map((role) => this.#roleChip(role)),
      choice(scene.measures, viewer.stage.look.measure, (measure) => viewer.setMeasure(measure)),
    ];
  }

  #roleChip({ role, label, hint }) {
    const { aside } = this.scene;
    const isShown = !aside.includes(role);
    const changed = isShown ? [...aside, role] : aside.filter((other) => other !== role);
    const onclick = () => this.drawAfresh({ aside: changed, opened: null });
    const properties = { onclick, title: hint, ariaPressed: String(isShown) };
    return el(
      isShown ? "button.chip.on" : "button.chip",
      properties,
      icon(isShown ? "check" : "plus"),
      label,
    );
  }

  legend(element) {
    const { legend, peaks, panes } = this.scene;
    const { measure } = this.viewer.stage.look;
    const costs = panes[0].cards.map((card) => card.costs[measure]).filter(Boolean);
    const heat = el(
      "span.heat",
      {},
      [1, 2, 3, 4].map((level) => el(`i.heat-${level}`)),
    );
    const entry = (mark, ...words) => el("span", {}, mark, words);
    fill(
      element,
      panes.length === 1 && [
        entry("0", heat, peaks[measure]),
        costs.some(({ exact, share }) => !exact && share !== null) && entry(el("i.bound"), "at least"),
        costs.some(({ share }) => share === null) && entry(el("i.unknown"), "unknown"),
      ],
      panes[0].edges.some((edge) => edge.control && edge.path) && entry(el("i.control"), "control edge"),
      legend.map(([colour, label]) => entry(swatch(colour), label)),
    );
  }
}
