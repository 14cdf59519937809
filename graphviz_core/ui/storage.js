// The browser's own storage, which keeps a student's work across reloads. Python reads it once for each tab.

const PREFIX = "foldlens/";

// Streamlit may load this module again, so what it remembers is the page's.
const page = (globalThis.foldlensStorage ??= start());

function start() {
  addEventListener("input", ({ target }) => {
    if (page.editor && target.matches(".st-key-editor textarea")) write(page.editor, target.value);
  });
  return { known: new Map(), editor: null, revision: null };
}

function read() {
  try {
    const own = Object.entries(localStorage).filter(([name]) => name.startsWith(PREFIX));
    return own.map(([name, value]) => [name.slice(PREFIX.length), value]);
  } catch {
    return []; // storage is turned off
  }
}

function write(name, value) {
  try {
    localStorage.setItem(PREFIX + name, value);
  } catch {
    // Storage is turned off or full. The work then lasts as long as the tab.
  }
}

export default function mount({ data, setStateValue }) {
  if (data.tab) {
    page.known = new Map(read());
    setStateValue("stored", { tab: data.tab, entries: Object.fromEntries(page.known) });
    return;
  }
  if (data.revision !== page.revision) page.known.delete(data.editor); // a key press may have written it
  [page.editor, page.revision] = [data.editor, data.revision];
  // Only what has changed here is written, since another tab may have written the rest.
  for (const [name, value] of Object.entries(data.entries)) {
    if (page.known.get(name) !== value) write(name, value);
    page.known.set(name, value);
  }
}
