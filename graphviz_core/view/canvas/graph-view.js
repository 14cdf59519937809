// The controls of a whole graph, or of two side by side: opening groups, setting aside, and the legend.

import { choice, el, fill, icon, swatch } from "./dom.js";
import { expanded, expansionField } from "./place.js";

export class GraphView {
  constructor(viewer) {
    this.viewer = viewer;
    this.scene = viewer.stage.scene;
  }

  /** The card stays where it is on the screen, and the rest makes room. */
  async toggle(card) {
    const { viewer, scene } = this;
    const { stage } = viewer;
    if (!viewer.isLive) {
      // With no Python to lay it out in place, a group is shown alone.
      return this.#redraw({ opened: null, focus: { within: [...(scene.focus?.within ?? []), card.id] } });
    }
    const isOpen = scene.opened.includes(card.id);
    const opened = isOpen ? scene.opened.filter((id) => id !== card.id) : [...scene.opened, card.id];
    if (!(await viewer.go(expanded(viewer.place, { opened }), { keepsCamera: true }))) return;
    const moved = stage.cardFor(({ id }) => id === card.id);
    stage.panBy(moved.x + moved.w / 2 - card.x - card.w / 2, moved.y - card.y);
    stage.settleOn(moved);
  }

  /** A selected group belongs to the last picture, and a selected node is not looked for in the next. */
  #redraw(changes) {
    const { place } = this.viewer;
    const field = expansionField(place);
    return this.viewer.go({ [field]: { ...place[field], ...changes }, group: null }, { isJump: true });
  }

  toolbar() {
    const { viewer, scene } = this;
    const back = {
      title: "Show the whole graph",
      onclick: () => this.#redraw({ focus: null, opened: null }),
    };
    return [
      scene.focus && el("button.chip.on", back, el("span", {}, scene.title), icon("close")),
      el("span.grow.crumb", {}, !scene.focus && scene.title),
      viewer.isLive && !scene.focus && scene.roles.map((role) => this.#roleChip(role)),
      choice(scene.measures, viewer.stage.look.measure, (measure) => viewer.go({ measure })),
    ];
  }

  #roleChip({ role, label, hint }) {
    const { aside } = this.scene;
    const isShown = !aside.includes(role);
    const changed = isShown ? [...aside, role] : aside.filter((other) => other !== role);
    const onclick = () => this.#redraw({ aside: changed, opened: null });
    const properties = { onclick, title: hint, ariaPressed: String(isShown) };
    return el(
      isShown ? "button.chip.on" : "button.chip",
      properties,
      icon(isShown ? "check" : "plus"),
      label,
    );
  }

  legend(element) {
    const { legend, peaks, panes, uncounted = "unknown" } = this.scene;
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
        costs.some(({ share }) => share === null) && entry(el("i.unknown"), uncounted),
      ],
      panes[0].edges.some((edge) => edge.control && edge.path) && entry(el("i.control"), "control edge"),
      legend.map(([colour, label]) => entry(swatch(colour), label)),
    );
  }
}
