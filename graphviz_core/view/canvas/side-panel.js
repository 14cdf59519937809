// The panel beside the picture: what is picked or, with nothing picked, the page's own summary.

import { renderSections } from "./blocks.js";
import { choice, el, fill, iconButton } from "./dom.js";

const TABS = [
  ["step", "Step"],
  ["list", "All steps"],
  ["whole", "Whole run"],
  ["missed", "Missed"],
];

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
    const { picked, tab, stepper } = viewer;
    const request = ++this.#request;
    const hasTabs = viewer.page === "rewrites" && stepper.run;
    this.tabs.hidden = !hasTabs;
    fill(this.tabs, hasTabs && choice(TABS, picked ? null : tab, (chosen) => viewer.act({ tab: chosen })));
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
    const { picked, page, tab, stage, view, ranking } = this.viewer;
    const { measure } = stage.look;
    if (picked?.node !== undefined) return { kind: "node", name: picked.node, step: picked.step };
    if (picked) return { kind: "group", id: picked.id, ...view.subject };
    return page === "graph"
      ? { kind: "summary", measure, ranking }
      : { kind: ["step", "list"].includes(tab) ? "whole" : tab };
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
    const close = viewer.picked && iconButton("close", "Close", () => viewer.pick(null));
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
