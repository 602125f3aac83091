// Turns a call's arguments into the program's, so that no text of the caller's is read as a flag or by a shell.

/** A list of arguments, or a string for a shell. */
export type Command = string | readonly string[];

/** Flags by name, as in `{ "max-iterations": 5, strict: true, gate: ["eslint", "tsc"] }`. */
export type Flags = Readonly<
  Record<string, string | number | boolean | readonly (string | number)[] | null | undefined>
>;

/** `--name=value` is one word, so a value that starts with a dash is still a value. */
export function flagWords(flags: Flags): string[] {
  return Object.entries(flags).flatMap(([name, given]) => {
    if (!/^[a-z][a-z0-9-]*$/.test(name)) {
      throw new TypeError(`${JSON.stringify(name)} is not the name of a flag; write one as in "max-iterations"`);
    }
    if (given === undefined || given === null || given === false) return [];
    if (given === true) return [`--${name}`];
    return [given].flat().map((value) => `--${name}=${value}`);
  });
}

/** The words for after `--`. The program gives a lone word to a shell, so a list of one is quoted. */
export function commandWords(command: Command | undefined): string[] {
  if (command === undefined) return [];
  return typeof command === "string" || command.length < 2 ? [shellText(command)] : [...command];
}

export function shellText(command: Command): string {
  if (command.length === 0) throw new TypeError("the command is empty");
  if (typeof command === "string") return command;
  return command.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/** The program takes `-` for standard input. */
export function fileName(path: string | undefined): string | undefined {
  return path === "-" ? "./-" : path;
}
