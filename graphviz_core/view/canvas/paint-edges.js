// Painting edges, and the stubs that stand in for those too long or too many to route.

import { MONO, SANS } from "./brush.js";

const LABEL_SCALE = 0.5;
const LARGEST_LABEL = 15.5; // links.py leaves room for this size, and a few letters fit at any

export function paintEdges(brush, edges, cards, look) {
  const isActive = (edge) => [look.picked, look.hovered].some((id) => id === edge.from || id === edge.to);
  const colourOf = (edge) => {
    if (look.lit.has(edge.from) && look.lit.has(edge.to)) return "heat-3";
    return edge.status ?? (isActive(edge) ? "accent" : "wire");
  };
  const routed = edges.filter((edge) => edge.path && look.sees(edge.bounds));
  const byStyle = Map.groupBy(routed, (edge) => [colourOf(edge), edge.control, edge.across].join());
  const batches = [...byStyle.values()].sort(
    ([a], [b]) => (colourOf(a) !== "wire") - (colourOf(b) !== "wire"),
  );
  for (const batch of batches) paintRouted(brush, batch, colourOf(batch[0]));
  const loose = edges.filter((edge) => !edge.path);
  for (const edge of loose.filter(isActive)) paintLoose(brush, edge, cards);
  if (look.scale < LABEL_SCALE) return;
  for (const edge of routed) paintLabel(brush, edge, colourOf(edge));
  paintStubs(brush, loose, cards);
}

/** Edges of one style are one path, so a stretch that they share is no darker than the rest. */
function paintRouted(brush, edges, colour) {
  const [{ across, control }] = edges;
  const isPlain = colour === "wire";
  const alpha = across && isPlain ? 0.55 : 1;
  const joined = (part) => new Path2D(edges.map((edge) => edge[part]).join(""));
  brush.path(joined("path"), {
    stroke: colour,
    width: isPlain ? 1.25 : 1.75,
    dash: control ? [4, 4] : [],
    alpha,
  });
  brush.path(joined("arrow"), { fill: colour, alpha });
}

function paintLabel(brush, { label }, colour) {
  if (!label || (brush.smallest > LARGEST_LABEL && label.text.length > 5)) return;
  const style = { font: [400, 11, MONO], colour: colour === "wire" ? "muted" : colour };
  brush.text(label.text, label.x, label.y, { ...style, align: label.align });
}

function paintLoose(brush, edge, cards) {
  const [from, to] = [cards.get(edge.from), cards.get(edge.to)];
  const [startX, startY, endX, endY] = [from.x + from.w, from.y + 44, to.x, to.y + 20];
  const curve = `M${startX},${startY}C${startX + 90},${startY} ${endX - 90},${endY} ${endX},${endY}`;
  brush.path(new Path2D(curve), { stroke: "accent", alpha: 0.55, dash: edge.control ? [4, 4] : [] });
  brush.path(new Path2D(`M${endX},${endY}l-7,-3.5v7z`), { fill: "accent" });
}

/** A short arrow in at the left or out at the right, with the number of edges that it stands for. */
function paintStubs(brush, loose, cards) {
  const own = loose.filter((edge) => !edge.across);
  for (const end of ["from", "to"]) {
    for (const [id, { length }] of Map.groupBy(own, (edge) => edge[end])) {
      const card = cards.get(id);
      const [x, y] = end === "from" ? [card.x + card.w, card.y + 44] : [card.x - 14, card.y + 20];
      brush.path(new Path2D(`M${x},${y}h9`), { stroke: "wire", width: 1.25 });
      brush.path(new Path2D(`M${x + 14},${y}l-6,-3v6z`), { fill: "wire" });
      const style = { font: [600, 10, SANS], colour: "muted", align: end === "from" ? "left" : "right" };
      if (length > 1) brush.text(String(length), x + (end === "from" ? 3 : 11), y - 9, style);
    }
  }
}
