//! What the words of a configured command say about the file that it runs.

use mendgate_engine::Command;

const INTERPRETERS: [&str; 9] = ["sh", "bash", "zsh", "python", "python3", "node", "ruby", "perl", "deno"];

/// The words of a command, if it is plain enough to have any.
fn words(command: &Command) -> Option<Vec<String>> {
    match command {
        Command::Shell(text) => shlex::split(text),
        other => Some(other.argv()),
    }
}

/// The file that a command runs: its program if that is a path, or the script given to an interpreter.
pub(crate) fn script(command: &Command) -> Option<String> {
    let words = words(command)?;
    let (program, rest) = words.split_first()?;
    if INTERPRETERS.contains(&program.rsplit('/').next()?) {
        rest.first().filter(|word| !word.starts_with('-')).cloned()
    } else {
        program.contains('/').then(|| program.clone())
    }
}

/// The words of `command`, if its program is a `.wasm` file.
pub(crate) fn wasi_command(command: &Command) -> Option<Vec<String>> {
    words(command).filter(|words| words.first().is_some_and(|program| program.ends_with(".wasm")))
}
