// Bindings for a mendgate policy, typed in index.d.ts. `mendgate policy build` rewrites this folder.

export { context, log, read, readText, size } from "./host.js";
