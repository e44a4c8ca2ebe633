// Draws a prediction: the verdict, each label's probability, and the reasons.

import { h } from "../lib/dom.js";
import { percent, signed } from "../lib/format.js";
import { badge, meter, quoted } from "../lib/widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Prediction } from "../lib/types.js" */

const MOST_REASONS = 5;

/** @type {(prediction: Prediction, multiLabel: boolean) => Child[]} */
export function verdict({ label, labels, unsure, evidence }, multiLabel) {
  if (!label) return [h("span", { class: "hint" }, "This model knows no label yet. Teach it one below.")];
  const names = multiLabel ? labels : [label];
  return [
    names.map((name) => h("strong", {}, quoted(name))),
    names.length === 0 && h("strong", {}, "No label applies"),
    unsure && badge("unsure", "warn"),
    h("span", { class: "hint" }, `The model has seen ${percent(evidence)} of these features.`),
  ];
}

/** @type {(prediction: Prediction, multiLabel: boolean, choose: (label: string) => void) => HTMLElement[]} */
export function probabilities({ label: best, labels, scores }, multiLabel, choose) {
  return scores.map(({ label, probability }) => {
    const applies = multiLabel ? labels.includes(label) : label === best;
    const [ifApplies, ifNot] = multiLabel ? ["Remove", "Add"] : ["Confirm", "Relabel as"];
    const action = applies ? ifApplies : ifNot;
    const button = {
      class: "small",
      "data-key": label,
      "aria-label": `${action} ${label}`,
      onclick: () => choose(label),
    };
    return h(
      "li",
      { class: applies && "applies" },
      quoted(label),
      meter(probability),
      h("button", button, action.replace(/ as$/, "")),
    );
  });
}

/** @type {(prediction: Prediction) => HTMLElement[]} */
export const reasons = ({ contributions }) =>
  contributions
    .slice(0, MOST_REASONS)
    .map(({ term, field, value }) =>
      h(
        "li",
        { class: `chip ${value > 0 ? "for" : "against"}` },
        quoted([field, term].filter(Boolean).join(": ")),
        h("span", { class: "figure" }, signed(value, 2)),
      ),
    );
