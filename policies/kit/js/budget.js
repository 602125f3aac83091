// @ts-check
// A budget: allows a fixed number of attempts.

/** @import { BudgetDecision, BudgetRequest } from "./mendgate_policy/index.js" */
/** @typedef {{ attempts?: number }} Settings */

/**
 * Called once, before the run starts. Throw to refuse the settings.
 * @param {Settings} settings
 */
export function validate({ attempts = 0, ...unknown }) {
  if (!Number.isInteger(attempts) || Object.keys(unknown).length > 0) {
    throw new Error("the only setting is `attempts`, a whole number");
  }
}

/**
 * Called before each step that spends time or money.
 * @param {Settings} settings
 * @param {BudgetRequest} request
 * @returns {BudgetDecision}
 */
export function decide({ attempts = 2 }, request) {
  if (["repair", "draft"].includes(request.step) && request.attempts.length >= attempts) {
    return { action: "exhausted", reason: `the limit on attempts is ${attempts}` };
  }
  return { action: "proceed" };
}
