// Reports mocha's results by listening to its runner, since mocha takes only one reporter.
"use strict";
const { EventEmitter } = require("node:events");
const { Channel, hideAdditions, onlyFiles } = require("./channel.cjs");

/**
 * Drops the tests of unwanted files.
 * @param {any} suite
 */
function narrow(suite) {
  suite.tests = suite.tests.filter((/** @type {any} */ test) => onlyFiles.includes(test.file));
  suite.suites.forEach(narrow);
}

/** @param {any} runner */
function listenTo(runner) {
  hideAdditions();
  const channel = new Channel("mocha");
  if (onlyFiles.length) narrow(runner.suite);
  const planned = runner.grepTotal(runner.suite);
  // In parallel mode this process has no tests to count.
  const mayBail = planned === 0 && runner.suite.bail();
  /** @type {Set<unknown>} */
  const reported = new Set();
  let blocked = false;
  /** @param {any} test */
  const fileOf = (test) => test.file ?? test.parent?.file ?? ".";
  /** @param {"passed" | "failed" | "skipped"} outcome */
  const report = (outcome) => (/** @type {any} */ test, /** @type {unknown} */ error) => {
    // A test that fails after it has passed is reported twice.
    if (test.type === "hook" || reported.has(test) || !test.file) {
      blocked = true;
      channel.build(fileOf(test), test.titlePath(), error);
    } else {
      reported.add(test);
      const retried = test.currentRetry?.() > 0;
      channel.test(fileOf(test), test.titlePath(), retried ? "failed" : outcome, error ?? "passed only when retried");
    }
  };
  runner.on("test", (/** @type {any} */ test) => channel.running(fileOf(test), test.titlePath()));
  runner.on("pass", report("passed"));
  runner.on("fail", report("failed"));
  runner.on("pending", report("skipped"));
  runner.prependListener("end", () => channel.close(!blocked && reported.size >= planned && !(mayBail && runner.failures)));
}

function attach() {
  const { emit } = EventEmitter.prototype;
  /** @type {{file: string, error?: unknown} | undefined} */
  let loading;
  // mocha only prints the error of a file that does not load, and ends.
  const print = console.error;
  console.error = (...args) => {
    if (loading) loading.error = args.find((value) => value instanceof Error) ?? loading.error;
    print(...args);
  };
  process.on("exit", () => {
    if (!loading) return;
    const channel = new Channel("mocha");
    channel.build(loading.file, [], loading.error ?? "the process exited while the file was loading");
    channel.close(false);
  });
  /**
   * @this {any}
   * @param {string | symbol} name
   * @param {unknown[]} args
   */
  EventEmitter.prototype.emit = function (name, ...args) {
    if (name === "pre-require" && typeof args[1] === "string") loading = { file: args[1] };
    if (name === "post-require") loading = undefined;
    if (name === "start" && this.suite?.root) {
      EventEmitter.prototype.emit = emit;
      listenTo(this);
    }
    return emit.call(this, name, ...args);
  };
}

module.exports = { attach };
