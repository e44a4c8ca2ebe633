// Each document's tokens and terms.

import { h } from "../lib/dom.js";
import { count, plural, signed } from "../lib/format.js";
import { badge, card, columns, hint, numberCell, quoted, scrollingTable } from "../lib/widgets.js";
import { letter } from "./documents.js";

/** @import { Term, Vector } from "../lib/types.js" */

const MOST_SHOWN = 300;

/** @param {Term} term */
const identity = (term) => `${term.kind}:${term.text}`;

/**
 * Words come first, then their n-grams, then the rest.
 * @param {Term} term
 */
const rank = ({ kind }) => ({ word: 0, ngram: 1 })[kind] ?? 2;

/** @param {Vector[]} vectors */
export function termCards(vectors) {
  const uses = vectors.flatMap(({ terms }, owner) => terms.map((term) => ({ term, owner })));
  const byBucket = Map.groupBy(uses, ({ term }) => term.bucket);

  /** @type {(term: Term, owner: number) => HTMLElement} */
  function row(term, owner) {
    const mates = byBucket.get(term.bucket) ?? [];
    const sharers = mates.filter((mate) => mate.owner !== owner && identity(mate.term) === identity(term));
    const rival = mates.find((mate) => identity(mate.term) !== identity(term));
    const notes = [
      sharers.length > 0 && badge(`also in ${sharers.map((mate) => letter(mate.owner)).join(", ")}`, "good"),
      rival && h("span", { class: "badge warn" }, "collides with “", quoted(rival.term.text), "”"),
    ];
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, h("div", { class: "row" }, h("code", {}, quoted(term.text)), notes)),
      h("td", { class: "hint" }, term.kind),
      [count(term.count), String(term.bucket), term.sign < 0 ? "−" : "+", signed(term.value, 3)].map(numberCell),
    );
  }

  return vectors.map(({ tokens, terms, buckets, error }, owner) => {
    const title = `Document ${letter(owner)}`;
    if (error) return card(title, false, h("p", { class: "notice bad" }, error.reason));
    const ordered = terms.toSorted((a, b) => rank(a) - rank(b));
    const rows = ordered.slice(0, MOST_SHOWN).map((term) => row(term, owner));
    return card(
      title,
      hint(
        [plural(tokens.length, "token"), plural(terms.length, "term"), plural(buckets.length, "bucket")].join(" · "),
      ),
      h(
        "ul",
        { class: "chips", "aria-label": "Tokens" },
        tokens.slice(0, MOST_SHOWN).map((token) => h("li", { class: "chip" }, quoted(token))),
      ),
      rows.length > 0 &&
        scrollingTable(
          `Terms of ${title}`,
          columns("Term", "Kind", ">Count", ">Bucket", ">Sign", ">Weight"),
          h("tbody", {}, rows),
        ),
      Math.max(tokens.length, terms.length) > MOST_SHOWN && hint(`Showing the first ${MOST_SHOWN}.`),
    );
  });
}
