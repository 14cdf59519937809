// The step bar: buttons, the passes, and a scrubber over a chart of the nodes and the cost that are left.

import { choice, el, fill, iconButton, svg } from "./dom.js";

const HINTS = [
  [["←", "→"], "step"],
  [["P"], "next pass"],
  [["Shift", "→"], "next rule"],
  [["Space"], "play"],
  [["F"], "fit"],
];

export class StepBar {
  constructor(stepper) {
    this.stepper = stepper;
    this.buttons = el(".transport");
    this.position = el(".position");
    this.grain = el(".grain", { title: "Show folds one by one, or a chain of them as one" });
    this.passes = el(".passes", { role: "group", ariaLabel: "Passes" });
    this.chart = el(".chart");
    this.key = el("span.chart-key");
    this.slider = el("input", {
      type: "range",
      min: 1,
      ariaLabel: "Step",
      oninput: () => stepper.goNear(Number(this.slider.value)),
      onchange: () => this.slider.blur(),
    });
    const hints = HINTS.map(([keys, text]) =>
      el(
        keys.includes("P") ? "span.pass-hint" : "span",
        {},
        keys.map((key) => el("kbd", {}, key)),
        text,
      ),
    );
    const track = el(".track", {}, this.chart, this.slider);
    const scrubber = el(".scrubber", {}, this.passes, track, el(".hints", {}, this.key, hints));
    this.element = el(".step-bar", {}, this.buttons, this.position, scrubber, this.grain);
  }

  /** Each series is a list of heights from 0 to 1, spread evenly over the steps. */
  setRun({ total, chart, passes }, chains) {
    this.slider.max = total;
    this.passes.style.setProperty("--count", passes.length);
    fill(
      this.passes,
      passes.map((pass) => this.#band(pass)),
    );
    const line = (heights) =>
      heights.map((height, x) => `${x / (heights.length - 1)},${1 - height}`).join(" ");
    const [area, curve] = chart.map(({ heights }) => line(heights));
    const shapes = [svg("polygon", { points: `0,1 ${area} 1,1` }), svg("polyline", { points: curve })];
    fill(this.chart, svg("svg", { viewBox: "0 -0.05 1 1.1", preserveAspectRatio: "none" }, shapes));
    const { stepper } = this;
    const grains = [
      [false, "Single"],
      [true, "Chains"],
    ];
    fill(this.grain, stepper.viewer.isLive && choice(grains, chains, (chosen) => stepper.setChains(chosen)));
    fill(
      this.key,
      chart.map(({ label }) => el("span", {}, el("i"), label)),
    );
  }

  /** One run of a pass, as wide as its share of the steps. */
  #band({ name, first, steps, saved, rounding }) {
    const [from, to] = [first, first + steps - 1].map((index) => index.toLocaleString("en"));
    const extent = steps > 1 ? `steps ${from} to ${to}` : `step ${from}`;
    const title = [`${name}: ${extent}`, saved, rounding].filter(Boolean).join("\n");
    const onclick = () => this.stepper.goTo(first);
    const label = [el("b", {}, name), ` ${saved}`, rounding && " · rounding"];
    const band = el("button", { title, ariaLabel: title, onclick }, label);
    band.style.flexGrow = steps;
    return band;
  }

  /** With no step's scene, the whole run is on screen. */
  show(scene) {
    const { stepper } = this;
    const { title, total, note } = scene?.position ?? { title: "Whole run", note: "Press → for step 1" };
    const index = scene?.step ?? stepper.run.total;
    const { place, device } = stepper.viewer;
    const remark = place.measure === "seconds" ? `Times on ${device} · ${note}` : note;
    const isPlaying = Boolean(stepper.timer);
    const play = iconButton(isPlaying ? "pause" : "play", isPlaying ? "Pause" : "Play", () =>
      stepper.togglePlay(),
    );
    play.classList.add("primary");
    if (this.wasPlaying !== isPlaying) {
      fill(
        this.buttons,
        iconButton("first", "First step", () => stepper.goNear(0)),
        iconButton("previous", "Previous step", () => stepper.move(-1)),
        play,
        iconButton("next", "Next step", () => stepper.move(1)),
        iconButton("last", "Last step", () => stepper.goNear(Infinity)),
      );
    }
    this.wasPlaying = isPlaying;
    const current = scene && stepper.passOf(index);
    stepper.run.passes.forEach((pass, at) => (this.passes.children[at].ariaCurrent = pass === current));
    fill(
      this.position,
      el("", {}, el("b", {}, title), el("span.muted", {}, total)),
      el(".muted", { title: remark }, remark),
    );
    this.slider.value = index;
    this.chart.style.setProperty("--done", `${(100 * (index - 1)) / Math.max(this.slider.max - 1, 1)}%`);
  }
}
