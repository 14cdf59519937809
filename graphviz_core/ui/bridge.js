// Joining viewers to Streamlit. Questions go out as a component's state, and answers come in as its data.

import { Answers } from "../view/canvas/answers.js";
import { Viewer } from "../view/canvas/viewer.js";
import { inOwnTick } from "./own-tick.js";

const REPEAT_DELAY = 500;
const PLACE_DELAY = 250; // so that a run of key presses costs one rerun

class Bridge {
  #serial = Date.now();
  #pending = null;
  #place = null;

  constructor() {
    this.viewer = new Viewer({
      onPlace: (place) => this.#tell(place),
      onApply: (options) => this.component.setTriggerValue("apply", options),
    });
  }

  receive(component, data) {
    const isRemounted = this.viewer.root.parentNode !== component.parentElement;
    const previous = this.data;
    Object.assign(this, { component, data });
    if (isRemounted) {
      component.parentElement.adoptedStyleSheets = [this.#styles()];
      component.parentElement.append(this.viewer.root);
      this.viewer.stage.repaint();
    }
    if (data.stamp >= this.awaitedStamp) clearTimeout(this.repeatTimer);
    const isNew = data.viewer !== previous?.viewer;
    if (isNew) {
      this.#pending = this.#place = null;
      const never = new Promise(() => {}); // the answer to anything still asked about an earlier viewer
      const answers = new Answers((asked) => (answers === this.viewer.answers ? this.#send(asked) : never));
      answers.learn(data.first?.questions ?? [], data.first?.answers ?? []);
      this.viewer.open(answers, data.features, data.source === previous?.source);
    } else if (this.#pending && data.serial === this.#pending.serial) {
      const { resolve } = this.#pending;
      this.#pending = null;
      resolve(data.answers);
    }
    if (isRemounted && !isNew) this.#publish();
    if (isNew || data.order !== previous.order) this.viewer.goTo(data.place);
  }

  #styles() {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(globalThis.foldlensStyles);
    return sheet;
  }

  #send(questions) {
    return new Promise((resolve) => {
      this.#pending = { serial: ++this.#serial, questions, resolve };
      this.#publish();
    });
  }

  #tell(place) {
    if (JSON.stringify(place) === JSON.stringify(this.#place)) return;
    const turnsPage = place.page !== this.#place?.page;
    this.#place = place;
    clearTimeout(this.placeTimer);
    this.placeTimer = setTimeout(() => this.#publish(), turnsPage ? 0 : PLACE_DELAY);
  }

  /**
   * Streamlit may merge two changes of state into one rerun, or drop one that crosses a full rerun.
   * So the state always says everything, and is sent again until its stamp comes back.
   */
  #publish(isRepeat = false) {
    clearTimeout(this.repeatTimer);
    if (!this.viewer.root.isConnected) return;
    const { viewer, order } = this.data;
    const { serial, questions } = this.#pending ?? {};
    const stamp = ++this.#serial;
    if (!isRepeat) this.awaitedStamp = stamp;
    const call = { viewer, order, serial, questions, stamp, place: this.#place };
    inOwnTick(() => this.component.setStateValue("call", call));
    this.repeatTimer = setTimeout(() => this.#publish(true), REPEAT_DELAY);
  }
}

const bridges = new Map(); // by key, so that a viewer is as it was left when its page comes back

globalThis.foldlens = {
  viewer: (key) => bridges.get(key)?.viewer,

  mount(component) {
    const data = JSON.parse(new TextDecoder().decode(component.data));
    if (!bridges.has(data.key)) bridges.set(data.key, new Bridge());
    bridges.get(data.key).receive(component, data);
  },
};
dispatchEvent(new Event("foldlens-ready"));
