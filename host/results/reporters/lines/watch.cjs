// Marks the changed statements that run, in the file that `src/lines.rs` lays out.
//
// Each gets breakpoints, which go at their first hit. V8's coverage counters would slow all other code too, are lost
// when a worker is killed, and cannot be read without resetting them for the project's own coverage tool.
"use strict";
// Taken now, since tests mock these.
const { openSync, readFileSync, readSync, realpathSync, statSync, writeSync } = require("node:fs");
const { Buffer } = require("node:buffer");
const { SourceMap } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { parse } = JSON;

const [PYTHON_UNWATCHED, NODE_UNWATCHED] = [0, 1];
const [LOADED, UNSURE, NEIGHBOUR_LOADED, STATEMENTS] = [0, 1, 2, 3];
/** A statement with more places to stop at is watched at its first and last ones. */
const PLACES_AT_EACH_END = 8;
const REACHED = "mendgate:reached/";
const TRIAL = -1;
/**
 * A pause takes ten times as long as a condition. This one never holds, and V8 tells us when it compiles it.
 * @param {number} at
 */
const condition = (at) => `false\n//# sourceURL=${REACHED}${at}`;

/**
 * @typedef {{lineNumber: number, columnNumber: number, type?: string}} Place The numbers count from 0.
 * @typedef {{at: number, start: Place, end: Place}} Statement
 * @typedef {{offset: number, path: string, source: string, statements: Statement[]}} File
 */

const seen = openSync(path.join(__dirname, "seen"), "r+");
/** @param {number} at */
const mark = (at) => writeSync(seen, "\x01", at);
/** @param {string} text */
const withoutBom = (text) => text.replace(/^\ufeff/, "");
/** @param {string} file */
const withoutExtension = (file) => file.replace(/\.\w+$/, "");
/** @type {(a: Place, b: Place) => number} */
const compare = (a, b) => a.lineNumber - b.lineNumber || a.columnNumber - b.columnNumber;

/**
 * @template T
 * @param {() => T} action
 */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** @returns {File[]} */
function changedFiles() {
  const rows = readFileSync(path.join(__dirname, "files"), "utf8").split("\n");
  return rows.flatMap((row) => {
    const [offset, places, name] = row.split("\t");
    const source = name && !name.endsWith(".py") && attempt(() => withoutBom(readFileSync(name, "utf8")));
    if (!source) return [];
    const statements = places.split(",").map((place, index) => {
      const [line, columnNumber, endLine, endColumn] = place.split(" ").map(Number);
      const end = { lineNumber: endLine - 1, columnNumber: endColumn };
      return { at: Number(offset) + STATEMENTS + index, start: { lineNumber: line - 1, columnNumber }, end };
    });
    return [{ offset: Number(offset), path: realpathSync(name), source, statements }];
  });
}

/**
 * The file that a script's or a source's address names.
 * @param {string} url
 */
function fileOf(url) {
  const name = url.startsWith("file:") ? attempt(() => fileURLToPath(url)) : url.replace(/\?.*/, "");
  return name ?? url;
}

class Watcher {
  session = new (require("node:inspector").Session)();
  /** @type {Map<number, string[]>} The breakpoints of each statement. */
  breakpoints = new Map();
  /** Whether a breakpoint has been heard from. */
  works = false;

  /** @param {File[]} files */
  constructor(files) {
    this.files = files;
    this.session.connect();
    this.listen("Debugger.scriptParsed", (script) => this.scriptParsed(script));
    this.ask("Debugger.enable", { maxScriptsCacheSize: 0 });
    // Were this version of V8 silent about conditions, every line would seem not to run.
    this.ask("Debugger.setBreakpointByUrl", { url: "node:mendgate", lineNumber: 0, condition: condition(TRIAL) });
    require("node:vm").runInThisContext("(() => 0)()", "node:mendgate");
    if (!this.works) mark(NODE_UNWATCHED);
  }

  /**
   * @param {string} event
   * @param {(parameters: any) => void} listener
   */
  listen(event, listener) {
    this.session.on(event, ({ params }) => {
      try {
        listener(params);
      } catch {
        attempt(() => mark(NODE_UNWATCHED));
      }
    });
  }

  /**
   * A session with its own thread is answered at once.
   * @param {string} method
   * @param {object} parameters
   * @returns {any}
   */
  ask(method, parameters) {
    let answer;
    this.session.post(method, parameters, (error, result) => (answer = error ? undefined : result));
    return answer;
  }

  /** @param {number} at */
  reached(at) {
    this.works = true;
    const breakpoints = this.breakpoints.get(at);
    if (!breakpoints) return;
    mark(at);
    this.breakpoints.delete(at);
    for (const breakpointId of breakpoints) this.ask("Debugger.removeBreakpoint", { breakpointId });
  }

  /** @param {{scriptId: string, url: string, length: number, sourceMapURL?: string}} script */
  scriptParsed({ scriptId, url, length, sourceMapURL }) {
    if (url.startsWith(REACHED)) return this.reached(Number(url.slice(REACHED.length)));
    if (url.startsWith("node:")) return;
    const named = fileOf(url);
    const isOwn = path.isAbsolute(named) && !named.includes("/node_modules/");
    const name = isOwn ? (attempt(() => realpathSync(named)) ?? named) : named;
    /** @type {string | undefined} */
    let known;
    const text = () => (known ??= this.ask("Debugger.getScriptSource", { scriptId }).scriptSource);
    const map = isOwn && sourceMapURL ? attempt(() => readMap(name, sourceMapURL)) : undefined;
    for (const file of this.files) {
      const isItself = name === file.path;
      // Node's own stripping of types keeps every position, and adds a comment.
      const isStripped = () => isItself && !sourceMapURL && length > file.source.length && hasLayoutOf(file, text());
      if (([0, 1].includes(length - file.source.length) && withoutBom(text()) === file.source) || isStripped()) {
        const bom = Number(text().startsWith("\ufeff"));
        this.watch(file, scriptId, (place) => (place.lineNumber ? place : { ...place, columnNumber: place.columnNumber - bom }));
      } else if (map?.sources.includes(file.path) || (isItself && map?.sources.length === 1)) {
        const original = originalPlaces(file, name, map, text());
        if (original) this.watch(file, scriptId, original);
        else mark(file.offset + UNSURE);
      } else if (withoutExtension(name) === withoutExtension(file.path)) {
        mark(file.offset + UNSURE);
      } else if (isOwn && path.dirname(name) === path.dirname(file.path)) {
        mark(file.offset + NEIGHBOUR_LOADED);
      }
    }
  }

  /**
   * @param {File} file
   * @param {string} scriptId
   * @param {(place: Place) => Place | undefined} original Where a place of the script is in the file.
   */
  watch(file, scriptId, original) {
    mark(file.offset + LOADED);
    const marks = Buffer.alloc(file.statements.length);
    readSync(seen, marks, 0, marks.length, file.offset + STATEMENTS);
    const waiting = file.statements.filter((_, index) => !marks[index]);
    if (!waiting.length) return;
    const stops = this.stopsIn(scriptId).map((location) => ({ location, place: original(location) }));
    for (const { at, start, end } of waiting) {
      const inside = stops.filter(({ place }) => place && compare(start, place) <= 0 && compare(place, end) < 0);
      // With no space between statements, the end of a `return` takes the place of the next one's start.
      if (inside[0]?.location.type === "return") inside.length = 0;
      inside.splice(PLACES_AT_EACH_END, inside.length - 2 * PLACES_AT_EACH_END);
      const set = inside.map(({ location }) => this.ask("Debugger.setBreakpoint", { location, condition: condition(at) }));
      this.breakpoints.set(at, [...(this.breakpoints.get(at) ?? []), ...set.flatMap((answer) => answer?.breakpointId ?? [])]);
      // What cannot be watched is not reported.
      if (!set.length || set.includes(undefined)) this.reached(at);
    }
  }

  /**
   * Every place at which a script can stop. V8 gives at most 1,000 at a time.
   * @param {string} scriptId
   */
  stopsIn(scriptId) {
    /** @type {Place[]} */
    const stops = [];
    for (let from = { lineNumber: 0, columnNumber: 0 }; ; ) {
      /** @type {Place[]} */
      const found = this.ask("Debugger.getPossibleBreakpoints", { start: { ...from, scriptId } }).locations;
      const more = found.filter((place) => compare(place, from) >= 0);
      stops.push(...more);
      const last = more.at(-1);
      if (!last || found.length < 1000) return stops;
      from = { lineNumber: last.lineNumber, columnNumber: last.columnNumber + 1 };
    }
  }
}

/**
 * Whether `text` is the file with some of it blanked, and perhaps more at its end.
 * @param {File} file
 * @param {string} text
 */
function hasLayoutOf({ source }, text) {
  for (let at = 0; at < source.length; at++) {
    if (text[at] !== source[at] && (source[at] === "\n" || !/[\s;()]/.test(text[at]))) return false;
  }
  return true;
}

/**
 * A script's source map, with its sources as paths.
 * @param {string} script
 * @param {string} url
 */
function readMap(script, url) {
  const isInline = url.startsWith("data:");
  const place = isInline ? script : path.resolve(path.dirname(script), fileOf(url));
  const map = parse(String(isInline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64") : readFileSync(place)));
  const resolve = (/** @type {string} */ source) => path.resolve(path.dirname(place), map.sourceRoot ?? "", fileOf(source));
  return { ...map, sources: map.sources.map(resolve) };
}

/**
 * Turns places of a script into places of `file`, unless the map may be of another version of it.
 * @param {File} file
 * @param {string} script
 * @param {any} map
 * @param {string} text
 * @returns {((place: Place) => Place | undefined) | undefined}
 */
function originalPlaces(file, script, map, text) {
  const index = Math.max(map.sources.indexOf(file.path), 0);
  const content = map.sourcesContent?.[index];
  const isOfThisRun = () => script === file.path || statSync(script).mtimeMs >= statSync(path.join(__dirname, "files")).mtimeMs;
  const isCurrent = typeof content === "string" ? withoutBom(content) === file.source : isOfThisRun();
  if (!isCurrent) return undefined;
  const entries = new SourceMap(map);
  /** @param {Place} place */
  const original = ({ lineNumber, columnNumber }) => {
    const entry = /** @type {import("node:module").SourceMapping} */ (entries.findEntry(lineNumber, columnNumber));
    const isExact = entry.generatedLine === lineNumber && entry.originalSource === map.sources[index];
    return isExact ? { lineNumber: entry.originalLine, columnNumber: entry.originalColumn } : undefined;
  };
  return keepsKeywords(text, file.source, original) ? original : undefined;
}

/**
 * Whether a map leads from keywords to the same keywords. One that a tool has shifted, or left behind, does not.
 * @param {string} text
 * @param {string} source
 * @param {(place: Place) => Place | undefined} original
 */
function keepsKeywords(text, source, original) {
  const lines = source.split("\n");
  const keywords = /\b(?:return|if|throw|for|while)\b/g;
  const found = new Set();
  text.split("\n").forEach((line, lineNumber) => {
    for (const { 0: word, index: columnNumber } of line.matchAll(keywords)) {
      const place = original({ lineNumber, columnNumber });
      if (place && lines[place.lineNumber]?.startsWith(word, place.columnNumber)) found.add(`${place.lineNumber}`);
    }
  });
  return 2 * found.size >= lines.filter((line) => /^\s*(?:return|if|throw|for|while)\b/.test(line)).length;
}

/** By variable: what has a process watched, the reporters' addition that does so too, and the separator. */
const additions = Object.entries({
  PYTHONPATH: [__dirname, path.dirname(__dirname), ":"],
  NODE_OPTIONS: [`--require=${__filename}`, `--require=${path.dirname(__dirname)}/preload.cjs`, " "],
});

/**
 * The environment with which a child is watched too.
 * @param {NodeJS.ProcessEnv} given
 * @param {unknown[]} command
 */
function childEnvironment(given, command) {
  /** @type {NodeJS.ProcessEnv} */
  const environment = {};
  // Node passes on inherited properties too.
  for (const name in given) environment[name] = given[name];
  let hasReporters = false;
  for (const [name, [added, reporters, separator]] of additions) {
    const value = environment[name] ? String(environment[name]) : "";
    if (value.split(separator).includes(reporters)) hasReporters = true;
    else environment[name] = value ? added + separator + value : added;
  }
  // A package's script that sets one of the variables keeps the reporters, and with them the watching.
  const text = command.join(" ");
  if (/\benv -i?\s/.test(text) || (!hasReporters && /\b(NODE_OPTIONS|PYTHONPATH)=/.test(text))) {
    [PYTHON_UNWATCHED, NODE_UNWATCHED].forEach(mark);
  }
  return environment;
}

function followChildren() {
  const children = /** @type {any} */ (require("node:child_process"));
  const { spawn } = children.ChildProcess.prototype;
  /** @param {{args?: string[], envPairs?: string[]}} options */
  children.ChildProcess.prototype.spawn = function (options) {
    if (Array.isArray(options?.envPairs)) {
      const given = Object.fromEntries(options.envPairs.map((pair) => pair.split(/=(.*)/s)));
      options.envPairs = Object.entries(childEnvironment(given, options.args ?? [])).map((pair) => pair.join("="));
    }
    return spawn.call(this, options);
  };
  for (const name of ["spawnSync", "execFileSync", "execSync"]) {
    children[name] = new Proxy(children[name], {
      apply(run, self, [program, ...rest]) {
        const at = Array.isArray(rest[0]) || (rest[0] ?? null) === null && name !== "execSync" ? 1 : 0;
        if (typeof (rest[at] ?? {}) === "object") {
          rest[at] = { ...rest[at], env: childEnvironment(rest[at]?.env ?? process.env, [program, rest.slice(0, at)].flat(2)) };
        }
        return Reflect.apply(run, self, [program, ...rest]);
      },
    });
  }
  const threads = /** @type {any} */ (require("node:worker_threads"));
  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, [script, options], target) {
      // With neither of these, a thread takes over this one's options.
      const startsAfresh = options?.execArgv || typeof options?.env === "object";
      const isShared = options?.env === threads.SHARE_ENV;
      if (startsAfresh && isShared) mark(NODE_UNWATCHED);
      const env = startsAfresh && !isShared ? { env: childEnvironment(options.env ?? process.env, []) } : undefined;
      return Reflect.construct(Worker, [script, env ? { ...options, ...env } : options], target);
    },
  });
}

function hideAdditions() {
  for (const [name, [added, , separator]] of additions) {
    const parts = process.env[name]?.split(separator) ?? [];
    if (!parts.includes(added)) continue;
    if (parts.length === 1) delete process.env[name];
    else process.env[name] = parts.filter((part) => part !== added).join(separator);
  }
}

try {
  hideAdditions();
  followChildren();
  const files = changedFiles();
  // These run none of the project's source, and load much.
  const isTool = /[\\/](npm|npx|npm-cli|npx-cli|pnpm|yarn|tsc)(\.[cm]?js)?$/.test(process.argv[1] ?? "");
  // This one only starts a process for each file, and Node 20 gives it no inspector.
  const isTestParent = process.execArgv.includes("--test") && !/isolation[= ]none/.test(process.execArgv.join(" "));
  if (files.length && !isTool && !isTestParent) module.exports = new Watcher(files);
} catch {
  mark(NODE_UNWATCHED);
}
// Under a name that is no file's, the project's own coverage tool does not measure this.
//# sourceURL=mendgate:watch
