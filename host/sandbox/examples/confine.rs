//! Runs one command on the current folder in the sandbox, with writes thrown away where the level allows.
//!
//! `cargo run -p mendgate-sandbox --example confine -- full sh -c 'ls ~'`

use std::error::Error;
use std::io::{Write, stdout};
use std::process::ExitCode;

use mendgate_sandbox::{Cancel, Job, Level, Sandbox, View, state_dir};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let (root, hidden) = (std::env::current_dir()?, Vec::new());
    let state = state_dir(&root)?;
    let (level, view) = match arguments.next().as_ref().and_then(|level| level.to_str()) {
        Some("full") => (Level::Full, View::Throwaway { root, hidden }),
        Some("reduced") => (Level::Reduced, View::InPlace { root, hidden }),
        Some("none") => (Level::None, View::InPlace { root, hidden }),
        _ => return Err("usage: confine full|reduced|none COMMAND...".into()),
    };
    let job = Job::new(arguments, view, state);
    let finished =
        Sandbox::new(level).run(&job, &mut |_, bytes| drop(stdout().write_all(bytes)), &Cancel::new())?;
    Ok(ExitCode::from(finished.exit.shell_code() as u8))
}
