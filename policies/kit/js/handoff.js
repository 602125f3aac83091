// @ts-check
// A handoff: asks for a person when a fix touches certain folders.

/** @import { HandoffRequest, Trigger } from "./mendgate_policy/index.js" */
/** @typedef {{ folders?: string[] }} Settings */

/**
 * Called once, before the run starts. Throw to refuse the settings.
 * @param {Settings} settings
 */
export function validate({ folders = [], ...unknown }) {
  if (!Array.isArray(folders) || Object.keys(unknown).length > 0) {
    throw new Error("the only setting is `folders`, a list");
  }
}

/**
 * Called after each step. `request.files` is the diff at the step `prove`.
 * @param {Settings} settings
 * @param {HandoffRequest} request
 * @returns {Trigger[]}
 */
export function review({ folders = ["billing/"] }, request) {
  return request.files
    .filter((file) => folders.some((folder) => file.path.startsWith(folder)))
    .map((file) => ({ name: "guarded-folder", reason: "a person reviews changes here", path: file.path }));
}
