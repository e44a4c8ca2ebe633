// Drives the console in Chromium, against the real server.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { sampleTickets } from "../static/js/models/sample.js";
import { launchBrowser, startServer } from "../tools/harness.js";

/** @import { Browser, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */

/** @type {Browser} */
let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

/**
 * Gives a test a server and a tab of its own. The test fails if a script throws,
 * breaks the security policy or asks another origin for anything.
 * @param {TestContext} t
 * @param {string} [tokens]
 */
async function setUp(t, tokens) {
  const server = await startServer(tokens);
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => request.url().startsWith(server.url) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    await server.stop();
    assert.deepEqual(faults, []);
  });
  return { server, page };
}

/** @type {(times: number, ...rows: string[][]) => object} */
const examples = (times, ...rows) => ({
  examples: Array(times)
    .fill(rows.map(([text, ...labels]) => ({ document: { text }, labels })))
    .flat(),
});

/** @type {(page: Page, label: string) => Promise<void>} */
const verdictIs = (page, label) => page.locator(".verdict").getByText(label, { exact: true }).waitFor();

/** @type {(page: Page, name: string) => Promise<void>} */
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/**
 * Checks the present page in both themes, wide and narrow.
 * @param {Page} page
 */
async function checkAccessibility(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of /** @type {const} */ ([
    ["dark", 340],
    ["light", 1280],
  ])) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = /** @type {axe.AxeResults} */ (await page.evaluate("axe.run()"));
    assert.deepEqual(
      violations.flatMap(({ id, nodes }) => nodes.map((node) => `${colorScheme} ${id}: ${node.html}`)),
      [],
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, "the page scrolls sideways");
  }
}

test("a newcomer makes a demo model, scores a text and corrects it by keyboard", async (t) => {
  const { server, page } = await setUp(t);
  await page.goto(server.url);
  await page.getByText(`curl ${server.url}v1/models/tickets:learn`).waitFor();
  await checkAccessibility(page);
  await press(page, "Create a demo model");
  await page.getByRole("img", { name: /Accuracy went from .* at example/ }).waitFor();
  assert.equal(await page.getByRole("region", { name: "Labels" }).getByRole("rowheader").count(), 4);

  await page.getByLabel("Text to score").pressSequentially("the courier lost my parcel");
  await verdictIs(page, "shipping");
  await page.locator(".editor mark.for", { hasText: "parcel" }).waitFor();
  await checkAccessibility(page);

  await page.getByRole("button", { name: "Relabel as billing" }).press("Enter");
  await verdictIs(page, "billing");
  assert.equal(await page.evaluate(() => document.activeElement?.ariaLabel), "Confirm billing");
  assert.equal((await server.call("models/demo-tickets")).model.corrections, "1");

  await page.getByRole("navigation").getByText("Models").click();
  await page.getByRole("row", { name: /demo-tickets .* 2,001/ }).waitFor();
  await checkAccessibility(page);
});

test("users' text and labels stay text, and highlights fit non-ASCII text", async (t) => {
  const { server, page } = await setUp(t);
  const markup = `<img src=x id="made">&amp;"'`;
  await server.call("models/m:learn", examples(30, ["возврат", markup], ["parcel", "other"]));
  await page.goto(`${server.url}#/models/m`);
  await page.getByLabel("Text to score").fill(`😀 née ${markup} возврат 日本`);
  await verdictIs(page, markup);
  await page.getByRole("rowheader", { name: markup }).waitFor();
  assert.deepEqual(await page.locator(".editor mark.for").allTextContents(), ["возврат"]);
  assert.equal(await page.locator("#made").count(), 0);

  await page.goto(`${server.url}#/features`);
  await page.getByLabel("Tokenizer").selectOption("whitespace");
  await page.getByRole("textbox", { name: "Document A" }).fill("<p/id=made>");
  await page.getByRole("list", { name: "Tokens" }).getByText("<p/id=made>").waitFor();
  assert.equal(await page.locator("#made").count(), 0);
});

test("rates, drift and versions are live, and a rollback asks first", async (t) => {
  const { server, page } = await setUp(t);
  await server.call("models/m:learn", { examples: sampleTickets(3000) });
  await page.goto(`${server.url}#/models/m`);
  await page.getByLabel("Version name").fill("good");
  await press(page, "Tag");
  await page.getByRole("button", { name: "Roll back to good" }).waitFor();

  const mislabelled = sampleTickets(150).map((ticket, i) => ({ ...ticket, labels: [i % 2 ? "bug" : "billing"] }));
  await Promise.all([
    page
      .locator(".tiles .card", { hasText: "Learning" })
      .getByText(/^[1-9].*\/s$/)
      .waitFor(),
    server.call("models/m:learn", { examples: mislabelled }),
  ]);
  await page.getByText("Errors rose well above").waitFor();

  await press(page, "Roll back to good");
  await press(page, "Cancel");
  assert.equal((await server.call("models/m")).model.examples, "3150");
  await press(page, "Roll back to good");
  await press(page, "Roll back");
  await page.getByText("Rolled back.").waitFor();
  await page.getByText("No drift").waitFor();

  await server.stop();
  await page.getByText("The server cannot be reached").first().waitFor();
});

test("a multi-label model with fields is scored and corrected", async (t) => {
  const { server, page } = await setUp(t);
  await server.call("models", { model: "m", settings: { multi_label: true } });
  const rows = [
    ["503", "down"],
    ["200", "fine"],
  ].map(([category, label]) => ({ document: { fields: [{ name: "status", category }] }, labels: [label] }));
  await server.call("models/m:learn", { examples: Array(50).fill(rows).flat() });
  await page.goto(`${server.url}#/models/m`);
  await page.getByLabel("Kind of status").selectOption("category");
  await page.getByLabel("status", { exact: true }).fill("503");
  await verdictIs(page, "down");
  await press(page, "Add fine");
  await page.getByText("Learned as down, fine.").waitFor();
  await verdictIs(page, "fine");
});

test("the feature view follows the settings and agrees with the server", async (t) => {
  const { server, page } = await setUp(t);
  await page.goto(`${server.url}#/features`);
  const [first, second] = ["running dogs bark", "the dog runs"];
  await page.getByRole("textbox", { name: "Document A" }).fill(first);
  await page.getByRole("textbox", { name: "Document B" }).fill(second);
  await page.getByLabel("Start from").selectOption("counts");
  await page.getByLabel("Stemming").selectOption("english");

  const settings = { preset: "counts", stem: "english" };
  const { cosine } = await server.call("text:similarity", {
    settings,
    first: { text: first },
    second: { text: second },
  });
  assert.ok(Math.abs(cosine - 2 / 3) < 1e-6);
  await page
    .locator(".cosines")
    .getByRole("row", { name: /^A 1.000 0.667/ })
    .waitFor();
  const { vectors } = await server.call("text:vectorize", { settings, documents: [{ text: "dog" }] });
  await page.getByRole("row", { name: `dog also in B word 1 ${vectors[0].buckets[0]} + +1.000` }).waitFor();
  assert.equal(await page.getByLabel("Tokenizer").inputValue(), "sklearn");
  await checkAccessibility(page);

  await page.getByLabel("Tokenizer").selectOption("regex");
  await page.getByLabel("Token pattern").fill("(");
  await page.locator(".notice.bad", { hasText: "pattern" }).waitFor();
});

test("a server with tokens gets a prompt, and a role's limits are shown", async (t) => {
  const { server, page } = await setUp(t, "admin-0123456789abcdef admin\nreader-0123456789abcdef score\n");
  await server.call("models/m:learn", examples(5, ["yes", "a"], ["no", "b"]));
  await page.goto(`${server.url}#/models/m`);
  await page.getByLabel("Token").fill("wrong");
  await press(page, "Sign in");
  await page.getByText("did not accept that token").waitFor();
  await checkAccessibility(page);
  await page.getByLabel("Token").fill("reader-0123456789abcdef");
  await press(page, "Sign in");
  await page.getByLabel("Text to score").fill("yes");
  await press(page, "Relabel as b");
  await page.locator(".notice.bad", { hasText: "learn" }).waitFor();
  await press(page, "Sign out");
  await page.getByRole("dialog", { name: "Sign in" }).waitFor();
});

test("a page from another origin changes nothing, but may link to the console", async (t) => {
  const { server } = await setUp(t);
  const other = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end(`<a href="${server.url}">Console</a>`),
  );
  await once(other.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage();
  t.after(() => page.close().then(() => other.close()));
  await page.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (other.address()).port}`);

  const outcomes = await page.evaluate(async (url) => {
    const headers = { "Content-Type": "application/x-www-form-urlencoded" };
    const tries = [
      fetch(`${url}v1/models`, { method: "POST", mode: "no-cors", headers, body: '{"model":"m"}' }),
      fetch(`${url}v1/models`),
      fetch(`${url}metrics`),
    ];
    return (await Promise.allSettled(tries)).map(({ status }) => status);
  }, server.url);
  assert.deepEqual(outcomes, ["rejected", "rejected", "rejected"]);
  assert.deepEqual((await server.call("models")).models, []);

  await page.getByRole("link").click();
  await page.getByText("No models yet").waitFor();
});
