// @ts-check
// What a policy can ask of its host.

const MAX_READ_BYTES = 1 << 20;

/**
 * @typedef {object} Host
 * @property {(message: string) => void} log
 * @property {(source: string) => bigint | undefined} size
 * @property {(source: string, offset: bigint, length: number) => Uint8Array} read
 */

/**
 * Outside WebAssembly there are no sources, and the log is the console.
 * @type {Host}
 */
let host = { log: console.log, size: () => undefined, read: () => new Uint8Array() };

/**
 * Outside WebAssembly nothing is known. A unit test can replace these functions.
 * @type {Record<string, () => unknown>}
 */
export const context = {
  failures: () => [],
  nextDiagnosis: () => undefined,
  latestDiagnosis: () => undefined,
  repairers: () => [],
  history: () => [],
};

/** @type {(imports: Host, known: typeof context) => void} */
export function connect(imports, known) {
  host = imports;
  Object.assign(context, known);
}

/** @param {unknown} message */
export function log(message) {
  host.log(String(message));
}

/** @param {string} source */
export function size(source) {
  const bytes = host.size(source);
  return bytes === undefined ? undefined : Number(bytes);
}

/** @type {(source: string, offset: number, length: number) => Uint8Array} */
export function read(source, offset, length) {
  return host.read(source, BigInt(offset), Math.min(length, MAX_READ_BYTES));
}

/** @param {string} source */
export function readText(source) {
  const total = size(source);
  if (total === undefined) return undefined;
  const bytes = new Uint8Array(total);
  for (let offset = 0; offset < total; offset += MAX_READ_BYTES) {
    bytes.set(read(source, offset, MAX_READ_BYTES), offset);
  }
  return new TextDecoder().decode(bytes);
}
