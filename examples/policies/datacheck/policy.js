// @ts-check
// A classifier for an in-house tool, `datacheck`, which reports faults in data files like this:
//
//   datacheck: E204 data/prices.csv:7: the price is negative

import { readText } from "./mendgate_policy/index.js";

/** @import { Diagnosis, Failure } from "./mendgate_policy/index.js" */

const REPORT = /^datacheck: E(\d)(\d\d) (?:(\S+):(\d+): )?(.*)$/gm;

/**
 * By a code's first digit, most urgent first: until the tool can run and parse, its other reports mean little.
 * @type {Map<string, Diagnosis>}
 */
const KINDS = new Map([
  ["9", { class: "ENVIRONMENT_OR_IO", nature: "environment", strategy: "The data is not at fault." }],
  ["1", { class: "SYNTAX_ERROR", strategy: "Mend the row's quotes and commas, and keep its values." }],
  ["2", { class: "DATA_RULE", strategy: "Correct the value. Do not delete the row or loosen the rule." }],
]);

/**
 * @param {object} _settings
 * @param {Failure} failure
 * @returns {Diagnosis | undefined}
 */
export function classify(_settings, failure) {
  // `failure.output` may have lost its middle.
  const reports = [...(readText("output") ?? failure.output).matchAll(REPORT)];
  for (const [digit, kind] of KINDS) {
    const ofKind = reports.filter((report) => report[1] === digit);
    if (ofKind.length === 0) continue;
    const [, , number, path, line, message] = ofKind[0];
    return {
      ...kind,
      summary: ofKind.length > 1 ? `${message} (and ${ofKind.length - 1} more)` : message,
      // Without the line, which moves when a row is added above.
      fingerprint: `E${digit}${number} ${path ?? ""}`,
      evidence: ofKind.slice(0, 5).map((report) => report[0]),
      location: path ? { path, line: Number(line) } : undefined,
    };
  }
  return undefined;
}
