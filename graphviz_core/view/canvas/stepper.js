// Moving through the steps of a run. The steps ahead are fetched before they are asked for.

import { StepBar } from "./step-bar.js";
import { StepList } from "./step-list.js";

const AHEAD = 10;
const PLAY_INTERVAL = 900;

export class Stepper {
  index = 0; // the step asked for, which is on screen as soon as its answer is here
  timer = null;
  run = null;
  chains = null; // true if a chain of folds is shown as one step

  constructor(viewer) {
    this.viewer = viewer;
    this.bar = new StepBar(this);
  }

  /** Wait for folding to end. */
  load() {
    const onProgress = (text) => this.viewer.page === "rewrites" && this.viewer.setProgress(text);
    this.loading ??= this.viewer.answers.ask({ kind: "run", chains: this.chains }, onProgress).then((run) => {
      this.run = { total: 0, stops: [], rules: [], ...run };
      this.list = new StepList(this, this.run);
      if (run.total) this.bar.setRun(run);
      this.prefetch();
    });
    return this.loading;
  }

  question(index) {
    return { kind: "step", index, chains: this.chains };
  }

  async setChains(chains) {
    Object.assign(this, { chains, loading: null });
    await this.load();
    this.viewer.act({ step: this.list.stops.findLast((stop) => stop.index <= this.index)?.index ?? 1 });
  }

  upcoming(count) {
    const { stops } = this.list;
    const next = stops.findIndex((stop) => stop.index > this.index);
    return next < 0 ? [] : stops.slice(next, next + count);
  }

  /** In batches, so that most steps cost the server nothing. */
  prefetch() {
    const { answers } = this.viewer;
    const behind = this.list.stops.filter((stop) => stop.index < this.index).slice(-2);
    const question = ({ index }) => this.question(index);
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
    if (target) this.viewer.act({ step: target.index });
    else if (direction < 0 && !this.list.isFiltered) this.viewer.act({ step: 0 });
    else this.stop();
  }

  goNear(index) {
    const { stops } = this.list;
    const target = stops.findLast((stop) => stop.index <= index) ?? stops[0];
    if (target && target.index !== this.index) this.viewer.act({ step: target.index });
  }

  togglePlay() {
    if (this.timer) return this.stop();
    this.timer = setInterval(() => this.move(1), PLAY_INTERVAL);
    this.move(1);
  }

  stop() {
    if (!this.timer) return;
    clearInterval(this.timer);
    this.timer = null;
    this.viewer.renderChrome();
  }
}
