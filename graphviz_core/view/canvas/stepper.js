// Moving through the steps of a run. The steps ahead are fetched before they are asked for.

import { NO_SELECTION, pictureAt, showsStep } from "./place.js";
import { StepBar } from "./step-bar.js";
import { StepList } from "./step-list.js";

const AHEAD = 10;
const PLAY_INTERVAL = 900;

export class Stepper {
  timer = null;
  run = null;
  #loading = null;

  constructor(viewer) {
    this.viewer = viewer;
    this.answers = viewer.answers;
    this.bar = new StepBar(this);
  }

  /** The step asked for, which is on screen as soon as its answer is here. It is 0 for a whole graph. */
  get index() {
    return showsStep(this.viewer.place) ? this.viewer.place.step : 0;
  }

  /** Wait for folding to end. With `chains`, folds that feed each other are one stop. */
  load(chains = this.viewer.place.chains) {
    if (this.#loading?.chains !== chains) this.#loading = { chains, done: this.#fetchRun(chains) };
    return this.#loading.done;
  }

  async #fetchRun(chains) {
    const { viewer } = this;
    const onProgress = (text) =>
      viewer.stepper === this && viewer.place.page === "rewrites" && viewer.setProgress(text);
    const run = await this.answers.ask({ kind: "run", chains: chains || null }, onProgress);
    if (this.#loading.chains !== chains) return;
    this.run = { total: 0, stops: [], rules: [], passes: [], ...run };
    this.list = new StepList(this, this.run);
    if (run.total) this.bar.setRun(run, chains);
    if (viewer.stepper === this) this.prefetch();
  }

  /** The place on the Rewrites page that this run has for the one wanted. `notes` gains what is ignored. */
  async nearest(place, notes) {
    await this.load(place.chains);
    const { refusal, total } = this.run ?? {};
    if (refusal) {
      notes.push(refusal);
      return { ...place, page: "graph" };
    }
    if (!showsStep(place)) return place;
    const isBeyond = place.step > total;
    if (isBeyond) notes.push(`There is no step ${place.step} in this run, so it was ignored.`);
    return total ? { ...place, step: (!isBeyond && place.step) || 1 } : { ...place, step: 0, tab: "missed" };
  }

  /** Step 0 is the graph as it was opened. */
  goTo(step, how) {
    const { place } = this.viewer;
    const target = step
      ? { page: "rewrites", step, tab: showsStep(place) ? place.tab : "step" }
      : { page: "graph" };
    return this.viewer.go({ ...NO_SELECTION, ...target }, how);
  }

  async setChains(chains) {
    const { index, viewer } = this;
    await this.load(chains);
    const step = this.run.stops.findLast((stop) => stop.index <= index)?.index ?? 1;
    await viewer.go({ ...NO_SELECTION, chains, step });
  }

  upcoming(count) {
    const { stops } = this.list;
    const next = stops.findIndex((stop) => stop.index > this.index);
    return next < 0 ? [] : stops.slice(next, next + count);
  }

  /** In batches, so that most steps cost the server nothing. */
  prefetch() {
    const { answers, viewer } = this;
    const behind = this.list.stops.filter((stop) => stop.index < this.index).slice(-2);
    const question = ({ index }) =>
      pictureAt({ ...viewer.place, page: "rewrites", tab: "step", step: index });
    const near = [...behind, ...this.upcoming(AHEAD / 2)].map(question);
    if (!near.every((asked) => answers.knows(asked))) {
      answers.prefetch([...behind, ...this.upcoming(AHEAD)].map(question));
    }
  }

  async move(direction, toOtherRule = false) {
    await this.load();
    const rule = toOtherRule && this.run.stops.findLast((stop) => stop.index <= this.index)?.rule;
    const { stops } = this.list;
    const target =
      direction > 0
        ? stops.find((stop) => stop.index > this.index && stop.rule !== rule)
        : stops.findLast((stop) => stop.index < this.index && stop.rule !== rule);
    if (target) this.goTo(target.index);
    else if (direction < 0 && !this.list.isFiltered) this.goTo(0);
    else this.stop();
  }

  /** To the start of the next pass or, going back, of this one and then of the one before. */
  async movePass(direction) {
    await this.load();
    const { passes } = this.run;
    const target =
      direction > 0
        ? passes.find(({ first }) => first > this.index)
        : passes.findLast(({ first }) => first < (this.index || Infinity));
    if (target) this.goTo(target.first);
  }

  /** The run of a pass that took this step, if there are several. */
  passOf(index) {
    return this.run.passes.findLast(({ first }) => first <= index);
  }

  goNear(index) {
    const { stops } = this.list;
    const target = stops.findLast((stop) => stop.index <= index) ?? stops[0];
    if (target && target.index !== this.index) this.goTo(target.index);
  }

  togglePlay() {
    if (this.timer) return this.stop();
    this.timer = setInterval(
      () => (this.viewer.root.isConnected ? this.move(1) : this.stop()),
      PLAY_INTERVAL,
    );
    this.move(1);
  }

  stop() {
    if (!this.timer) return;
    clearInterval(this.timer);
    this.timer = null;
    this.viewer.renderChrome();
  }
}
