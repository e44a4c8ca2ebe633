// A model's kept versions: tag one, or roll back to one.

import { rollBack, tagModel } from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h, refill } from "../lib/dom.js";
import { plural, time } from "../lib/format.js";
import { badge, card, hint, outcome } from "../lib/widgets.js";

/** @import { Version } from "../lib/types.js" */

/** @type {(name: string, changed: () => void) => import("./page.js").Panel} */
export function versionsCard(name, changed) {
  const result = outcome();
  const list = h("ul", { class: "versions scroll" });
  const input = h("input", { required: true, placeholder: "Name the present state", "aria-label": "Version name" });

  async function tag() {
    await tagModel(name, input.value.trim());
    input.value = "";
    changed();
  }

  /** @param {Version} version */
  async function restore(version) {
    const effect = `${name} returns to how it was after ${plural(version.examples, "example")}. Its present state is kept as a version, so this can be undone.`;
    if (!(await ask(`Roll back to ${version.name}?`, [h("p", {}, effect)], { action: "Roll back", cancellable: true })))
      return;
    const { undo } = await rollBack(name, version.name);
    changed();
    return `Rolled back. To undo this, roll back to ${undo}.`;
  }

  /** @param {Version} version */
  function item(version) {
    const title = h("div", { class: "row" }, h("strong", {}, version.name), version.automatic && badge("automatic"));
    const button = { class: "small", "data-key": version.name, "aria-label": `Roll back to ${version.name}` };
    return h(
      "li",
      {},
      h("div", {}, title, hint(`${plural(version.examples, "example")} · ${time(version.create_time)}`)),
      h("button", { ...button, onclick: () => result.of(() => restore(version)) }, "Roll back"),
    );
  }

  const form = h("form", { class: "inline" }, input, h("button", {}, "Tag"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void result.of(tag);
  });
  return {
    element: card("Versions", false, list, form, result.element),
    update({ versions }) {
      refill(
        list,
        versions.toReversed().map(item),
        versions.length === 0 && h("li", { class: "hint" }, "None yet. Tag one now, and you can return to it later."),
      );
    },
  };
}
