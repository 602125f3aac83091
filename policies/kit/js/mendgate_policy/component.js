// @ts-check
// The component's entry: joins the functions of policy.js to the exports of its world.

// @ts-expect-error: the host supplies this module.
import { log, read, size } from "mendgate:policy/host@1.1.0";
// @ts-expect-error: the host supplies this module.
import { failures, history, latestDiagnosis, nextDiagnosis, repairers } from "mendgate:policy/context@1.1.0";
import * as answers from "./answer.js";
import { connect } from "./host.js";
import * as module from "../policy.js";

/**
 * A copy, since the bundler warns of each function that this role does not have.
 * @type {Record<string, Function | undefined>}
 */
const policy = { ...module };

const shapes = { ...answers };

connect({ log, read, size }, { failures, history, latestDiagnosis, nextDiagnosis, repairers });

/**
 * Calls the policy. The engine reports an exception as a bare trap, so its text goes to the log.
 * @type {(name: keyof typeof shapes, settings: string, question: unknown) => unknown}
 */
function call(name, settings, question) {
  try {
    if (!policy[name]) throw new TypeError(`policy.js does not export ${name}`);
    return shapes[name](policy[name](JSON.parse(settings), question), "answer");
  } catch (error) {
    log(error instanceof Error ? `${error}\n${error.stack}` : `Error: ${error}`);
    throw error;
  }
}

/**
 * WIT's 64-bit integers arrive as BigInt, which does not mix with numbers.
 * @type {(value: unknown) => unknown}
 */
function withNumbers(value) {
  if (typeof value === "bigint") return Number(value);
  if (Array.isArray(value)) return value.map(withNumbers);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, withNumbers(field)]));
}

/** @type {(settings: string) => void} */
export function validate(settings) {
  try {
    const parsed = JSON.parse(settings);
    if (policy.validate) policy.validate(parsed);
    else if (Object.keys(parsed).length > 0) throw new Error("this policy takes no settings");
  } catch (error) {
    // A thrown string is how the bindings take the error of a `result`.
    throw error instanceof Error ? error.message : String(error);
  }
}

/** @typedef {(settings: string, question: unknown) => unknown} Export */

/** @type {Export} */
export const classify = (settings, failure) => call("classify", settings, failure);
/** @type {Export} */
export const decide = (settings, request) => call("decide", settings, withNumbers(request));
/** @type {Export} */
export const review = (settings, request) => call("review", settings, request);
/** @type {Export} */
export const parse = (settings, gate) => call("parse", settings, gate);
