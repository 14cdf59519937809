// The keyboard. Keys go to the viewer that the pointer was last in, so that none needs the focus.

const KEYS = {
  ArrowRight: (viewer, event) => viewer.stepper?.move(1, event.shiftKey),
  ArrowLeft: (viewer, event) => viewer.stepper?.move(-1, event.shiftKey),
  Home: (viewer) => viewer.stepper?.run && viewer.stepper.goNear(0),
  End: (viewer) => viewer.stepper?.run && viewer.stepper.goNear(Infinity),
  " ": (viewer) => viewer.stepper?.togglePlay(),
  p: (viewer, event) => viewer.stepper?.movePass(event.shiftKey ? -1 : 1),
  f: (viewer) => viewer.stage.fit(),
  "+": (viewer) => viewer.stage.zoomBy(1.25),
  "=": (viewer) => viewer.stage.zoomBy(1.25),
  "-": (viewer) => viewer.stage.zoomBy(0.8),
  "/": (viewer) => viewer.search.input.focus(),
  Escape: (viewer) => viewer.pick(null),
};

const roots = new Map(); // the viewer in each root element, the one last pointed at last

export function listenForKeys(root, viewer) {
  roots.set(root, viewer);
  root.onpointerenter = () => roots.delete(root) && roots.set(root, viewer);
}

function onKey(event) {
  const [target] = event.composedPath();
  const isTyping = target.matches("textarea, select, input:not([type=range], [type=checkbox])");
  const isInWidget = target.closest(
    "[role=dialog], [role=menu], [role=slider], [data-testid=stDataFrame], [data-testid=stPopoverBody]",
  );
  const pressesControl = event.key === " " && target.matches(":is(button, input):focus-visible");
  if (isTyping || isInWidget || pressesControl || event.ctrlKey || event.metaKey || event.altKey) return;
  const handle = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  const root = [...roots.keys()].findLast((element) => element.isConnected);
  if (!handle || !roots.get(root)?.place) return;
  event.preventDefault();
  event.stopPropagation();
  handle(roots.get(root), event);
}

document.addEventListener("keydown", onKey, { capture: true });
