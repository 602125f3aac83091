// Reports jest's results by wrapping two of its library's functions, which leaves its own reporters as they are.
"use strict";
const { Channel, hideAdditions, onlyFiles } = require("./channel.cjs");

/** @type {InstanceType<typeof Channel> | undefined} */
let channel;
let blocked = false;

/** @param {(argv: any, projects: string[]) => Promise<any>} runCLI */
const reportRun = (runCLI) => async (/** @type {any} */ argv, /** @type {string[]} */ projects) => {
  if (channel || argv.listTests || argv.showConfig || argv.clearCache) return runCLI(argv, projects);
  hideAdditions();
  const opened = (channel = new Channel("jest"));
  blocked = false;
  const patterns = onlyFiles.map((file) => `^${file.replace(/[^\w/]/g, "\\$&")}$`);
  const isFiltered = argv._?.length || argv.testPathPattern || argv.testPathPatterns || argv.shard;
  const narrowed = patterns.length && !isFiltered ? { _: patterns, passWithNoTests: true, collectCoverage: false } : {};
  try {
    const answer = await runCLI({ ...argv, ...narrowed }, projects);
    const { wasInterrupted, testResults, numTotalTestSuites } = answer.results;
    opened.close(!blocked && !wasInterrupted && testResults.length >= numTotalTestSuites);
    return answer;
  } finally {
    channel = undefined;
  }
};

/** @param {(all: unknown, file: any) => void} addResult */
const reportFile = (addResult) => (/** @type {unknown} */ all, /** @type {any} */ file) => {
  if (file.testExecError) {
    blocked ||= /worker|child process/i.test(file.testExecError.message ?? "");
    channel?.build(file.testFilePath, [], file.testExecError.message ? file.testExecError : file.failureMessage);
  }
  const project = file.displayName?.name ? [`[${file.displayName.name}]`] : [];
  for (const test of file.testResults) {
    const passed = test.status === "passed" && !test.failing;
    const failed = test.status === "failed" || test.invocations > 1;
    const titles = [...project, ...test.ancestorTitles, test.title];
    channel?.test(file.testFilePath, titles, failed ? "failed" : passed ? "passed" : "skipped", test.failureMessages[0]);
  }
  addResult(all, file);
};

function attach() {
  const Module = /** @type {any} */ (require("node:module"));
  const load = Module._load;
  /** @param {[string, ...unknown[]]} args */
  Module._load = function (...args) {
    const loaded = load.apply(this, args);
    if (args[0] === "@jest/core") return { ...loaded, __esModule: true, runCLI: reportRun(loaded.runCLI) };
    if (args[0] === "@jest/test-result") return { ...loaded, __esModule: true, addResult: reportFile(loaded.addResult) };
    return loaded;
  };
}

module.exports = { attach };
// Under a name that is no file's, Node leaves this out of the project's coverage.
//# sourceURL=mendgate:jest
