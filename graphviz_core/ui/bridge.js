// Joining viewers to the app. Streamlit says what to show, and the rest is requests to the server.

import { Answers } from "../view/canvas/answers.js";
import { Viewer } from "../view/canvas/viewer.js";
import { showAddress } from "./address.js";
import { awaited } from "./progress.js";

const REPORT_INTERVAL = 100; // browsers limit how often the address may change
const GONE = "foldlens does not answer. Start it again, and this page will come back.";

/** Resolves to null if the server no longer knows this canvas. */
async function post(url, request) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(request) });
  return response.status === 204 ? null : response.json();
}

async function ask(url, questions) {
  try {
    return (await awaited(post(`${url}/answers`, { questions })))?.answers ?? new Promise(() => {});
  } catch {
    return questions.map(() => ({ pending: GONE }));
  }
}

class Bridge {
  #unsent = [];
  #reported; // resolves once no report is left to send

  constructor() {
    this.viewer = new Viewer({
      onPlace: (place, isJump) => {
        this.#reported = Promise.all([this.#reported, this.#report(place, isJump)]).then(() => {});
      },
      onApply: async (argv) => {
        await this.#reported; // the new graph opens at the last place that the server has heard of
        this.component.setTriggerValue("apply", argv);
      },
    });
  }

  receive(component) {
    const [{ data }, previous] = [component, this.component?.data];
    this.component = component;
    const isRemounted = this.viewer.mountIn(component.parentElement);
    if (data.url !== previous?.url) {
      const answers = new Answers((questions) => ask(data.url, questions));
      this.viewer.open(answers, data.features, data.source === previous?.source);
    }
    if (isRemounted || data.url !== previous.url || data.revision !== previous.revision) {
      this.viewer.go(data.place);
    }
  }

  /** Reports go one at a time. Of those that wait, only a jump and the place before it are worth keeping. */
  async #report(place, isJump) {
    const { url, revision } = this.component.data;
    const isIdle = !this.#unsent.length;
    if (!isJump && this.#unsent.length > 1) isJump = this.#unsent.pop().isJump;
    this.#unsent.push({ url, revision, place, isJump });
    while (isIdle && this.#unsent.length) {
      const [report] = this.#unsent;
      const reply = await post(`${report.url}/place`, report).catch(() => null);
      if (reply) showAddress(reply.address);
      if (reply?.turnsPage) this.component.setTriggerValue("page", true);
      await new Promise((resolve) => setTimeout(resolve, REPORT_INTERVAL));
      this.#unsent.shift();
    }
  }
}

const bridges = new Map(); // by key, so that a viewer has its camera and its answers when its page comes back

export function mountCanvas(component) {
  const { key } = component.data;
  if (!bridges.has(key)) bridges.set(key, new Bridge());
  bridges.get(key).receive(component);
}

globalThis.foldlens = { viewer: (key) => bridges.get(key)?.viewer };
