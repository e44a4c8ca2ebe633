// Times the Node client, from an array of raw texts to an array of labels.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client } from "sluice-client";

const lines = readFileSync(process.argv[2], "utf8").split("\n").slice(0, -1);
const examples = lines.map((line) => line.split(/\t(.*)/s)).map(([label, text]) => ({ label, text }));
const texts = examples.map((example) => example.text);
const client = new Client(process.env.SLUICE_SERVER);

async function median(run) {
  const rates = [];
  for (let pass = 0; pass < 5; pass++) {
    const start = performance.now();
    assert.equal(await run(`node-${pass}`), texts.length);
    rates.push((1000 * texts.length) / (performance.now() - start));
  }
  return rates.sort((a, b) => a - b)[2].toFixed(0).padStart(12);
}

const learn = await median(async (model) => (await client.learn(model, examples)).learned);
const score = await median(async (model) => {
  const labels = [];
  for await (const { label } of client.score(model, texts)) labels.push(label);
  return labels.length;
});
console.log("typescript".padEnd(20), learn, score);
client.close();
