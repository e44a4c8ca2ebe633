// Scores a text as it is typed, and teaches the model the right label.

import { learn, score } from "../lib/api.js";
import { h, refill } from "../lib/dom.js";
import { serial } from "../lib/schedule.js";
import { card, outcome, quoted } from "../lib/widgets.js";
import { probabilities, reasons, verdict } from "./answer.js";
import { editor } from "./editor.js";
import { fieldInputs } from "./fields.js";

/** @import { Model, Prediction } from "../lib/types.js" */

const TOP = 5;

/** @type {(name: string, changed: () => void) => import("./page.js").Panel} */
export function scorerCard(name, changed) {
  const [box, fields, problem, taught] = [editor(), fieldInputs(), outcome(), outcome()];
  const summary = h("div", { class: "verdict row", role: "status" });
  const scores = h("ul", { class: "scores", "aria-label": "Probabilities" });
  const why = h("ul", { class: "chips", "aria-label": "What decided" });
  const known = h("datalist", { id: "known-labels" });
  const other = h("input", {
    list: known.id,
    required: true,
    dir: "auto",
    placeholder: "Any other label",
    "aria-label": "Any other label",
  });
  const form = h("form", { class: "inline" }, other, known, h("button", {}, "Teach"));
  const answer = h("div", { class: "stack", hidden: true }, summary, why, scores);
  /** @type {Model | undefined} */
  let model;
  /** @type {Prediction | undefined} */
  let prediction;
  let teaching = false;

  const multiLabel = () => !!model?.settings.multi_label;

  function typed() {
    const doc = { text: box.input.value, fields: fields.values() };
    return doc.text.trim() || doc.fields.length > 0 ? doc : undefined;
  }

  async function predict() {
    let doc, latest;
    try {
      doc = typed();
      latest = doc && (await score(name, doc, TOP));
    } finally {
      show(doc?.text ?? "", latest);
    }
  }
  const rescore = serial(() => problem.of(predict));

  /** @type {(text: string, latest?: Prediction) => void} */
  function show(text, latest) {
    prediction = latest;
    answer.hidden = !latest;
    box.highlight(text, latest?.contributions ?? []);
    if (!latest) return;
    refill(summary, verdict(latest, multiLabel()));
    refill(why, reasons(latest));
    refill(
      scores,
      probabilities(latest, multiLabel(), (label) => correct(label, true)),
    );
  }

  /**
   * On a multi-label model, the label joins those that apply, or is toggled.
   * @type {(label: string, toggle: boolean) => Promise<void>}
   */
  async function correct(label, toggle) {
    if (teaching) return; // a double click teaches once
    teaching = true;
    await taught.of(async () => {
      const doc = typed();
      if (!doc) throw new Error("Type a text first.");
      const labels = new Set(multiLabel() ? prediction?.labels : []);
      if (!(toggle && labels.delete(label))) labels.add(label);
      await learn(name, [{ document: doc, labels: [...labels], correction: true }]);
      other.value = "";
      changed();
      await rescore();
      return ["Learned as ", quoted([...labels].join(", ") || "no label"), "."];
    });
    teaching = false;
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void correct(other.value, false);
  });
  for (const element of [box.element, fields.element]) {
    element.addEventListener("input", () => {
      taught.element.replaceChildren();
      void rescore();
    });
  }

  const legend = h(
    "div",
    { class: "row hint", "aria-hidden": "true" },
    h("mark", { class: "for" }, "for"),
    h("mark", { class: "against" }, "against"),
  );
  return {
    element: card("Try it", legend, box.element, fields.element, problem.element, answer, form, taught.element),
    update(latest) {
      // An encoder may charge for each call, so others' learning does not cause one.
      if (model && model.revision !== latest.revision && !latest.settings.embedding) void rescore();
      model = latest;
      fields.update(latest);
      refill(
        known,
        latest.labels.map((label) => h("option", { value: label.name })),
      );
    },
  };
}
