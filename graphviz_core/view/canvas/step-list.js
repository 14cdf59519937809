// The list of steps and its filter, which the arrow keys follow for as long as the list is shown.

import { renderSections } from "./blocks.js";
import { el, fill } from "./dom.js";

const LIST_PAGE = 150;

export class StepList {
  #filtered = {};

  constructor(stepper, run) {
    this.stepper = stepper;
    this.run = run;
    const oninput = () => {
      const filter = { rule: this.rule.value, name: this.scope.value, caution: this.caution.checked };
      stepper.viewer.go({ filter });
    };
    const options = run.rules.map((rule) => el("option", { value: rule }, rule));
    this.rule = el(
      "select",
      { ariaLabel: "Rule", oninput },
      el("option", { value: "" }, "All rules"),
      options,
    );
    this.scope = el("input", { type: "text", placeholder: "Scope or name", ariaLabel: "Scope", oninput });
    this.caution = el("input", { type: "checkbox", oninput });
    this.count = el("span.muted");
    this.rows = el(".steps");
    const caution = el("label", {}, this.caution, "Only with a caution");
    this.element = el(
      "",
      {},
      el("section.filters", {}, this.rule, this.scope, caution, this.count),
      this.rows,
    );
  }

  get isFiltered() {
    return this.stops.length < this.run.stops.length;
  }

  /** Those that pass the filter. */
  get stops() {
    const { filter } = this.stepper.viewer.place;
    if (this.#filtered.filter !== filter) {
      const name = filter.name.trim().toLowerCase();
      const passes = (stop) =>
        [stop.rule, ""].includes(filter.rule) &&
        stop.node.toLowerCase().includes(name) &&
        (stop.caution || !filter.caution);
      this.#filtered = { filter, stops: this.run.stops.filter(passes) };
    }
    return this.#filtered.stops;
  }

  /** A window of the list that starts a little before the current step. */
  render(start = Math.max(this.stops.findLastIndex((stop) => stop.index <= this.stepper.index) - 6, 0)) {
    const { filter } = this.stepper.viewer.place;
    [this.rule.value, this.caution.checked] = [filter.rule, filter.caution];
    if (this.scope.value !== filter.name) this.scope.value = filter.name;
    const first = this.stops.length <= LIST_PAGE ? 0 : start;
    const shown = this.stops.slice(first, first + LIST_PAGE);
    const more = (label, to) => el("button.row.muted", { onclick: () => this.render(to) }, label);
    fill(
      this.count,
      `${this.stops.length.toLocaleString("en")} of ${this.run.stops.length.toLocaleString("en")}`,
    );
    fill(
      this.rows,
      first > 0 && more("Earlier steps…", Math.max(first - LIST_PAGE, 0)),
      this.section(shown),
      first + LIST_PAGE < this.stops.length && more("Later steps…", first + LIST_PAGE),
    );
    const current = shown.findIndex((stop) => stop.index === this.stepper.index);
    this.rows.querySelectorAll("section .row")[current]?.classList.add("current");
  }

  /** Without a heading, the steps of each pass go under its name. */
  section(stops, heading = null) {
    const blocks = heading ? [{ type: "heading", text: heading }] : [];
    let previous;
    for (const stop of stops) {
      const pass = heading ? undefined : this.stepper.passOf(stop.index);
      if (pass !== previous) blocks.push({ type: "heading", text: pass.name, aside: pass.saved });
      blocks.push({ type: "rows", items: [rowOf(stop)] });
      previous = pass;
    }
    return renderSections([blocks], this.stepper.viewer.act);
  }
}

function rowOf({ index, node, rule, caution, rounds, note }) {
  return {
    label: String(index),
    name: node,
    value: [caution && !rounds && "⚠", rule, note, rounds && "· rounding"].filter(Boolean).join(" "),
    action: { step: index },
  };
}
