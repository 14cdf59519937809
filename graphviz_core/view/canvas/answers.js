// Asking Python questions, and remembering what it said.

const MOST_REMEMBERED = 400;

/** The same question always gives the same key. */
export function keyOf(question) {
  const given = Object.entries(question).filter(([, value]) => value !== null && value !== undefined);
  return JSON.stringify(given.sort(([a], [b]) => (a < b ? -1 : 1)));
}

export class Answers {
  #known = new Map();
  #waiting = new Map();
  #wanted = [];
  #send;

  /** `send(questions)` resolves to their answers. */
  constructor(send) {
    this.#send = send;
    this.busy = false;
  }

  learn(questions, answers) {
    for (const [index, answer] of answers.entries()) {
      const key = keyOf(questions[index]);
      if (!answer.pending) this.#known.set(key, answer);
      for (const resolve of this.#waiting.get(key) ?? []) resolve(answer);
      this.#waiting.delete(key);
    }
    for (const key of [...this.#known.keys()].slice(0, -MOST_REMEMBERED)) this.#known.delete(key);
  }

  /** Slow work answers `pending`, with its progress, and is asked about until it is done. */
  async ask(question, onProgress = () => {}) {
    const key = keyOf(question);
    for (;;) {
      const answer = this.#known.get(key) ?? (await this.#request(key));
      if (!answer.pending) return answer;
      onProgress(answer.pending);
      await new Promise((resolve) => setTimeout(resolve, 250));
    }
  }

  knows(question) {
    return this.#known.has(keyOf(question));
  }

  /** Fetch these when nothing more urgent is being asked. */
  prefetch(questions) {
    this.#wanted = questions.map(keyOf);
    this.#flush();
  }

  #request(key) {
    return new Promise((resolve) => {
      this.#waiting.set(key, [...(this.#waiting.get(key) ?? []), resolve]);
      queueMicrotask(() => this.#flush());
    });
  }

  async #flush() {
    if (this.busy) return;
    const urgent = [...this.#waiting.keys()];
    const keys = urgent.length ? urgent : this.#wanted.splice(0).filter((key) => !this.#known.has(key));
    if (!keys.length) return;
    this.busy = true;
    const questions = keys.map((key) => Object.fromEntries(JSON.parse(key)));
    this.learn(questions, await this.#send(questions));
    this.busy = false;
    this.#flush();
  }
}
