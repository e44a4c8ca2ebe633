// The cosine between each pair of documents.

import { h } from "../lib/dom.js";
import { letter } from "./documents.js";

/** @import { Vector } from "../lib/types.js" */

/** @param {number[]} values */
function unit(values) {
  const length = Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));
  return values.map((value) => value / length || 0);
}

/**
 * Joins the sparse and the dense part, each at length 1, as the Similarity call does.
 * @param {Vector} vector
 * @returns {Map<number, number>} a unit vector, by bucket; dense dimensions have negative keys
 */
function direction({ buckets, values, dense }) {
  const keys = [...buckets, ...dense.map((_, i) => -1 - i)];
  return new Map(unit([...unit(values), ...unit(dense)]).map((value, i) => [keys[i], value]));
}

/** @type {(a: Map<number, number>, b: Map<number, number>) => HTMLElement} */
function cell(a, b) {
  const cosine = [...a].reduce((sum, [key, value]) => sum + value * (b.get(key) ?? 0), 0);
  const element = h("td", { class: cosine < 0 ? "against" : "for" }, cosine.toFixed(3));
  element.style.setProperty("--strength", String(Math.abs(cosine)));
  return element;
}

/** @param {Vector[]} vectors */
export function cosineTable(vectors) {
  const directions = vectors.map(direction);
  const head = h(
    "tr",
    {},
    h("td"),
    vectors.map((_, i) => h("th", { scope: "col" }, letter(i))),
  );
  const rows = directions.map((a, i) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, letter(i)),
      directions.map((b) => cell(a, b)),
    ),
  );
  return h("table", { class: "cosines" }, h("thead", {}, head), h("tbody", {}, rows));
}
