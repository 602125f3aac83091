// @ts-check
// A classifier: knows the lines that an in-house tool prints when it fails.

/** @import { Diagnosis, Failure } from "./mendgate_policy/index.js" */
/** @typedef {{ marker?: string }} Settings */

/**
 * Called once, before the run starts. Throw to refuse the settings.
 * @param {Settings} settings
 */
export function validate({ marker = "", ...unknown }) {
  if (typeof marker !== "string" || Object.keys(unknown).length > 0) {
    throw new Error("the only setting is `marker`, a string");
  }
}

/**
 * Answer nothing to leave the failure to the next classifier.
 * @param {Settings} settings
 * @param {Failure} failure
 * @returns {Diagnosis | undefined}
 */
export function classify({ marker = "SCHEMA ERROR:" }, failure) {
  const line = failure.output.split(/\r?\n/).find((line) => line.startsWith(marker));
  if (line === undefined) return undefined;
  return {
    class: "SCHEMA_ERROR",
    nature: "defect",
    summary: line.slice(marker.length).trim(),
    strategy: "Change the schema's source, not the generated files.",
    fingerprint: line,
    evidence: [line],
  };
}
