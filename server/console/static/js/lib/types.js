// The parts of sluice.v1 that the console reads. JSON gives 64-bit counts as strings.

/**
 * @typedef {{ examples: string, accuracy: number, log_loss: number }} Quality
 * @typedef {{ drifting: boolean, events: string, last_example: string }} Drift
 * @typedef {{ name: string, examples: string, create_time: string, automatic: boolean }} Version
 * @typedef {{ min: number, max: number }} Range
 * @typedef {Record<string, string | number | boolean | string[] | Range>} Settings
 * @typedef {{ name: string, text?: string, category?: string, number?: number }} Field
 * @typedef {{ text: string, fields?: Field[] }} Doc
 * @typedef {{ document: Doc, labels: string[], correction?: boolean }} Example
 * @typedef {{ term: string, field: string, start: number, end: number, value: number }} Contribution
 */

/**
 * @typedef {object} ModelSummary
 * @property {string} name
 * @property {string} examples
 * @property {string} scored
 * @property {number} labels
 * @property {Quality} [recent]
 * @property {boolean} drifting
 * @property {string} memory_bytes
 * @property {string} unavailable
 */

/**
 * @typedef {object} Model
 * @property {string} name
 * @property {string} revision
 * @property {string} examples
 * @property {string} scored
 * @property {string} corrections
 * @property {Settings} settings
 * @property {{ fields: string[] }} [columns]
 * @property {Label[]} labels
 * @property {string[]} inputs
 * @property {Quality} [overall]
 * @property {Quality} [recent]
 * @property {Quality[]} curve
 * @property {Drift} [drift]
 * @property {string} buckets
 * @property {string} buckets_used
 * @property {string} memory_bytes
 * @property {Version[]} versions
 */

/**
 * @typedef {object} Label
 * @property {string} name
 * @property {string} examples
 * @property {number} precision
 * @property {number} recall
 * @property {number} recent_precision
 * @property {number} recent_recall
 */

/**
 * @typedef {object} Prediction
 * @property {string} label
 * @property {string[]} labels
 * @property {number} probability
 * @property {boolean} unsure
 * @property {number} evidence
 * @property {{ label: string, probability: number }[]} scores
 * @property {Contribution[]} contributions
 * @property {{ reason: string }} [error]
 */

/**
 * @typedef {{ text: string, kind: string, bucket: number, sign: number, value: number, count: number }} Term
 * @typedef {object} Vector
 * @property {number[]} buckets
 * @property {number[]} values
 * @property {number[]} dense
 * @property {string[]} tokens
 * @property {Term[]} terms
 * @property {{ reason: string }} [error]
 */

export {};
