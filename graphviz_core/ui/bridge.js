// Joining viewers to Streamlit. Questions go out as a component's state, and answers come in as its data.

import { Answers } from "../view/canvas/answers.js";
import { Viewer } from "../view/canvas/viewer.js";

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
    }
    const isNew = data.viewer !== previous?.viewer;
    if (isNew) {
      this.#pending = null;
      const never = new Promise(() => {}); // the answer to anything still asked about an earlier viewer
      const answers = new Answers((asked) => (answers === this.viewer.answers ? this.#send(asked) : never));
      answers.learn(data.first.questions, data.first.answers);
      this.viewer.open(answers, data.features, data.source === previous?.source);
    } else if (this.#pending && data.serial === this.#pending.serial) {
      const { resolve } = this.#pending;
      this.#pending = null;
      resolve(data.answers);
    } else if (isRemounted && this.#pending) {
      this.#publish();
    }
    if (isNew || isRemounted || data.order !== previous.order) this.viewer.goTo(data.place);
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
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#publish(), turnsPage ? 0 : PLACE_DELAY);
  }

  /** The state always says everything, because Streamlit may merge two changes into one rerun. */
  #publish() {
    if (!this.viewer.root.isConnected) return;
    const { viewer, order } = this.data;
    const { serial, questions } = this.#pending ?? {};
    this.component.setStateValue("call", { viewer, order, serial, questions, place: this.#place });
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
