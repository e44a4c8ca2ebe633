// The list of models, or the welcome when there is none.

import { listModels } from "../lib/api.js";
import { h, refill } from "../lib/dom.js";
import { bytes, count, NONE } from "../lib/format.js";
import { Rate } from "../lib/rate.js";
import { poll } from "../lib/schedule.js";
import { badge, columns, hint, meter, numberCell, outcome, perSecond, scrollingTable } from "../lib/widgets.js";
import { welcome } from "./welcome.js";

/** @import { ModelSummary } from "../lib/types.js" */

/** @param {AbortSignal} signal */
export function modelsPage(signal) {
  const problem = outcome();
  const rows = h("tbody");
  const head = columns("Model", "State", "Recent accuracy", ">Learning", ">Scoring", ">Examples", ">Labels", ">Memory");
  const list = h("div", { class: "card models", hidden: true }, scrollingTable("Models", head, rows));
  const start = welcome();
  start.hidden = true;
  /** @type {Map<string, { learned: Rate, scored: Rate }>} */
  const rates = new Map();

  /** @param {ModelSummary} model */
  function row(model) {
    const rate = rates.get(model.name) ?? { learned: new Rate(), scored: new Rate() };
    rates.set(model.name, rate);
    rate.learned.add(model.examples);
    rate.scored.add(model.scored);
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, h("a", { href: `#/models/${model.name}`, "data-key": model.name }, model.name)),
      h("td", {}, state(model)),
      h("td", {}, model.recent && Number(model.recent.examples) > 0 ? meter(model.recent.accuracy) : NONE),
      [
        perSecond(rate.learned),
        perSecond(rate.scored),
        count(model.examples),
        count(model.labels),
        bytes(model.memory_bytes),
      ].map(numberCell),
    );
  }

  async function refresh() {
    const models = await listModels();
    start.hidden = models.length > 0;
    list.hidden = !start.hidden;
    refill(rows, models.map(row));
  }
  void poll(() => problem.of(refresh), signal);
  return h("div", { class: "stack" }, h("h1", {}, "Models"), problem.element, list, start);
}

/** @param {ModelSummary} model */
function state(model) {
  if (model.unavailable) return [badge("Unavailable", "bad"), hint(model.unavailable)];
  if (model.drifting) return badge("Drifting", "warn");
  return model.labels < 2 ? badge("New") : badge("Steady", "good");
}
