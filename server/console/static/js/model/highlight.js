// Finds the stretches of a text that spoke for or against a label.

/** @import { Contribution } from "../lib/types.js" */
/** @typedef {{ text: string, strength: number }} Stretch strength runs from -1 to 1, and is 0 where nothing is marked */

/** Parts weaker than this share of the strongest stay unmarked. */
const FAINTEST = 0.15;

/**
 * Cuts a text into stretches. A phrase's value is spread over its length, and
 * overlapping terms add up.
 * @param {string} text
 * @param {Contribution[]} contributions with offsets in bytes of UTF-8
 * @returns {Stretch[]}
 */
export function stretches(text, contributions) {
  const bytes = new TextEncoder().encode(text);
  const placed = contributions.filter(({ field, start, end }) => !field && start < end);
  const pull = new Float64Array(bytes.length);
  for (const { start, end, value } of placed) {
    // The square root keeps long words from fading and long phrases from dominating.
    const share = value / Math.sqrt(end - start);
    for (let i = start; i < end; i++) pull[i] += share;
  }
  const strongest = pull.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const cuts = [...new Set([0, bytes.length, ...placed.flatMap(({ start, end }) => [start, end])])].sort(
    (a, b) => a - b,
  );
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return cuts.slice(1).map((end, i) => {
    const part = decoder.decode(bytes.subarray(cuts[i], end), { stream: true });
    const strength = pull[cuts[i]] / strongest;
    return { text: part, strength: Math.abs(strength) >= FAINTEST && part.trim() ? strength : 0 };
  });
}
