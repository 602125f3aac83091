// Reports vitest's results, as a reporter that adds itself to the command line.
"use strict";
const path = require("node:path");
const { Channel, hideAdditions, onlyFiles } = require("./channel.cjs");

class Reporter {
  channel = new Channel("vitest");
  complete = true;
  closed = false;
  bails = false;

  static attach() {
    hideAdditions();
    const { argv } = process;
    if (["list", "bench", "init"].includes(argv[2])) return;
    const added = argv.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
    added.push(`--reporter=${__filename}`);
    // Filters add up, so these narrow only a run that has none.
    const files = onlyFiles.filter((file) => file.startsWith(process.cwd() + path.sep));
    if (files.length && argv.slice(2).every((word) => ["run", "--run"].includes(word))) {
      added.push("--coverage.enabled=false", "--passWithNoTests=true", ...files);
    }
    argv.splice(argv.includes("--") ? argv.indexOf("--") : argv.length, 0, ...added);
  }

  /** @param {any} vitest */
  onInit(vitest) {
    this.bails = vitest.config.bail > 0;
    // Watching lines takes source maps, which vitest 5 gives only to a debugger that it knows of.
    if (!require("node:fs").existsSync(path.join(__dirname, "lines"))) return;
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      if (config.inspector) config.inspector.openInMainProcess = true;
    }
  }

  /**
   * Called by vitest 3 and later.
   * @param {any[]} modules
   * @param {unknown[]} errors
   * @param {string} reason
   */
  onTestRunEnd(modules, errors, reason) {
    this.complete &&= reason !== "interrupted";
    this.onFinished(modules.map((module) => module.task), errors);
  }

  /**
   * Called by vitest 3 and earlier.
   * @param {any[]} files
   * @param {any[]} errors
   */
  onFinished(files = [], errors = []) {
    if (this.closed) return;
    this.closed = true;
    for (const file of files) this.report(file.filepath, file.projectName ? [`[${file.projectName}]`] : [], file);
    for (const error of errors) this.channel.build(error.VITEST_TEST_PATH ?? ".", ["unhandled error"], error);
    this.channel.close(this.complete && errors.length === 0);
  }

  /**
   * @param {string} file
   * @param {string[]} titles
   * @param {any} task
   */
  report(file, titles, task) {
    const { state, errors, retryCount } = task.result ?? {};
    if (task.tasks) {
      if (errors?.length) {
        this.complete &&= task.tasks.length === 0 && !this.bails;
        this.channel.build(file, task.filepath ? [] : titles, errors[0]);
      }
      for (const inner of task.tasks) this.report(file, [...titles, inner.name], inner);
    } else if (state === "fail" || retryCount > 0) {
      this.complete &&= !this.bails;
      this.channel.test(file, titles, "failed", errors?.[0]);
    } else if (state === "pass" || state === "skip" || ["skip", "todo"].includes(task.mode)) {
      this.channel.test(file, titles, state === "pass" && !task.fails ? "passed" : "skipped");
    } else {
      this.complete = false;
    }
  }
}

module.exports = Reporter;
