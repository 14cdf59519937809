// Running the viewer in an exported page, where every answer was worked out beforehand.

import { Answers, keyOf } from "./answers.js";
import { Viewer } from "./viewer.js";

const MOST_MATCHES = 40;

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function answerer({ recorded, aliases, index, homes, missing }) {
  const known = new Map(recorded.map(([question, answer]) => [keyOf(question), answer]));
  for (const [question, same] of aliases) known.set(keyOf(question), known.get(keyOf(same)));
  const homeOf = new Map(homes);
  return (question) => {
    if (question.kind === "search") return search(index, question.text);
    if (question.kind === "node")
      return nodePanel(known.get(keyOf({ ...question, step: null })), question) ?? missing;
    const sought = question.reveal?.[0] ?? question.reveal_group;
    if (sought === undefined) return known.get(keyOf(question)) ?? missing;
    const expansion = !question.whole && homeOf.get(sought);
    return expansion ? { ...known.get(keyOf({ kind: "graph", ...expansion })), expansion } : missing;
  };
}

/** The file has one panel for a node, whichever step it is selected in. */
function nodePanel(panel, { step }) {
  if (!panel || !step?.[0]) return panel;
  const [head, ...rest] = panel.sections;
  const text = "This file shows a node as it first was, not as it is after this step.";
  return { ...panel, sections: [[...head, { type: "text", tone: "muted", text }], ...rest] };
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
const viewer = new Viewer({ onPlace() {} });
globalThis.foldlens = { viewer: () => viewer };
viewer.mountIn(document.getElementById("foldlens").attachShadow({ mode: "open" }));
viewer.open(new Answers(async (questions) => questions.map(answer)), data.features, false);
viewer.go(data.place);
