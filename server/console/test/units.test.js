import assert from "node:assert/strict";
import { test } from "node:test";
import { bytes, percent } from "../static/js/lib/format.js";
import { Rate } from "../static/js/lib/rate.js";
import { serial } from "../static/js/lib/schedule.js";
import { ticks } from "../static/js/model/curve.js";
import { stretches } from "../static/js/model/highlight.js";

/** @type {(text: string, term: string, value: number, field?: string) => import("../static/js/lib/types.js").Contribution} */
function part(text, term, value, field = "") {
  const start = Buffer.from(text).indexOf(term);
  return { term, field, start, end: start + Buffer.byteLength(term), value };
}

test("byte offsets find their words after any kind of character", () => {
  const text = "\ufeff😀 café 退款 שלום end";
  const found = stretches(text, [part(text, "退款", 1), part(text, "שלום", -1), part(text, "end", 9, "subject")]);
  assert.equal(found.map((stretch) => stretch.text).join(""), text);
  assert.deepEqual(
    found.filter(({ strength }) => strength).map(({ text, strength }) => [text, Math.sign(strength)]),
    [
      ["退款", 1],
      ["שלום", -1],
    ],
  );
});

test("a phrase outweighs a word inside it", () => {
  const text = "not good";
  const found = stretches(text, [part(text, "good", 1), part(text, "not good", -4)]);
  assert.deepEqual(
    found.map(({ strength }) => Math.sign(strength)),
    [-1, -1],
  );
});

test("a rate follows its counter, and a rollback is no negative rate", () => {
  const rate = new Rate();
  ["0", "100", "300", "10", "20"].forEach((total, second) => rate.add(total, 1000 * second));
  assert.deepEqual(rate.history, [100, 150, 10]);
});

test("triggers during a run cause one more run", async () => {
  let runs = 0;
  const trigger = serial(async () => void runs++);
  await Promise.all([trigger(), trigger(), trigger()]);
  assert.equal(runs, 2);
});

test("figures are rounded honestly", () => {
  assert.deepEqual([0, 0.0001, 0.5, 0.99999, 1].map(percent), ["0.0%", "<0.1%", "50.0%", ">99.9%", "100.0%"]);
  assert.deepEqual(["0", "1536", "3145728"].map(bytes), ["0 B", "1.5 KiB", "3.0 MiB"]);
  assert.deepEqual(ticks(130, 2000), [0, 500, 1000, 1500, 2000]);
});
