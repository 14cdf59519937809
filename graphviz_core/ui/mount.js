// All of a canvas's own script, which Streamlit sends again with every answer. The rest is sent once.

export default function mount(component) {
  if (globalThis.foldlens) globalThis.foldlens.mount(component);
  else addEventListener("foldlens-ready", () => mount(component), { once: true });
}
