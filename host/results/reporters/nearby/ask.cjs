// What the probes in a copy of a test file call. Each line that it writes is a note of `engine/src/nearby/notes.rs`.
"use strict";
// Tests fake the global clocks and timers, and what jest's `require` gives.
const builtin = process.getBuiltinModule ?? require;
const { appendFileSync } = builtin("node:fs");
const { uptime } = builtin("node:os");
const { setTimeout, clearTimeout } = builtin("node:timers");
const { types } = builtin("node:util");
const vm = builtin("node:vm");

const ROWS_A_SITE = 500;
const MILLISECONDS_A_QUESTION = 500;
const SECONDS_IN_ALL = 20;
const HANGS_A_PROBE = 4;
const MOST_PARTS = 2000;
const MOST_DEPTH = 12;
const MOST_CHARACTERS = 10000;
const TOO_SLOW = Symbol();
/** Only its words tell an error of V8's from one that code threw on purpose. */
const CRASH =
  /^Cannot (read|set|destructure|convert|access)|is not (a function|iterable|defined)|^Invalid (array length|count value)|^Reduce of/;

/** @typedef {[number, () => unknown]} Question */

/** @type {Map<number, number>} */
const rows = new Map();
const asked = new Set();
let secondsSpent = 0;
const limited = { script: new vm.Script("action()"), context: vm.createContext({}) };

/**
 * @param {any} value
 * @param {number} depth
 * @param {{left: number}} room
 * @returns {unknown}
 */
function describe(value, depth, room) {
  if (--room.left < 0 || depth > MOST_DEPTH || (typeof value === "string" && value.length > MOST_CHARACTERS)) {
    throw new RangeError("too large");
  }
  /** @param {Iterable<unknown>} items */
  const each = (items) => Array.from(items, (item) => describe(item, depth + 1, room));
  /** @param {Iterable<unknown>} items */
  const sorted = (items) => each(items).sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
  if (value === null) return "null";
  if (typeof value === "boolean") return { bool: value };
  if (typeof value === "string") return { text: value };
  if (Number.isSafeInteger(value)) return { int: value };
  if (Number.isFinite(value)) return { float: value };
  if (value === undefined || typeof value === "number") return { constant: String(value) };
  if (types.isRegExp(value)) return { object: ["RegExp", each([String(value)])] };
  if (typeof value === "bigint") return { constant: `${value}n` };
  if (typeof value !== "object" || types.isPromise(value)) return "opaque";
  if (Array.isArray(value)) return { list: each(value) };
  if (types.isDate(value)) return { constant: `new Date(${value.getTime()})` };
  if (types.isSet(value)) return { set: sorted(value) };
  if (types.isMap(value)) return { object: ["Map", sorted(value)] };
  const kind = String(value.constructor?.name ?? "Object");
  if (types.isTypedArray(value)) return { object: [kind, each(/** @type {Iterable<unknown>} */ (value))] };
  if (types.isNativeError(value)) return { object: [kind, []] };
  // A runner may give each file an `Object` of its own.
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null || Object.getPrototypeOf(prototype) === null) return { map: Object.entries(value).map(each) };
  const shown = Object.entries(value).filter(([name]) => !name.startsWith("_"));
  return shown.length && depth < 3 ? { object: [kind, [{ map: shown.map(each) }]] } : "opaque";
}

/** @param {() => unknown} get */
function described(get) {
  try {
    return describe(get(), 0, { left: MOST_PARTS });
  } catch {
    return "opaque";
  }
}

/** @param {object} content */
const note = (content) => appendFileSync(`${__dirname}/notes`, `${JSON.stringify(content)}\n`);

/**
 * @param {number} site
 * @param {(() => unknown)[]} holes
 */
function record(site, holes) {
  const seen = rows.get(site) ?? 0;
  rows.set(site, seen + 1);
  if (seen < ROWS_A_SITE) note({ row: [site, holes.map(described)] });
}

/** @param {() => unknown} action */
function withinTime(action) {
  limited.context.action = action;
  return limited.script.runInContext(limited.context, { timeout: MILLISECONDS_A_QUESTION });
}

/**
 * The answer of a question that threw `error`, unless it ran out of time or stack.
 * @param {any} error
 */
function raised(error) {
  const ranOut = error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" || /^Maximum call stack/.test(error?.message);
  if (error === TOO_SLOW || ranOut) return undefined;
  return { [CRASH.test(error?.message) ? "crashed" : "refused"]: String(error?.constructor?.name ?? "Error") };
}

/**
 * Gives each question that is due twice, since an answer that changes shows that, and takes the answers.
 * @param {Question[]} questions
 * @returns {Generator<() => unknown, void, object | undefined>}
 */
function* turns(questions) {
  if (asked.has(questions[0][0])) return;
  asked.add(questions[0][0]);
  const began = uptime() - secondsSpent;
  let hangs = 0;
  for (const [number, question] of questions) {
    if (hangs === HANGS_A_PROBE || secondsSpent > SECONDS_IN_ALL) return;
    for (let time = 0; time < 2; time++) {
      const answer = yield question;
      note({ answer: [number, answer ?? "endless"] });
      if (!answer) {
        hangs++;
        break;
      }
    }
    secondsSpent = uptime() - began;
  }
}

/** @param {Question[]} questions */
function ask(questions) {
  const each = turns(questions);
  for (let turn = each.next(); !turn.done; ) {
    let answer;
    try {
      const value = withinTime(turn.value);
      if (types.isPromise(value)) value.catch(() => {});
      answer = { value: described(() => value) };
    } catch (error) {
      answer = raised(error);
    }
    turn = each.next(answer);
  }
}

/** @param {Question[]} questions */
async function askAwaiting(questions) {
  const each = turns(questions);
  for (let turn = each.next(); !turn.done; ) {
    let answer, timer;
    try {
      const pending = withinTime(turn.value);
      const late = new Promise((_, reject) => (timer = setTimeout(reject, MILLISECONDS_A_QUESTION, TOO_SLOW)));
      const value = await Promise.race([pending, late]);
      answer = { value: described(() => value) };
    } catch (error) {
      answer = raised(error);
    }
    clearTimeout(timer);
    turn = each.next(answer);
  }
}

module.exports = { record, ask, askAwaiting };
