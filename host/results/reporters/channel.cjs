// Writes one runner's events as JSON lines, and hides the reporters from whatever its tests start.
"use strict";
// Taken now, since tests mock these.
const { openSync, realpathSync, writeSync } = require("node:fs");
const { stringify } = JSON;
const path = require("node:path");
const { stripVTControlCharacters } = require("node:util");

/** @type {{root: string, only: string[], additions: Record<string, string>}} */
const settings = JSON.parse(require("node:fs").readFileSync(path.join(__dirname, "settings.json"), "utf8"));
const root = realpathSync(settings.root);

/** The ids of the tests of interest; empty for all. */
const only = new Set(settings.only);
/** Their files, as absolute paths. */
const onlyFiles = [...new Set(settings.only.map((id) => path.join(root, id.split("::")[0])))];

/** @param {string} file */
const relative = (file) => path.relative(root, path.resolve(file));

function hideAdditions() {
  for (const [name, added] of Object.entries(settings.additions)) {
    const separator = name.endsWith("PATH") ? path.delimiter : " ";
    const value = process.env[name];
    if (!value?.includes(added)) continue;
    const rest = value.replaceAll(added + separator, "").replaceAll(separator + added, "").replaceAll(added, "");
    if (rest) process.env[name] = rest;
    else delete process.env[name];
  }
}

/**
 * A failure's message, and the line of `file` that its stack names.
 * @param {any} error An error, or the text of one.
 * @param {string} file
 */
function describe(error, file) {
  const stack = stripVTControlCharacters(String(error?.stack ?? error ?? ""));
  const message = typeof error?.message === "string" ? error.message : stack.split(/\n\s+at /)[0];
  const line = parseInt(stack.split(`${path.basename(file)}:`)[1], 10);
  return { message: message.trim().slice(0, 1000), line: line > 0 && line < 2 ** 32 ? line : undefined };
}

/**
 * Half of a surrogate pair, as cutting a message may leave, is not valid in JSON's UTF-8.
 * @param {string} _key
 * @param {unknown} value
 */
const wellFormed = (_key, value) => (typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value);

/** The record of one run. */
class Channel {
  /**
   * @param {string} runner
   * @param {boolean} [part] Whether this is one file's share of a run.
   */
  constructor(runner, part = false) {
    const name = `events.${process.pid}-${Math.random().toString(36).slice(2)}`;
    this.file = openSync(path.join(__dirname, name), "ax");
    /** @type {Map<string, number>} */
    this.repeats = new Map();
    this.send({ event: "start", runner, part });
  }

  /** @param {object} event */
  send(event) {
    writeSync(this.file, `${stringify(event, wellFormed)}\n`);
  }

  /**
   * Names the next test with these titles. Tests that share them are numbered in order.
   * @param {string} file
   * @param {string[]} titles
   */
  identify(file, titles) {
    const key = `${relative(file)}::${titles.join(" > ")}`;
    const repeat = (this.repeats.get(key) ?? 0) + 1;
    return { key, repeat, test: { id: repeat > 1 ? `${key} #${repeat}` : key, name: titles.at(-1), file: relative(file) } };
  }

  /**
   * Says which test to blame if the process ends now.
   * @param {string} file
   * @param {string[]} titles
   */
  running(file, titles) {
    this.send({ event: "running", ...this.identify(file, titles).test });
  }

  /**
   * @param {string} file
   * @param {string[]} titles The suites, then the test; empty when the file itself is the test.
   * @param {"passed" | "failed" | "skipped"} outcome
   * @param {unknown} [error]
   */
  test(file, titles, outcome, error) {
    const { key, repeat, test } = this.identify(file, titles);
    this.repeats.set(key, repeat);
    const whole = titles.length ? {} : { id: test.file, name: test.file };
    this.send({ event: "test", ...test, ...whole, outcome, ...(outcome === "failed" ? describe(error, file) : {}) });
  }

  /**
   * Reports a failure outside any test: of a whole file, or of a suite or hook in it.
   * @param {string} file
   * @param {string[]} titles
   * @param {unknown} error
   */
  build(file, titles, error) {
    const name = relative(file) || ".";
    const id = titles.length ? `${name}::${titles.join(" > ")}` : name;
    this.send({ event: "build", id, name: titles.at(-1) ?? name, file: name, outcome: "failed", ...describe(error, file) });
  }

  /** @param {boolean} complete */
  close(complete) {
    this.send({ event: "end", complete });
  }
}

module.exports = { Channel, additions: settings.additions, hideAdditions, only, onlyFiles, relative };
// Under a name that is no file's, Node leaves this out of the project's coverage.
//# sourceURL=mendgate:channel
