import type { CallOptions, Connection } from "./connection.js";
import * as pb from "./gen/sluice/v1/history.js";
import { toExample, type ExampleInput } from "./items.js";
import { change, read } from "./models.js";

type Options<Request> = CallOptions & Omit<pb.DeepPartial<Request>, "model">;
type Lists = "ids" | "users" | "producers";
type ForgetOptions = Omit<Options<pb.ForgetRequest>, Lists> & Partial<Record<Lists, string[]>>;

/** Works with the examples that a model has learned. All calls but `compare` need a model that keeps a history. */
export class History {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Takes examples out of a model, as if it had never seen them. It is safe to send again. */
  forget(model: string, options: ForgetOptions): Promise<pb.ForgetResponse> {
    const [ids, users, producers] = [options.ids, options.users, options.producers].map((anyOf) => anyOf && { anyOf });
    const request = pb.ForgetRequest.create({ ...options, model, ids, users, producers });
    return read(this.#connection, options, (...rest) => this.#connection.history.forget(request, ...rest));
  }

  /** Makes a new model from a model's history. */
  rebuild(model: string, options: Options<pb.RebuildRequest>): Promise<pb.RebuildResponse> {
    const request = pb.RebuildRequest.create({ ...options, model });
    return change(this.#connection, options, (...rest) => this.#connection.history.rebuild(request, ...rest));
  }

  /** Returns as many of a history's examples as fit in a request, in random order. */
  sampleHistory(model: string, options: CallOptions = {}): Promise<pb.SampleHistoryResponse> {
    const request = { model };
    return read(this.#connection, options, (...rest) => this.#connection.history.sampleHistory(request, ...rest));
  }

  /** Lists the examples that are likeliest to be mislabelled. */
  audit(model: string, options: Options<pb.AuditRequest> = {}): Promise<pb.AuditResponse> {
    const request = pb.AuditRequest.create({ ...options, model });
    return read(this.#connection, options, (...rest) => this.#connection.history.audit(request, ...rest));
  }

  /** Gives a model a challenger with other settings, or dismisses it. */
  challenge(model: string, options: Options<pb.ChallengeRequest>): Promise<pb.ChallengeResponse> {
    const request = pb.ChallengeRequest.create({ ...options, model });
    return change(this.#connection, options, (...rest) => this.#connection.history.challenge(request, ...rest));
  }

  /** Puts the challenger in the model's place. The response names the version that undoes this. */
  promote(model: string, options: CallOptions = {}): Promise<pb.PromoteResponse> {
    const request = { model };
    return change(this.#connection, options, (...rest) => this.#connection.history.promote(request, ...rest));
  }

  /** Tells how another model does against this one, on examples that fit in one request. */
  compare(model: string, other: string, examples: Iterable<ExampleInput>, options: CallOptions = {}): Promise<pb.CompareResponse> {
    const request = { model, other, examples: Array.from(examples, toExample) };
    return read(this.#connection, options, (...rest) => this.#connection.history.compare(request, ...rest));
  }
}
