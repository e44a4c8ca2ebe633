// The cosine between each pair of documents.

import { h } from "../lib/dom.js";
import { letter } from "./documents.js";

/** @import { Vector } from "../lib/types.js" */

/** @type {(a: Vector, b: Vector) => number} */
function dot(a, b) {
  const values = new Map(b.buckets.map((bucket, i) => [bucket, b.values[i]]));
  const sparse = a.buckets.reduce((sum, bucket, i) => sum + a.values[i] * (values.get(bucket) ?? 0), 0);
  return a.dense.reduce((sum, value, i) => sum + value * (b.dense[i] ?? 0), sparse);
}

/** @type {(a: Vector, b: Vector) => HTMLElement} */
function cell(a, b) {
  const cosine = dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0;
  const element = h("td", { class: cosine < 0 ? "against" : "for" }, cosine.toFixed(3));
  element.style.setProperty("--strength", String(Math.abs(cosine)));
  return element;
}

/** @param {Vector[]} vectors */
export function cosineTable(vectors) {
  const head = h(
    "tr",
    {},
    h("td"),
    vectors.map((_, i) => h("th", { scope: "col" }, letter(i))),
  );
  const rows = vectors.map((a, i) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, letter(i)),
      vectors.map((b) => cell(a, b)),
    ),
  );
  return h("table", { class: "cosines" }, h("thead", {}, head), h("tbody", {}, rows));
}
