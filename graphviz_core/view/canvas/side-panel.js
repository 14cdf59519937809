// The panel beside the picture: what is picked or, with nothing picked, the page's own summary.

import { renderSections } from "./blocks.js";
import { choice, el, fill, iconButton } from "./dom.js";
import { NO_SELECTION, pictureAt, SIDES } from "./place.js";

const TABS = [
  ["step", "Step"],
  ["list", "All steps"],
  ["whole", "Whole run"],
  ["missed", "Missed"],
];

const PARENT_TABS = { verify: "whole", grappler: "whole" }; // these are reached from its buttons

const isSelecting = ({ node, group }) => node !== null || group !== null;
const waiting = (text) => el("section", {}, el("p.muted.working", {}, text));

export class SidePanel {
  #request = 0;

  constructor(viewer) {
    this.viewer = viewer;
    this.tabs = el(".tabs");
    this.body = el(".panel-body");
  }

  async render() {
    const { viewer } = this;
    const { place, stepper } = viewer;
    const { tab } = place;
    const picked = isSelecting(place);
    const request = ++this.#request;
    const hasTabs = place.page === "rewrites" && stepper.run;
    this.tabs.hidden = !hasTabs;
    fill(
      this.tabs,
      hasTabs &&
        choice(TABS, picked ? null : (PARENT_TABS[tab] ?? tab), (chosen) =>
          viewer.go({ ...NO_SELECTION, tab: chosen }),
        ),
    );
    if (hasTabs && !picked && tab === "list") {
      stepper.list.render();
      if (!stepper.list.element.isConnected) fill(this.body, stepper.list.element);
    } else if (hasTabs && !picked && tab === "step") {
      const next = stepper.upcoming(6);
      const sections = renderSections(viewer.stage.scene.sections ?? [], viewer.act);
      this.#fill(null, sections, next.length > 0 && stepper.list.section(next, "Next"));
    } else {
      await this.#ask(this.#question(), request);
    }
  }

  #question() {
    const { place, stage } = this.viewer;
    const { page, tab, node, group, side, measure, ranking } = place;
    if (node !== null)
      return { kind: "node", name: node, step: stage.scene.panes[SIDES.indexOf(side)]?.step };
    if (group !== null) return { ...pictureAt(place), kind: "group", id: group, opened: null };
    return page === "graph" ? { kind: "summary", measure, ranking } : { kind: tab };
  }

  /** An answer may name a `later` question, whose sections go in at `at` once they are known. */
  async #ask(question, request) {
    const { viewer } = this;
    const isCurrent = () => request === this.#request;
    const answer = await viewer.answers.ask(
      question,
      (text) => isCurrent() && this.#fill(null, waiting(text)),
    );
    if (!isCurrent()) return;
    const sections = renderSections(answer.sections, viewer.act);
    const slot = el("");
    if (answer.later) sections.splice(answer.at, 0, slot);
    const close = isSelecting(viewer.place) && iconButton("close", "Close", () => viewer.pick(null));
    this.#fill(question.name ?? question.id ?? question.kind, close, sections);
    if (answer.later) await this.#follow(answer.later, slot, isCurrent);
  }

  /** A further question is asked at once or, if the answer only makes an `offer` of it, on a click. */
  async #follow(question, slot, isCurrent) {
    const { viewer } = this;
    const answer = await viewer.answers.ask(question, (text) => fill(slot, waiting(text)));
    if (!isCurrent()) return;
    const next = el("");
    fill(slot, renderSections(answer.sections, viewer.act), next);
    if (answer.lit) viewer.stage.restyle({ lit: new Set(answer.lit) });
    const onclick = () => this.#follow(answer.later, next, isCurrent);
    if (answer.later && answer.offer)
      fill(next, el("section", {}, el("button.button", { onclick }, answer.offer)));
    else if (answer.later) await onclick();
  }

  #fill(topic, ...content) {
    fill(this.body, content);
    if (!topic || topic !== this.topic) this.body.scrollTop = 0;
    this.topic = topic;
  }
}
