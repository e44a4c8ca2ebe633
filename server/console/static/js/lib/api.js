// The server's HTTP/JSON API. Paths are relative, so a proxy may add a prefix.

import { askForToken, token } from "./token.js";

/** @import { Doc, Example, Model, ModelSummary, Prediction, Settings, Vector } from "./types.js" */

const TIMEOUT_MS = 60_000;

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
async function call(method, path, body) {
  for (;;) {
    const sent = token();
    const response = await fetch(`v1/${path}`, {
      method,
      headers: { "Content-Type": "application/json", ...(sent && { Authorization: `Bearer ${sent}` }) },
      body: body && JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => {
      throw new Error("The server cannot be reached. Check that sluice serve is running.");
    });
    const answer = await response.json().catch(() => ({}));
    if (response.ok) return answer;
    if (response.status !== 401) throw new Error(answer.message ?? `The server answered ${response.status}.`);
    if (sent === token()) await askForToken();
  }
}

/** @param {string} name */
const model = (name) => `models/${encodeURIComponent(name)}`;

/** @returns {Promise<ModelSummary[]>} */
export const listModels = async () => (await call("GET", "models")).models;

/** @type {(name: string) => Promise<Model>} */
export const getModel = async (name) => (await call("GET", model(name))).model;

/** @type {(name: string) => Promise<void>} */
export const createModel = (name) => call("POST", "models", { model: name });

/** @type {(name: string, tag: string) => Promise<void>} */
export const tagModel = (name, tag) => call("POST", `${model(name)}/tags`, { name: tag });

/** @type {(name: string, tag: string) => Promise<{ undo: string }>} */
export const rollBack = (name, tag) => call("POST", `${model(name)}:rollback`, { name: tag });

/** @type {(pipeline: { model?: string, settings?: Settings }, documents: Doc[]) => Promise<{ vectors: Vector[], settings: Settings }>} */
export const vectorize = (pipeline, documents) =>
  call("POST", "text:vectorize", { ...pipeline, documents, terms: true });

/** @type {(name: string, examples: Example[]) => Promise<void>} */
export async function learn(name, examples) {
  const { rejected } = await call("POST", `${model(name)}:learn`, { examples });
  if (rejected.length > 0) throw new Error(rejected[0].reason);
}

/** @type {(name: string, doc: Doc, top: number) => Promise<Prediction>} */
export async function score(name, doc, top) {
  const { predictions } = await call("POST", `${model(name)}:score`, { documents: [doc], top, explain: true });
  if (predictions[0].error) throw new Error(predictions[0].error.reason);
  return predictions[0];
}
