// What the conformance suite cannot say in every language. Needs a server at SLUICE_SERVER.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { Metadata, Server, ServerCredentials } from "@grpc/grpc-js";
import { Client, OutcomeUnknownError, ProducerState, RejectedError, Status } from "sluice-client";
import { GetLimitsResponse, ModelServiceService } from "sluice-client/v1/model";

assert.ok(process.env.SLUICE_SERVER, "run these tests under client/conformance/with-server");
const client = new Client(process.env.SLUICE_SERVER);
after(() => client.close());

const examples = [
  { text: "win a cash prize", label: "spam" },
  { text: "lunch at noon", label: "ham" },
];
const newName = () => `test-${randomUUID()}`;

async function trained() {
  const model = newName();
  await client.learn(model, examples);
  return model;
}

test("rejections are thrown after the others are learned", async () => {
  const model = newName();
  const bad = [null, "no label", { text: 7, label: "ham" }, { text: "x", label: NaN }, ["text", "ham"]];
  const error = await client.learn(model, [examples[0], ...bad, examples[1]]).catch((each) => each);
  assert.ok(error instanceof RejectedError);
  assert.deepEqual(error.summary.rejections.map((each) => each.index), [1, 2, 3, 4, 5]);
  assert.equal((await client.models.get(model)).examples, 2);
});

test("times, URLs and addresses keep their kinds", async () => {
  const model = newName();
  const event = (hour, host, network) => ({
    fields: { at: new Date(Date.UTC(2024, 0, 1, hour)) },
    urls: { link: `https://${host}/` },
    ips: { from: `${network}.0.0.1` },
  });
  await client.learn(model, [{ ...event(3, "a.evil.net", 10), label: "bad" }, { ...event(12, "bank.com", 11), label: "good" }]);
  const { contributions } = await client.score(model, event(3, "a.evil.net", 10), { explain: true });
  const terms = contributions.map((each) => each.term);
  for (const term of ["hour 3", "evil.net", "10.0.0.0/8"]) assert.ok(terms.includes(term), term);
});

test("a failing source keeps what it yielded", async () => {
  const cause = new Error("the disk is gone");
  function* source() {
    yield* examples;
    throw cause;
  }
  const error = await client.learn(newName(), source()).catch((each) => each);
  assert.deepEqual([error.cause, error.summary.learned], [cause, 2]);
});

test("a source may reuse its object", async () => {
  function* source() {
    const item = { text: "prize" };
    for (let i = 0; i < 20_000; i++) yield Object.assign(item, { id: String(i) });
  }
  let next = 0;
  for await (const { id } of client.score(await trained(), source())) assert.equal(id, String(next++));
  assert.equal(next, 20_000);
});

test("leaving an endless source closes it", async () => {
  const model = await trained();
  await new Promise((closed, failed) => {
    function* source() {
      try {
        for (;;) yield "cash prize";
      } finally {
        closed();
      }
    }
    const predictions = client.score(model, source());
    predictions.next().then(() => predictions.return(), failed);
  });
});

test("a signal or a deadline interrupts a waiting source", async () => {
  const never = { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) };
  const model = await trained();
  const controller = new AbortController();
  setImmediate(() => controller.abort());
  await assert.rejects(client.learn(model, never, { signal: controller.signal }), { code: Status.CANCELLED });
  await assert.rejects(client.score(model, never, { timeoutMs: 20 }).next(), { code: Status.DEADLINE_EXCEEDED });
});

test("small calls share one producer", async () => {
  const model = newName();
  assert.equal((await client.learn(model, examples[0])).producer, (await client.learn(model, examples[1])).producer);
});

test("models are managed", async () => {
  const { models } = client;
  const model = newName();
  const copy = `${model}-copy`;
  assert.equal((await models.create(model, { bits: 18 })).settings.bits, 18);
  await assert.rejects(models.create(model), { code: Status.ALREADY_EXISTS, reason: "EXISTS" });
  const { learned } = await client.learn(model, Array(10).fill(examples).flat(), { producer: "job" });
  const known = { state: ProducerState.PRODUCER_STATE_KNOWN, next: learned + 1 };
  assert.deepEqual(await models.describeProducer(model, "job"), known);
  assert.equal((await models.describeProducer(model, "job", { offsets: true })).next, 0);
  await models.tag(model, "good");
  await models.update(model, { renameLabels: { spam: "junk" } });
  assert.equal((await client.score(model, "cash prize")).label, "junk");
  await models.rollback(model, "good");
  assert.equal((await client.score(model, "cash prize")).label, "spam");
  await models.deleteTag(model, "good");

  assert.ok(!(await buffer(models.export(model))).includes("kept examples"));
  await assert.rejects(models.restore(await buffer(models.backup())), { code: Status.ALREADY_EXISTS });
  await models.import(copy, models.export(model, { form: "whole" }));
  const digest = async (name) => (await models.get(name, { withDigest: true })).digest;
  assert.equal(await digest(copy), await digest(model));
  await assert.rejects(models.import(copy, new Uint8Array(3 << 20)), { reason: "INVALID" });
  await assert.rejects(models.import(copy, createReadStream(`${model}.missing`)), { code: "ENOENT" });
  await models.delete(model);
  assert.deepEqual((await models.list()).map((each) => each.name).filter((name) => name.startsWith(model)), [copy]);
  await assert.rejects(buffer(models.export(model)), { code: Status.NOT_FOUND });
});

test("a change that the journal left in doubt is no refusal", async (t) => {
  // A google.rpc.Status whose one detail is an ErrorInfo.
  const field = (number, bytes) => Buffer.concat([Buffer.from([8 * number + 2, bytes.length]), Buffer.from(bytes)]);
  const detail = Buffer.concat([field(1, "/google.rpc.ErrorInfo"), field(2, field(1, "OUTCOME_UNKNOWN"))]);
  const metadata = new Metadata();
  metadata.set("grpc-status-details-bin", field(3, detail));
  const server = new Server();
  server.addService(ModelServiceService, {
    getLimits: (_, done) => done(null, GetLimitsResponse.create({ requestBytes: 1 << 20, items: 1 })),
    tagModel: (_, done) => done({ code: Status.FAILED_PRECONDITION, details: "the entry timed out", metadata }),
  });
  const port = await promisify(server.bindAsync).call(server, "127.0.0.1:0", ServerCredentials.createInsecure());
  const doubting = new Client(`127.0.0.1:${port}`);
  t.after(() => {
    doubting.close();
    server.forceShutdown();
  });
  await assert.rejects(doubting.models.tag("m", "v1"), OutcomeUnknownError);
});

test("a token is not sent in the clear", () => {
  assert.throws(() => new Client("sluice.invalid:7420", { token: "secret" }), /unencrypted/);
});

test("a model with a history forgets, and is rebuilt", async () => {
  const [model, newModel] = [newName(), newName()];
  await client.models.create(model);
  await client.models.update(model, { history: {} });
  await client.learn(model, [{ ...examples[0], user: "ann" }, examples[1]]);
  await assert.rejects(client.history.forget(model, { ids: [], users: ["ann"] }), /ids is empty/);
  await assert.rejects(client.feedback(model, { id: "T-1", label: null }), /a label is a string/);
  assert.equal((await client.history.forget(model, { users: ["ann"] })).examples, 1);
  assert.equal((await client.history.rebuild(model, { newModel })).model.examples, 1);
  assert.equal((await client.history.compare(model, newModel, examples)).learned, 1);
});
