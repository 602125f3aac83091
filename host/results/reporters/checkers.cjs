// Reports the findings of tsc and eslint, and that they ran at all: both print nothing when all is well.
"use strict";
const { Channel, onlyFiles, relative } = require("./channel.cjs");

/**
 * Ends a checker that writes nothing, in a run that is narrowed to some tests. Their runner must be one that hides the
 * reporters from its tests, or this could end a checker that a test starts.
 */
function skipIfNarrowed() {
  if (onlyFiles.length && onlyFiles.every((file) => /\.[cm]?[jt]sx?$/.test(file))) process.exit(0);
}

/** TypeScript 7's script only starts a native program. This has what that prints pass through the script. */
function relayNativeOutput() {
  Object.assign(process, { execve: undefined });
  const children = /** @type {any} */ (require("node:child_process"));
  const { execFileSync } = children;
  /** @param {unknown} output */
  const print = (output) => String(output ?? "").split(/(?<=\n)/).forEach((line) => process.stdout.write(line));
  /** @type {(program: string, words: string[], options?: {stdio?: unknown}) => unknown} */
  children.execFileSync = (program, words, options) => {
    if (options?.stdio !== "inherit") return execFileSync(program, words, options);
    try {
      return print(execFileSync(program, words, { ...options, stdio: ["inherit", "pipe", "inherit"], maxBuffer: Infinity }));
    } catch (error) {
      print(/** @type {{stdout?: unknown}} */ (error).stdout);
      throw error;
    }
  };
}

/** tsc's bundle exports nothing, so this copies what it prints, with the folder that its paths start at. */
function attachToTsc() {
  const channel = new Channel("tsc");
  const { write } = process.stdout;
  let printedErrors = false;
  /** @param {any[]} args */
  process.stdout.write = (...args) => {
    printedErrors ||= / TS\d+: /.test(String(args[0]));
    channel.send({ event: "text", text: String(args[0]).slice(0, 100_000), folder: process.cwd() });
    return Reflect.apply(write, process.stdout, args);
  };
  relayNativeOutput();
  // In build mode, a project with errors may keep those that depend on it from being checked.
  const builds = process.argv.some((word) => word === "-b" || word === "--build");
  process.on("exit", (code) => channel.close(code === 0 || (printedErrors && !builds)));
  if (process.argv.includes("--noEmit") && !process.argv.includes("false")) skipIfNarrowed();
}

function attachToEslint() {
  const channel = new Channel("eslint");
  /** @type {any[] | undefined} */
  let files;
  const Module = /** @type {any} */ (require("node:module"));
  const load = Module._load;
  /** @type {Set<unknown>} */
  const wrapped = new Set();
  /** @param {[string, ...unknown[]]} args */
  Module._load = function (...args) {
    const loaded = load.apply(this, args);
    for (const name of args[0].startsWith("./eslint") ? ["ESLint", "FlatESLint", "LegacyESLint"] : []) {
      const prototype = Object.getOwnPropertyDescriptor(loaded, name)?.value?.prototype;
      if (!prototype?.lintFiles || wrapped.has(prototype)) continue;
      wrapped.add(prototype);
      const { lintFiles, loadFormatter } = prototype;
      /** @param {unknown[]} patterns */
      prototype.lintFiles = async function (...patterns) {
        return (files = await lintFiles.apply(this, patterns));
      };
      // What gets formatted is without the messages that eslint-suppressions.json lists.
      prototype.loadFormatter = async function (/** @type {unknown} */ style) {
        const formatter = await loadFormatter.call(this, style);
        /** @param {[any[], unknown]} shown */
        const format = (...shown) => {
          files = shown[0];
          return formatter.format(...shown);
        };
        return { ...formatter, format };
      };
    }
    return loaded;
  };
  process.on("exit", (code) => {
    const warningsCount = code !== 0 && process.argv.some((word) => word.startsWith("--max-warnings"));
    for (const { filePath, messages } of files ?? []) {
      for (const { severity, ruleId, line, message } of messages) {
        if (severity < (warningsCount ? 1 : 2)) continue;
        channel.send({ event: "diagnostic", name: ruleId ?? "error", file: relative(filePath), line, message: message.slice(0, 1000) });
      }
    }
    channel.close(code === 0 || (code === 1 && files !== undefined));
  });
  if (!process.argv.includes("--fix")) skipIfNarrowed();
}

module.exports = { attachToEslint, attachToTsc, skipIfNarrowed };
