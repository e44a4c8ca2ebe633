// Inputs for the named fields that a model has learned from.

import { h } from "../lib/dom.js";
import { quoted } from "../lib/widgets.js";

/** @import { Field, Model } from "../lib/types.js" */

const KINDS = ["text", "category", "number"];
const MOST_FIELDS = 40;

export function fieldInputs() {
  const element = h("details", { class: "fields", hidden: true }, h("summary", {}, "Fields"));
  /** @type {Map<string, { input: HTMLInputElement, kind: HTMLSelectElement }>} */
  const controls = new Map();

  /** @type {(name: string, model: Model) => void} */
  function add(name, { columns, inputs }) {
    const input = h("input", { dir: "auto" });
    const kinds = KINDS.map((kind) => h("option", { selected: columns?.fields.includes(`${name}:${kind}`) }, kind));
    const kind = h("select", { "aria-label": `Kind of ${name}` }, kinds);
    controls.set(name, { input, kind });
    element.append(h("div", { class: "inline" }, h("label", {}, quoted(name), input), kind));
    element.hidden = false;
    element.open ||= !inputs.includes("text");
  }

  return {
    element,
    /** @param {Model} model */
    update(model) {
      for (const name of model.inputs.slice(0, MOST_FIELDS)) {
        if (name !== "text" && name !== "vector" && !controls.has(name)) add(name, model);
      }
    },
    /** @returns {Field[]} */
    values() {
      return [...controls]
        .filter(([, { input }]) => input.value.trim())
        .map(([name, { input, kind }]) => {
          if (kind.value !== "number") return { name, [kind.value]: input.value };
          if (!Number.isFinite(Number(input.value))) throw new Error(`The field ${name} needs a number.`);
          return { name, number: Number(input.value) };
        });
    },
  };
}
