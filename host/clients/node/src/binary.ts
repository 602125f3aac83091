// Finds the program in the platform package that was installed beneath this one.

import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** The path of the program that came with this package. Throws if there is none for this system. */
export function findBinary(): string {
  const manifest = require("../package.json") as { version: string; optionalDependencies: Record<string, string> };
  const name = `mendgate-${process.platform}-${process.arch}`;
  if (!(name in manifest.optionalDependencies)) throw unsupported(`${process.platform} on ${process.arch}`);
  let installed: string;
  try {
    installed = (require(`${name}/package.json`) as { version: string }).version;
  } catch (cause) {
    if (!hasGlibc()) throw unsupported("Linux without glibc");
    throw new Error(
      `mendgate's program is in the package ${name}, which is not installed\n` +
        "hint: it is an optional dependency, so install again with `npm install --include=optional`",
      { cause },
    );
  }
  // Node also looks in the folders above, which may hold another project's copy.
  if (installed !== manifest.version) {
    throw new Error(
      `mendgate ${manifest.version} found ${name} ${installed}\n` +
        "hint: install again with `npm install --include=optional`",
    );
  }
  return require.resolve(`${name}/mendgate`);
}

function hasGlibc(): boolean {
  const report = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return report.header.glibcVersionRuntime !== undefined;
}

function unsupported(system: string): Error {
  return new Error(`mendgate has no program for ${system}\nhint: it is built for Linux with glibc, on x64 and arm64`);
}
