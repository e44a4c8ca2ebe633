import type { CallOptions, Connection } from "./connection.js";
import * as pb from "./gen/sluice/v1/inbox.js";
import { toLabels, word } from "./items.js";
import { read } from "./models.js";

/** The right answer for a remembered document: one `label`, or `labels` for a multi-label model. */
export interface FeedbackInput {
  id: string | number;
  label?: string | number;
  labels?: readonly (string | number)[];
}

export type ReviewOptions = CallOptions & Omit<pb.DeepPartial<pb.ReviewRequest>, "model">;

export async function sendFeedback(
  connection: Connection,
  model: string,
  inputs: Iterable<FeedbackInput>,
  options: CallOptions & { retract?: boolean },
): Promise<pb.FeedbackResponse> {
  const items = Array.from(inputs, (input) => ({ id: word("an id", input.id), labels: toLabels(input) }));
  const patience = connection.patience(options);
  const { batch, overhead } = await connection.probe(patience);
  const most = Math.max(1, Math.floor(batch / overhead));
  const total = pb.FeedbackResponse.create();
  for (let start = 0; start < items.length; start += most) {
    const request = { model, items: items.slice(start, start + most), retract: options.retract ?? false };
    const part = await connection.call<pb.FeedbackResponse>(patience, (...rest) =>
      connection.inbox.feedback(request, ...rest),
    );
    for (const count of ["learned", "corrected", "duplicates", "retracted"] as const) total[count] += part[count];
    total.rejected.push(...part.rejected.map((each) => ({ ...each, index: each.index + start })));
    total.revision = part.revision;
  }
  return total;
}

export function review(connection: Connection, model: string, options: ReviewOptions): Promise<pb.ReviewResponse> {
  const request = pb.ReviewRequest.create({ next: 10, ...options, model });
  return read(connection, options, (...rest) => connection.inbox.review(request, ...rest));
}
