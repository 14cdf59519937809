// What the benchmarks do inside a page. Timing it there leaves the browser driver's delays out.

{
  const PATIENCE = 120_000; // milliseconds

  const viewer = () => globalThis.foldlens.viewer("main");
  const stepOnScreen = () => Number(viewer().root.getRootNode().host.dataset.step);
  const nextFrame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  let lastAnswers = null;

  /** The seconds from `start` to the end of the first frame that is painted once `isDone`. */
  async function secondsUntil(isDone, start) {
    while (!isDone()) {
      if (performance.now() - start > PATIENCE) throw new Error("The app did not answer.");
      await new Promise((resolve) => setTimeout(resolve));
    }
    await nextFrame();
    return (performance.now() - start) / 1000;
  }

  async function timed(action, isDone = () => true) {
    const start = performance.now();
    await action();
    return secondsUntil(isDone, start);
  }

  function showNode(node, isDone) {
    return timed(
      () => viewer().act({ node }),
      () => viewer().panel.topic === node && isDone(),
    );
  }

  globalThis.bench = {
    stepOnScreen,
    expectAnotherGraph: () => void (lastAnswers = viewer().answers),
    isFolded: () => viewer().answers !== lastAnswers && Boolean(viewer().stepper.run),
    totalSteps: () => viewer().stepper.run.total,
    stops: () => viewer().stepper.run.stops.map(({ index }) => index),
    nodesOnScreen: () =>
      viewer().stage.scene.panes.flatMap(({ cards }) => cards.flatMap(({ node }) => node ?? [])),

    /** Call it before the key is pressed. `bench.keyPress` then resolves to the seconds. */
    timeNextKey() {
      const before = stepOnScreen();
      const pressed = new Promise((resolve) =>
        addEventListener("keydown", resolve, { capture: true, once: true }),
      );
      this.keyPress = pressed.then(({ timeStamp }) =>
        secondsUntil(() => stepOnScreen() !== before, timeStamp),
      );
    },

    /** Null if every scope is open. */
    openScope() {
      const { stage, view } = viewer();
      const closed = stage.cardFor(({ id, node }) => node === undefined && !view.scene.opened.includes(id));
      return closed ? timed(() => view.toggle(closed)) : null;
    },

    select: (node) => showNode(node, () => true),
    askWhyNot: (name) => showNode(name, () => viewer().answers.knows({ kind: "fate", name })),
    jump: (step) =>
      timed(
        () => viewer().act({ step }),
        () => stepOnScreen() === step,
      ),

    search(text) {
      const { search } = viewer();
      search.input.value = text;
      return timed(() => search.input.oninput());
    },
  };
}
