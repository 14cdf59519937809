// Streamlit sends all the changes of one tick as one rerun, with the scope of the first. A press that followed a
// canvas's change would so rerun only the canvas, and be lost. It is put off until the next tick.

const CONTROLS = "button, label, input, textarea, [role=option]"; // a canvas's own are hidden in its shadow root

let unsentChanges = 0;

/** `change` sets a state of the component. */
export function inOwnTick(change) {
  change();
  unsentChanges++;
  setTimeout(() => unsentChanges--); // after the timer on which Streamlit sends it
}

function putOff(event) {
  const { target, type } = event;
  if (!unsentChanges || !target.closest(CONTROLS)) return;
  event.stopImmediatePropagation();
  if (type === "click") event.preventDefault(); // or a checkbox would be ticked twice
  setTimeout(() => target.dispatchEvent(new event.constructor(type, event)));
}

addEventListener("click", putOff, { capture: true });
addEventListener("focusout", putOff, { capture: true });
addEventListener("keydown", (event) => event.key === "Enter" && putOff(event), { capture: true });
