// Watches the scripts that npm, pnpm and yarn start, in whichever package.
"use strict";
const { existsSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const { additions } = require("./channel.cjs");

/**
 * Keeps our additions where a script sets a variable outright, as in `NODE_OPTIONS=--x jest`.
 * @param {string} script
 */
const keepAdditions = (script) =>
  script.replace(
    /(?<=^|[\s;&(])(NODE_OPTIONS|PYTHONPATH)=(?=\S)/g,
    (text, name) => `${text}${additions[name]}${name === "PYTHONPATH" ? ":" : "\\ "}`,
  );

/**
 * Leaves a note if a chain of `&&` fails before its last command, which may have had tests to run.
 * @param {import("node:child_process").ChildProcess} child
 * @param {string} script
 */
function watchChain(child, script) {
  const unquoted = script.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs, (text) => "_".repeat(text.length));
  const last = unquoted.lastIndexOf("&&");
  if (last < 0 || /[`(#]|\[\[|<</.test(unquoted)) return script;
  const reached = path.join(__dirname, `reached-${process.pid}-${Math.random().toString(36).slice(2)}`);
  child.prependListener("exit", (code) => {
    if (code !== 0 && !existsSync(reached)) writeFileSync(path.join(__dirname, "broke-off"), "");
  });
  return `${script.slice(0, last)}&& : >${reached} ${script.slice(last)}`;
}

function attach() {
  const { prototype } = /** @type {any} */ (require("node:child_process").ChildProcess);
  const { spawn } = prototype;
  /** @param {{args?: string[]}} options */
  prototype.spawn = function (options) {
    if (options.args?.[1] === "-c" && options.args[2] && /sh$/.test(options.args[0])) {
      options.args[2] = watchChain(this, keepAdditions(options.args[2]));
    }
    return spawn.call(this, options);
  };
}

module.exports = { attach };
// Under a name that is no file's, Node leaves this out of the project's coverage.
//# sourceURL=mendgate:scripts
