// Where a canvas is. A place has the fields of `view/place.py`, and is replaced, never changed.

export const NO_SELECTION = { node: null, group: null, side: null };
export const NO_FILTER = { rule: "", name: "", caution: false };
export const FIRST_VIEW = { opened: null, aside: null, focus: null };
export const SIDES = ["before", "after"];

export const showsStep = ({ page, tab }) => page === "rewrites" && ["step", "list"].includes(tab);

/** The field that says how much of the graph on screen is drawn. */
export const expansionField = ({ page }) => (page === "rewrites" ? "whole" : "graph");

export function expanded(place, changes) {
  const field = expansionField(place);
  return { ...place, [field]: { ...place[field], ...changes } };
}

/** The question whose answer is the picture. */
export function pictureAt(place) {
  if (showsStep(place)) return { kind: "step", index: place.step, chains: place.chains || null };
  return { kind: "graph", whole: place.page === "rewrites" || null, ...place[expansionField(place)] };
}

/** The filter steers the arrow keys, so it holds only while the list that shows it does. */
export function withoutUnseenFilter(place) {
  return place.page === "rewrites" && place.tab === "list" ? place : { ...place, filter: NO_FILTER };
}
