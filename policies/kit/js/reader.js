// @ts-check
// A reader: gives results by test for an in-house tool, which prints `GOOD NAME` or `BAD NAME: WHY` for each, and
// then `checked COUNT`.

import { readText } from "./mendgate_policy/index.js";

/** @import { GateOutput, Reading } from "./mendgate_policy/index.js" */

/**
 * Answer nothing to leave the gate to the next reader.
 * @param {object} _settings
 * @param {GateOutput} gate
 * @returns {Reading | undefined}
 */
export function parse(_settings, gate) {
  if (!gate.command.includes("schemacheck")) return undefined;
  // `gate.output` may have lost its middle.
  const output = readText("output") ?? "";
  const tests = [...output.matchAll(/^(GOOD|BAD) (.+?)(?:: (.*))?$/gm)].map(([, word, id, message]) => ({
    id,
    outcome: word === "GOOD" ? "passed" : "failed",
    message,
  }));
  return { tool: "schemacheck", tests, complete: output.split("\n").includes(`checked ${tests.length}`) };
}
