// The address bar and the browser's history, which show the tab's state. Python writes every query.

import { followProgress } from "./progress.js";

let shown = null; // the last address
let visits = 0; // how often Back or Forward was pressed
let listener = null; // the component that tells Python of that

/** Two replies may cross, and one may cross a press of Back. The older is then ignored. */
export function showAddress(address) {
  if (address.tab !== shown?.tab || address.serial < shown.serial || address.visits < visits) return;
  const url = location.pathname + (address.query && `?${address.query}`);
  if (url !== location.pathname + location.search) {
    history[address.entry > shown.entry ? "pushState" : "replaceState"](null, "", url);
  }
  shown = address;
  document.body.style.setProperty("--steps", `"${address.steps?.toLocaleString("en") ?? ""}"`);
}

export function mountAddress({ data }) {
  showAddress(data);
}

export function followHistory(component) {
  const { data } = component;
  listener = component;
  followProgress(data.progress);
  if (data.tab !== shown?.tab) {
    const isRestart = shown !== null; // the server has forgotten this tab, but the address bar has not
    [shown, visits] = [data, 0];
    if (isRestart) visit();
  }
  showAddress(data);
}

function visit() {
  listener?.setStateValue("visit", { tab: shown.tab, count: ++visits, query: location.search });
}

addEventListener("popstate", visit);
