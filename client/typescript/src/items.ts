import type { Document, Example, Field } from "./gen/sluice/v1/document.js";

type OneOrMore<T> = T | readonly T[];

/** One thing to classify. A plain string or Uint8Array stands for `{ text }`. */
export interface DocumentInput {
  /** Echoed in the prediction. Never a feature. */
  id?: string;
  /** Bytes need not be valid UTF-8. */
  text?: string | Uint8Array;
  /** A whole RFC 822 message, in place of `text`. */
  mail?: Uint8Array;
  /** Named texts, numbers and times. */
  fields?: Readonly<Record<string, OneOrMore<string | number | Date>>>;
  /** Named values that are taken whole, such as a status code. */
  categories?: Readonly<Record<string, OneOrMore<string | number>>>;
  /** Named URLs or hosts. */
  urls?: Readonly<Record<string, OneOrMore<string>>>;
  /** Named IPv4 or IPv6 addresses. */
  ips?: Readonly<Record<string, OneOrMore<string>>>;
  user?: string;
  vector?: ArrayLike<number>;
}

/** A document with its right answer: one `label`, or `labels` for a multi-label model. */
export interface ExampleInput extends DocumentInput {
  label?: string | number;
  labels?: readonly (string | number)[];
  weight?: number;
  /** Overrules the model at once, however sure it was. */
  correction?: boolean;
}

// The functions below copy what they are given, because a source may reuse its objects. They
// throw a TypeError for what could not be encoded, which would otherwise fail a whole batch.

export function toDocument(value: DocumentInput | string | Uint8Array): Document {
  if (typeof value === "string" || value instanceof Uint8Array) value = { text: value };
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new TypeError("an item is a string, a Uint8Array or an object such as { text }");
  }
  const { id, text, mail, fields, categories, urls, ips, user, vector } = value;
  if (text !== undefined && mail !== undefined) throw new TypeError("a document has text or mail, not both");
  return {
    id: string("id", id ?? ""),
    text: typeof text === "string" ? text : undefined,
    rawText: typeof text === "string" ? undefined : bytes("text is a string or a Uint8Array", text),
    mail: bytes("mail is a Uint8Array", mail),
    fields: fields || categories || urls || ips ? [...named(fields, toField), ...named(categories, toCategory), ...named(urls, toUrl), ...named(ips, toIp)] : [],
    user: string("user", user ?? ""),
    vector: vector ? Array.from(vector, Number) : [],
  };
}

export function toExample(value: ExampleInput): Example {
  const document = toDocument(value);
  const { weight, correction = false } = value;
  return { document, labels: toLabels(value), weight: weight === undefined ? undefined : Number(weight), correction };
}

export function toLabels({ label, labels = [] }: Pick<ExampleInput, "label" | "labels">): string[] {
  if (typeof labels === "string") throw new TypeError("labels is an array: use label for one");
  return (label === undefined ? labels : [label, ...labels]).map((each) => word("a label", each));
}

/** Roughly the encoded size, counting a character as a byte. */
export function documentSize({ id, text, rawText, mail, fields, user, vector }: Document): number {
  let size = id.length + (text ?? rawText ?? mail ?? "").length + user.length + 4 * vector.length;
  for (const field of fields) size += 16 + field.name.length + (field.text ?? field.category ?? field.url ?? field.ip ?? "").length;
  return size;
}

export function exampleSize({ document, labels }: Example): number {
  return labels.reduce((size, label) => size + label.length, document ? documentSize(document) : 0);
}

function named<T>(values: Readonly<Record<string, OneOrMore<T>>> | undefined, make: (name: string, value: T) => Field): Field[] {
  return Object.entries(values ?? {}).flatMap(([name, value]) => ([value].flat() as T[]).map((each) => make(name, each)));
}

function toField(name: string, value: string | number | Date): Field {
  if (value instanceof Date) return { name, time: value.getTime() / 1000 };
  return typeof value === "number" ? { name, number: value } : { name, text: word(`field ${name}`, value) };
}

function toCategory(name: string, value: string | number): Field {
  return { name, category: word(`category ${name}`, value) };
}

function toUrl(name: string, value: string): Field {
  return { name, url: string(`url ${name}`, value) };
}

function toIp(name: string, value: string): Field {
  return { name, ip: string(`ip ${name}`, value) };
}

export function word(what: string, value: unknown): string {
  if (typeof value === "string" || Number.isFinite(value)) return String(value);
  throw new TypeError(`${what} is a string or a finite number`);
}

function string(what: string, value: unknown): string {
  if (typeof value !== "string") throw new TypeError(`${what} is a string`);
  return value;
}

function bytes(rule: string, value: unknown): Uint8Array | undefined {
  if (value === undefined) return undefined;
  if (!(value instanceof Uint8Array)) throw new TypeError(rule);
  return new Uint8Array(value);
}
