#!/usr/bin/env node
// The `mendgate` command: runs the program, passes signals on to it, and ends as it ended.

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { findBinary } from "./binary.js";

/** The program's own code for "could not do its job". */
const ERROR = 5;
const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR2"] as const;

function fail(error: unknown): never {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(ERROR);
}

try {
  const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  child.on("error", fail);
  child.on("exit", (code, signal) => {
    if (signal === null) process.exit(code ?? ERROR);
    // Node ignores some signals, such as SIGPIPE. For those, the code is the one that a shell would give.
    process.exitCode = 128 + constants.signals[signal];
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
} catch (error) {
  fail(error);
}
