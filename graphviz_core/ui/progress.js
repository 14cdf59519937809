// A note on what the server is doing, whenever the page has waited long for it.

import { el, fill } from "../view/canvas/dom.js";

const INTERVAL = 250;
const DELAY = 600;

const note = el(".progress-note", { role: "status" });
let url = null; // it tells what this tab's work is doing
let requests = 0;
let isDownloading = false; // Streamlit does not say when a file is ready, so the server must
let busySince = null;

export function followProgress(address) {
  url = address;
}

export async function awaited(request) {
  requests += 1;
  return request.finally(() => (requests -= 1));
}

const isBusy = () => requests || isDownloading || document.querySelector("[data-test-script-state=running]");

async function look() {
  busySince = isBusy() ? (busySince ?? performance.now()) : null;
  if (busySince !== null && performance.now() - busySince > DELAY) {
    const reply = url && (await fetch(url).catch(() => null));
    const text = reply?.ok ? await reply.text() : "";
    isDownloading &&= Boolean(text);
    fill(note, `${text || "Working"}…`);
  }
  if (!isBusy() || busySince === null) fill(note);
  if (note.hasChildNodes() && !note.isConnected) document.querySelector(".stApp")?.append(note);
  setTimeout(look, INTERVAL);
}

addEventListener("click", ({ target }) => {
  isDownloading ||= Boolean(target.closest?.("[data-testid=stDownloadButton]"));
});
look();
