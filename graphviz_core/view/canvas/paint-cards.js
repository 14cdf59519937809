// Painting cards and frames. `look` says what is picked, lit and measured, and how far out we are.

import { MONO, SANS } from "./brush.js";

export const CARD_HEAD = 64;
export const ROW_HEIGHT = 20;
export const FRAME_HEAD = 34;

const RADIUS = 8;
const PAD = 10;
const BAND = 21;
const DETAIL_SCALE = 0.4; // further out than this, small text cannot be read
const LARGEST_IN_FULL = 18.5; // of enlarged text, for a card to hold all of its lines
const STATUS_WORDS = { removed: "− removed", changed: "~ changed", added: "+ added" };
const FONTS = {
  op: [600, 13, SANS],
  name: [500, 14, SANS],
  title: [600, 15, SANS],
  inferred: ["italic 600", 15, SANS], // a name of our own
  small: [400, 12.5, SANS],
  strong: [600, 12, SANS],
  code: [400, 11, MONO],
};

export function paintCard(brush, card, look) {
  if (card.ghost) return paintGhost(brush, card);
  const isPicked = look.picked === card.id;
  const accent = isPicked ? "accent" : look.lit.has(card.id) ? "heat-3" : card.status;
  if (accent) brush.box(card, RADIUS, { stroke: accent, width: 8, alpha: 0.18 });
  else brush.box({ ...card, y: card.y + 1.5 }, RADIUS, { fill: "border", alpha: 0.45 });
  brush.box(card, RADIUS, { fill: card.status ? `${card.status}-wash` : "card" });
  if (!look.fadesUntouched) paintHeat(brush, card, card.costs[look.measure]);
  if (look.scale < DETAIL_SCALE) paintFromAfar(brush, card, look);
  else if (brush.smallest > LARGEST_IN_FULL) paintInBrief(brush, card, look);
  else if (card.op) paintNode(brush, card, look);
  else paintGroup(brush, card, look);
  const outline = accent ?? (look.hovered === card.id ? "wire" : "border");
  brush.box(card, RADIUS, { stroke: outline, width: isPicked ? 2 : accent ? 1.5 : 1 });
  paintProblem(brush, card);
}

/** What lies under the edges: a frame, or the second card that shows behind one that opens. */
export function paintUnderlay(brush, { frames, cards }, look) {
  for (const frame of frames) {
    const isPicked = look.picked === frame.id;
    brush.box(frame, 12, {
      fill: frame.ground,
      stroke: isPicked ? "accent" : "border",
      width: isPicked ? 2 : 1,
    });
  }
  for (const { x, y, w } of cards.filter((card) => card.opens && !card.ghost)) {
    brush.box({ x: x + 6, y: y - 4, w: w - 12, h: 12 }, 6, { fill: "card", stroke: "border" });
  }
}

/** It lies over the edges, which pass behind its words. */
export function paintFrameHeading(brush, frame, look) {
  const { x, y, w } = frame;
  const middle = y + 18;
  const left = x + (frame.opens ? 30 : 16);
  if (frame.opens) {
    brush.box({ x: x + 10, y: middle - 9, w: 20, h: 18 }, 0, { fill: frame.ground });
    brush.path(new Path2D(`M${x + 14},${middle - 2}l4,4l4,-4`), { stroke: "muted", width: 1.5 });
  }
  const title = { font: titleFont(frame), colour: "text", room: w - 50, backing: frame.ground };
  const room = Math.min(x + w - left - brush.text(frame.label, left, middle, title) - 26, w / 2 - 30);
  const [kind, cost] = [frame.op ?? frame.count, frame.costs[look.measure]?.text];
  const notes = [kind && cost && `${kind} · ${cost}`, cost, kind].filter(Boolean);
  const note = notes.find((text) => brush.measure(text, FONTS.small) <= room);
  const style = { font: FONTS.small, colour: "muted", align: "right", backing: frame.ground };
  if (note) brush.text(note, x + w - 14, middle, style);
  paintProblem(brush, frame);
}

function titleFont(group) {
  return group.inferred ? FONTS.inferred : FONTS.title;
}

function paintGhost(brush, card) {
  brush.box(card, RADIUS, { stroke: "wire", alpha: 0.55, dash: [4, 4] });
  const style = { font: FONTS.small, colour: "muted", align: "center", room: card.w - 2 * PAD };
  const [x, y, spread] = [card.x + card.w / 2, card.y + card.h / 2, Math.max(8.5, 0.55 * brush.smallest)];
  if (4 * spread > card.h + 4) return;
  brush.text(card.label, x, y - spread, style);
  brush.text(card.ghost, x, y + spread, { ...style, colour: "wire" });
}

function paintFromAfar(brush, card, look) {
  const { x, y, w, h } = card;
  const colour = card.op ? paintBand(brush, card, h, look) : "text";
  if (look.scale < 0.14 || brush.smallest > h) return;
  const style = { font: [600, 28, SANS], colour, align: "center", room: w - PAD };
  brush.text(card.op ?? card.label, x + w / 2, y + h / 2, style);
}

/** Returns the colour for text on it. */
function paintBand(brush, { x, y, w, h, status, colour }, height, look) {
  const isFaded = look.fadesUntouched && !status;
  const corners = height < h ? [RADIUS, RADIUS, 0, 0] : RADIUS;
  brush.box({ x, y, w, h: height }, corners, { fill: status ?? colour, alpha: isFaded ? 0.2 : 1 });
  return isFaded ? "muted" : `on-${status ?? "colour"}`;
}

/** The op on its band. Where room is short, a sign stands for the word beside it. */
function paintHeader(brush, card, height, look) {
  const { x, w, op, status } = card;
  const [colour, y] = [paintBand(brush, card, height, look), card.y + height / 2 + 0.5];
  const word = STATUS_WORDS[status] ?? (card.opens ? "open ›" : "");
  const fits = brush.measure(op, FONTS.op) + brush.measure(word, FONTS.strong) <= w - 2.5 * PAD;
  const aside = status && !fits ? word[0] : word;
  const taken = brush.text(aside, x + w - PAD, y, { font: FONTS.strong, colour, align: "right" });
  brush.text(op, x + PAD, y, { font: FONTS.op, colour, room: w - 2.5 * PAD - taken });
}

function paintNode(brush, card, look) {
  const { x, y, w } = card;
  paintHeader(brush, card, BAND, look);
  paintLabel(brush, card, x + PAD, y + 34, { font: FONTS.name, room: w - 2 * PAD });
  paintTensorLine(brush, card, y + 52, look);
  card.rows.forEach((row, index) => paintRow(brush, card, row, y + CARD_HEAD + index * ROW_HEIGHT, look));
}

/** Its short form keeps the words that tell it from its neighbours. */
function paintLabel(brush, { label, short }, x, y, { font, room }) {
  brush.text(brush.measure(label, font) > room ? short : label, x, y, { font, colour: "text", room });
}

/** Fewer lines, in place of smaller text. */
function paintInBrief(brush, card, look) {
  const { x, y, w, h, rows } = card;
  const line = 1.07 * brush.smallest;
  paintHeader(brush, card, line, look);
  const value = rows.find((row) => !row.node)?.value || null;
  const lines = [
    [card.label, FONTS.name],
    [value ?? card.shape, FONTS.code],
  ].slice(0, Math.floor(h / line) - 1);
  lines.forEach(([text, font], index) => {
    const style = { font, colour: "text", room: w - 2 * PAD };
    const middle = y + line + ((index + 0.5) * (h - line)) / lines.length;
    const shorten = value ? fewerElements : fewerFormulas;
    brush.text(index ? shorten(brush, text, style) : text, x + PAD, middle, style);
  });
}

function paintRow(brush, { x, w }, row, top, look) {
  const middle = top + ROW_HEIGHT / 2;
  const wash = row.node && row.node === look.node ? "accent" : row.status;
  if (wash) brush.box({ x: x + 1, y: top, w: w - 2, h: ROW_HEIGHT - 1 }, 4, { fill: `${wash}-wash` });
  brush.path(new Path2D(`M${x},${top}h${w}`), { stroke: "line" });
  const mark = { font: FONTS.strong, colour: row.status === "changed" ? "changed-text" : row.status };
  if (row.status) brush.text(STATUS_WORDS[row.status][0], x + PAD, middle, mark);
  else brush.path(new Path2D(`M${x + PAD},${middle}l3,-3l3,3l-3,3z`), { fill: "wire" });
  const label = brush.text(row.label, x + 22, middle, { font: FONTS.small, colour: "muted", room: w / 2 });
  const value = { font: FONTS.code, colour: "text", align: "right", room: w - label - 40 };
  brush.text(fewerElements(brush, row.value, value), x + w - PAD, middle, value);
}

/** A list that is too long loses whole elements from its end, since half a number would read as another. */
function fewerElements(brush, text, { font, room }) {
  const elements = text.split(", ");
  let shown = text;
  while (elements.length > 1 && brush.measure(shown, font) > room) {
    elements.pop();
    shown = `${elements.join(", ")}, …]`;
  }
  return shown !== text && brush.measure(shown, font) > room ? "[…]" : shown;
}

function paintGroup(brush, card, look) {
  const { x, y, w } = card;
  brush.path(new Path2D(`M${x + 13},${y + 11}l4,4l-4,4`), { stroke: "muted", width: 1.5 });
  const spare = w - 56 - brush.measure(card.label, FONTS.title) - brush.measure(card.count, FONTS.strong);
  const count = spare > 0 ? [[null, card.count]] : [];
  let right = x + w - 8;
  for (const [status, text] of card.tallies.length ? card.tallies.toReversed() : count) {
    const width = brush.measure(text, FONTS.strong) + 14;
    const pill = { x: right - width, y: y + 6, w: width, h: 18 };
    brush.box(pill, 9, { fill: status ?? "wash" });
    const colour = status ? `on-${status}` : "muted";
    brush.text(text, pill.x + 7, y + 15.5, { font: FONTS.strong, colour });
    right -= width + 4;
  }
  paintLabel(brush, card, x + 26, y + 15, { font: titleFont(card), room: right - x - 28 });
  const small = { font: FONTS.small, colour: "muted" };
  const parameters = look.measure === "parameters" ? null : card.costs.parameters?.text;
  const taken = brush.text(parameters, x + w - PAD, y + 34, { ...small, align: "right" });
  const room = w - 2.5 * PAD - taken;
  brush.text(fewerKinds(brush, card.contents, room), x + PAD, y + 34, { ...small, room });
  paintTensorLine(brush, card, y + 51, look);
}

/** `2× Conv, Relu` becomes `2× Conv…`. */
function fewerKinds(brush, contents, room) {
  const kinds = contents.split(", ");
  let shown = contents;
  while (kinds.length > 1 && brush.measure(shown, FONTS.small) > room) {
    kinds.pop();
    shown = `${kinds.join(", ")}…`;
  }
  return shown;
}

function paintTensorLine(brush, card, y, look) {
  const cost = card.costs[look.measure];
  const colour = cost?.share > 0.75 && !look.fadesUntouched ? "heat-4" : "muted";
  const style = { font: FONTS.strong, colour, align: "right" };
  const right = card.x + card.w - PAD;
  let left = card.x + PAD;
  const shape = card.shape ?? "";
  const needs = brush.measure(shape, FONTS.code) + brush.measure(cost?.text, FONTS.strong) + 4;
  const hasCost = cost && (!brush.smallest || left + needs <= right);
  const end = right - (hasCost ? brush.text(cost.text, right, y, style) + 4 : 0);
  if (card.dtype && left + brush.measure(card.dtype + shape, FONTS.code) + 4 <= end) {
    left += brush.text(card.dtype, left, y, { font: FONTS.code, colour: "muted" }) + 4;
  }
  const plain = { font: card.dtype ? FONTS.code : FONTS.small, colour: "text", room: end - left };
  brush.text(fewerFormulas(brush, shape, plain), left, y, plain);
}

/** A shape that is too long loses its longest formulas: `[batch,16,…,…]`. */
function fewerFormulas(brush, shape, { font, room }) {
  if (!shape?.startsWith("[") || brush.measure(shape, font) <= room) return shape;
  const sizes = [];
  const isOpen = (formula) => formula.split("(").length > formula.split(")").length;
  for (const piece of shape.slice(1, -1).split(",")) {
    sizes.push(sizes.length && isOpen(sizes.at(-1)) ? `${sizes.pop()},${piece}` : piece);
  }
  const joined = () => `[${sizes.join(",")}]`;
  for (const size of sizes.filter(isNaN).sort((a, b) => b.length - a.length)) {
    if (brush.measure(joined(), font) > room) sizes[sizes.indexOf(size)] = "…";
  }
  return joined();
}

/** Solid for an exact cost, broken for a lower bound, grey dots for an unknown one, and none for zero. */
function paintHeat(brush, { x, y, w, h }, cost) {
  if (!cost) return;
  const { context } = brush;
  context.save();
  context.beginPath();
  context.roundRect(x, y, w, h, RADIUS);
  context.clip();
  const strip = (share) => new Path2D(`M${x},${y + h - 2}h${Math.max(share * w, 9)}`);
  if (cost.share === null) {
    brush.path(strip(1), { stroke: "wire", width: 3, dash: [2, 4] });
  } else {
    const stroke = `heat-${Math.max(1, Math.ceil(cost.share * 4))}`;
    brush.path(strip(cost.share), { stroke, width: 5, dash: cost.exact ? [] : [10, 2] });
  }
  context.restore();
}

function paintProblem(brush, { x, y, w, problem }) {
  if (!problem) return;
  const status = problem === "error" ? "removed" : "changed";
  const radius = problem === "error" ? 9 : 3;
  brush.box({ x: x + w - 11, y: y - 9, w: 18, h: 18 }, radius, {
    fill: status,
    stroke: "canvas",
    width: 1.5,
  });
  brush.text("!", x + w - 2, y + 0.5, { font: [700, 13, SANS], colour: `on-${status}`, align: "center" });
}
