// @ts-check
// Checks a policy's answer and fills in what it left out. The generated bindings would not say which field is
// wrong, and would ignore a misspelt one.

/** @typedef {(value: any, place: string) => unknown} Shape */

/** @type {(value: unknown, place: string, expected: string) => never} */
function refuse(value, place, expected) {
  const found = value instanceof Promise ? "a promise" : JSON.stringify(value);
  throw new TypeError(`${place} is ${found}; expected ${expected}`);
}

/** @type {Shape} */
const text = (value, place) => (typeof value === "string" ? value : refuse(value, place, "a string"));

/** @type {(value: any, place: string) => number} */
const count = (value, place) =>
  Number.isFinite(value) && value >= 0 ? Math.floor(value) : refuse(value, place, "a number from 0");

/** @type {Shape} */
const truth = (value, place) => (typeof value === "boolean" ? value : refuse(value, place, "true or false"));

/** @type {(...words: string[]) => Shape} */
const oneOf = (...words) => (value, place) =>
  words.includes(value) ? value : refuse(value, place, `one of ${words.join(", ")}`);

/** @type {(shape: Shape, fallback?: unknown) => Shape} */
const optional = (shape, fallback) => (value, place) => (value == null ? fallback : shape(value, place));

/** @type {(shape: Shape) => Shape} */
const list = (shape) => (value, place) =>
  Array.isArray(value)
    ? value.map((item, index) => shape(item, `${place}[${index}]`))
    : refuse(value, place, "an array");

/** @type {(fields: Record<string, Shape>) => Shape} */
const record = (fields) => (value, place) => {
  if (typeof value !== "object" || value === null || Array.isArray(value) || value instanceof Promise) {
    refuse(value, place, "an object");
  }
  const unknown = Object.keys(value).find((key) => !Object.hasOwn(fields, key));
  if (unknown !== undefined) {
    throw new TypeError(`${place} has no field ${unknown}; expected ${Object.keys(fields).join(", ")}`);
  }
  return Object.fromEntries(Object.entries(fields).map(([key, shape]) => [key, shape(value[key], `${place}.${key}`)]));
};

const prose = optional(text, "");
const extra = optional(list(record({ key: text, value: text })), []);
const location = record({ path: text, line: optional(count), function: optional(text) });

export const classify = optional(
  record({
    class: optional(text),
    nature: optional(text, "defect"),
    summary: prose,
    strategy: prose,
    fingerprint: prose,
    evidence: optional(list(text), []),
    location: optional(location),
    frames: optional(list(location), []),
    extra,
  }),
);

export const decide = record({
  action: oneOf("proceed", "exhausted", "stalled"),
  reason: prose,
  timeLimitMs: optional((value, place) => BigInt(count(value, place))),
  extra,
});

export const review = list(record({ name: text, reason: prose, path: optional(text), line: optional(count), extra }));

const testResult = record({
  id: text,
  kind: optional(text, "test"),
  outcome: text,
  path: optional(text),
  line: optional(count),
  message: prose,
  extra,
});

export const parse = optional(record({ tool: text, tests: list(testResult), complete: truth, extra }));
