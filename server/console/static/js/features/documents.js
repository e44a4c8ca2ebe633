// The documents that the feature view compares.

import { fill, h } from "../lib/dom.js";
import { card } from "../lib/widgets.js";

const MOST = 6;
/** Kept here, so that they outlast a visit to another page. */
const texts = [
  "The parcel arrived late and damaged.",
  "My parcels are arriving late again!",
  "Please refund the café's second invoice.",
];

/** @param {number} index */
export const letter = (index) => String.fromCharCode(65 + index);

/** @param {() => void} changed */
export function documentInputs(changed) {
  const list = h("div", { class: "stack tight" });
  const add = h("button", { class: "small", onclick: () => splice(texts.length, 0, "") }, "Add");

  /** @type {(index: number, remove: number, ...insert: string[]) => void} */
  function splice(index, remove, ...insert) {
    texts.splice(index, remove, ...insert);
    draw();
    list.querySelectorAll("textarea")[Math.min(index, texts.length - 1)].focus();
    changed();
  }

  /** @type {(text: string, index: number) => HTMLElement} */
  function row(text, index) {
    const input = h(
      "textarea",
      { rows: 1, dir: "auto", spellcheck: "false", "aria-label": `Document ${letter(index)}` },
      text,
    );
    input.addEventListener("input", () => {
      texts[index] = input.value;
      changed();
    });
    const remove = {
      class: "quiet",
      "aria-label": `Remove document ${letter(index)}`,
      disabled: texts.length === 1,
      onclick: () => splice(index, 1),
    };
    return h(
      "div",
      { class: "inline" },
      h("span", { class: "letter", "aria-hidden": "true" }, letter(index)),
      input,
      h("button", remove, "×"),
    );
  }

  function draw() {
    fill(list, texts.map(row));
    add.disabled = texts.length === MOST;
  }
  draw();
  return { element: card("Documents", add, list), values: () => texts.map((text) => ({ text })) };
}
