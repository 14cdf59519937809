// The search box and its list of matches.

import { renderSections } from "./blocks.js";
import { el, fill, icon } from "./dom.js";

export class Search {
  constructor(viewer) {
    this.viewer = viewer;
    this.input = el("input", {
      type: "text",
      placeholder: "Search by name, op or shape",
      ariaLabel: "Search",
      spellcheck: false,
      oninput: () => (this.finding = this.#find()),
      onfocus: () => this.#find(),
      onblur: () => (this.list.hidden = true),
      onkeydown: (event) => this.#key(event),
    });
    this.list = el(".matches", { hidden: true, onmousedown: (event) => event.preventDefault() });
    this.element = el(
      ".search",
      {},
      el("label", {}, icon("search"), this.input, el("kbd", {}, "/")),
      this.list,
    );
  }

  async #find() {
    const text = this.input.value.trim();
    if (!text) return void (this.list.hidden = true);
    const { sections } = await this.viewer.answers.ask({ kind: "search", text });
    if (text !== this.input.value.trim()) return;
    const act = (action) => {
      this.input.blur();
      this.viewer.act(action);
    };
    fill(this.list, renderSections(sections, Object.assign(act, { can: () => true })));
    this.list.hidden = !this.input.matches(":focus");
    this.list.querySelector("button")?.classList.add("current");
  }

  async #key(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") this.input.blur();
    if (event.key === "Enter") {
      await this.finding;
      this.list.querySelector(".current")?.click();
    }
    if (!move) return;
    event.preventDefault();
    const rows = [...this.list.querySelectorAll("button")];
    const current = rows.findIndex((row) => row.matches(".current"));
    const next = rows.at((current + move) % rows.length);
    rows[current]?.classList.remove("current");
    next?.classList.add("current");
    next?.scrollIntoView({ block: "nearest" });
  }
}
