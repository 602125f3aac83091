// Runs mendgate, which turns a failing command green and proves the fix.

export { AttemptError, type Attempt, type Repairer, type Trial } from "./attempt.js";
export { findBinary } from "./binary.js";
export { Client } from "./client.js";
export { ProcessError } from "./process.js";
export type { Run } from "./run.js";
export type { Event, RepairRequest, Reply, Result } from "./types.js";
