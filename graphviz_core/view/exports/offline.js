// Running the viewer in an exported page, where every answer was worked out beforehand.

import { Answers, keyOf } from "../canvas/answers.js";
import { Viewer } from "../canvas/viewer.js";

const MOST_MATCHES = 40;

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function answerer({ recorded, index, homes, missing }) {
  const known = new Map(recorded.map(([question, answer]) => [keyOf(question), answer]));
  const homeOf = new Map(homes);
  return (question) => {
    if (question.kind === "search") return search(index, question.text);
    const asked = { ...question };
    if (asked.kind === "node") asked.step = null;
    if (asked.reveal || asked.reveal_group) {
      const focus = asked.whole ? null : homeOf.get(asked.reveal?.[0] ?? asked.reveal_group);
      Object.assign(asked, { focus, reveal: null, reveal_group: null });
    }
    return known.get(keyOf(asked)) ?? missing;
  };
}

function search(index, text) {
  const words = text.toLowerCase().split(/\s+/);
  const found = index.filter(([known]) => words.every((word) => known.includes(word))).map(([, row]) => row);
  found.sort((a, b) => (b.name === text) - (a.name === text));
  const heading = { type: "heading", text: `${found.length} found` };
  return { sections: [[heading, { type: "rows", items: found.slice(0, MOST_MATCHES) }]] };
}

const data = await unpack(document.getElementById("answers").textContent);
const answer = answerer(data);
const sheet = new CSSStyleSheet();
sheet.replaceSync(JSON.parse(document.getElementById("styles").textContent));
const shadow = document.getElementById("foldlens").attachShadow({ mode: "open" });
shadow.adoptedStyleSheets = [sheet];

const offlineViewer = new Viewer({ onPlace() {} });
globalThis.foldlens = { viewer: () => offlineViewer };
shadow.append(offlineViewer.root);
offlineViewer.open(new Answers(async (questions) => questions.map(answer)), data.features, false);
offlineViewer.goTo(data.place);
