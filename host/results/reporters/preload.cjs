// Attaches the right reporter to a Node process. NODE_OPTIONS loads this into every one that a gate starts.
"use strict";
const script = process.argv[1] ?? "";

// This folder is there if changed lines are to be watched.
if (require("node:fs").existsSync(`${__dirname}/lines`)) require("./lines/watch.cjs");

if (require("node:worker_threads").isMainThread) {
  if (process.env.NODE_TEST_CONTEXT) {
    require("./node-test.cjs").attachToTestFile(script);
  } else if (process.execArgv.includes("--test")) {
    require("./node-test.cjs").attachToParent();
  } else if (/[\\/](npm|npm-cli|pnpm|yarn)(\.[cm]?js)?$/.test(script)) {
    require("./scripts.cjs").attach();
  } else if (/[\\/]vitest(\.mjs)?$/.test(script)) {
    require("./vitest.cjs").attach();
  } else if (/[\\/](_?mocha(\.c?js)?|mocha[\\/]lib[\\/]cli[\\/]cli(\.c?js)?)$/.test(script)) {
    require("./mocha.cjs").attach();
  } else if (/[\\/](vue-)?tsc(\.js)?$/.test(script)) {
    require("./checkers.cjs").attachToTsc();
  } else if (/[\\/]eslint(\.js)?$/.test(script)) {
    require("./checkers.cjs").attachToEslint();
  } else if (/[\\/]tsd([\\/]dist[\\/]cli\.js)?$/.test(script)) {
    require("./checkers.cjs").skipIfNarrowed();
  } else {
    // Any script may turn out to use node:test, or to start jest as react-scripts does.
    require("./node-test.cjs").attachToScript(script);
    require("./jest.cjs").attach();
  }
}
// Under a name that is no file's, Node leaves this out of the project's coverage.
//# sourceURL=mendgate:preload
