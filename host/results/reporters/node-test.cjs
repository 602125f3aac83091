// Reports the results of node:test from inside each test file's process.
//
// A second --test-reporter would clash with the user's own, so this listens to the stream that feeds them all.
"use strict";
const { Readable } = require("node:stream");
const { Channel, hideAdditions, onlyFiles } = require("./channel.cjs");

/** @param {(type: string, data: any) => void} listener */
function onTestEvents(listener) {
  const { push } = Readable.prototype;
  /**
   * @param {any} chunk
   * @param {BufferEncoding} [encoding]
   */
  Readable.prototype.push = function (chunk, encoding) {
    if (this.constructor?.name !== "TestsStream") return push.call(this, chunk, encoding);
    Readable.prototype.push = push;
    this.push = (event) => {
      if (event) listener(event.type, event.data);
      return push.call(this, event);
    };
    return this.push(chunk);
  };
}

/** Follows the tests of one file. */
class FileReporter {
  /** @param {string} file */
  constructor(file) {
    hideAdditions();
    this.file = file;
    this.channel = new Channel("node --test", true);
    /** @type {string[]} */
    this.reporting = [];
    /** @type {string[]} */
    this.running = [];
    this.declaredTests = this.failed = this.blocked = this.finished = this.drained = false;
    /** @type {unknown} */
    this.error = undefined;
    process.on("uncaughtExceptionMonitor", (error) => (this.error ??= error));
    process.on("beforeExit", () => (this.drained = true));
    process.on("exit", (code) => this.exit(Number(process.exitCode ?? code)));
  }

  /**
   * @param {string} type
   * @param {any} data
   */
  event(type, data) {
    this.declaredTests = true;
    if (type === "test:dequeue") {
      this.running.splice(data.nesting, Infinity, data.name);
      if (data.type !== "suite") this.channel.running(this.file, this.running);
    } else if (type === "test:start") {
      this.reporting.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:plan" && data.nesting === 0) {
      this.finished = true;
    } else if (type === "test:pass" || type === "test:fail") {
      this.result(type === "test:fail", data);
    }
  }

  /**
   * @param {boolean} failed
   * @param {any} data
   */
  result(failed, data) {
    const titles = [...this.reporting.slice(0, data.nesting), data.name];
    const error = data.details?.error;
    const excused = [data.todo, data.skip, data.expectFailure].some((mark) => mark !== undefined && mark !== false);
    this.failed ||= failed && !excused;
    if (data.details?.type !== "suite") {
      this.channel.test(this.file, titles, excused ? "skipped" : failed ? "failed" : "passed", error?.cause ?? error);
    } else if (failed && !excused && !["subtestsFailed", "cancelledByParent"].includes(error?.failureType)) {
      this.blocked = true;
      this.channel.build(this.file, titles, error?.cause ?? error);
    }
  }

  /** @param {number} code */
  exit(code) {
    // A plain script may end itself; an exit from anywhere else cuts it short.
    const caller = new Error().stack?.split(/at process\.exit .*\n/)[1]?.split("\n")[0];
    const ended = this.declaredTests ? this.finished : this.drained || Boolean(caller?.includes(this.file));
    if (code !== 0 && (!this.failed || this.error)) {
      this.blocked = true;
      if (ended || this.error || !this.declaredTests) {
        this.channel.build(this.file, [], this.error ?? `the file's process exited with code ${code}`);
      }
    } else if (!ended && !this.declaredTests) {
      this.channel.build(this.file, [], "the process exited while the file was loading");
    } else if (!this.declaredTests) {
      const meantToHaveTests = require("node:fs").readFileSync(this.file, "utf8").includes("node:test");
      this.channel.test(this.file, [], meantToHaveTests ? "skipped" : "passed");
    }
    // With no end on record, the test that was running takes the blame.
    const neverLoaded = Boolean(this.error) && !this.declaredTests;
    if (ended || this.error) this.channel.close(neverLoaded || (ended && !this.blocked));
  }
}

/** @param {string} file A file that `node --test` is running. */
function attachToTestFile(file) {
  if (onlyFiles.length && !onlyFiles.includes(file)) process.exit(0);
  const reporter = new FileReporter(file);
  onTestEvents((type, data) => reporter.event(type, data));
}

/** @param {string} file A script that may use node:test by itself. */
function attachToScript(file) {
  /** @type {FileReporter | undefined} */
  let reporter;
  let isParent = false;
  onTestEvents((type, data) => {
    // A script that calls run() has files for tests, and those report for themselves.
    isParent ||= !reporter && data.line === 1 && data.column === 1 && data.file?.endsWith(data.name);
    isParent ||= !reporter && data.file === undefined;
    if (!isParent) (reporter ??= new FileReporter(file)).event(type, data);
  });
}

/** Records that `node --test` got through all its files. */
function attachToParent() {
  const channel = new Channel("node --test");
  let finished = false;
  onTestEvents((type, data) => {
    finished ||= type === "test:plan" && data.nesting === 0;
  });
  process.on("exit", () => channel.close(finished));
}

// With isolation off there are no file processes to listen in, and the text is all there is.
const isolated = !/isolation[= ]none/.test(process.execArgv.join(" "));
module.exports = { attachToParent: isolated ? attachToParent : () => {}, attachToScript, attachToTestFile };
// Under a name that is no file's, Node leaves this out of the project's coverage.
//# sourceURL=mendgate:node-test
