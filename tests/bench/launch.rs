//! Launches `/bin/true` at the full level, in turns with the peer command given as arguments, in the current
//! folder. Prints both medians in microseconds.

use std::error::Error;
use std::io::Write;
use std::process::Command;
use std::time::Instant;

use mendgate_sandbox::{Cancel, Job, Level, Sandbox, View, state_dir};

const ROUNDS: usize = 300;

fn main() -> Result<(), Box<dyn Error>> {
    let peer: Vec<String> = std::env::args().skip(1).collect();
    let (program, arguments) =
        peer.split_first().ok_or("expected the peer's command; `tests/bench/run` gives it")?;
    let (root, sandbox) = (std::env::current_dir()?, Sandbox::new(Level::Full));
    let state = state_dir(&root)?;
    let layers = tempfile::TempDir::new_in(&state)?;
    let [upper, work] = ["upper", "work"].map(|name| layers.path().join(name));
    [&upper, &work].into_iter().try_for_each(std::fs::create_dir)?;
    // As a run launches its gates: on a layer that is kept, with the default limits.
    let mut job = Job::new(
        ["/bin/true"],
        View::Overlay { root, lowers: Vec::new(), upper, work, hidden: Vec::new() },
        state,
    );
    (job.limits.processes, job.limits.time) = (Some(4096), Some(std::time::Duration::from_secs(600)));

    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let ran = sandbox.run(&job, &mut |_, _| {}, &Cancel::new())?.success();
        ours.push(started.elapsed());
        let started = Instant::now();
        let ran = ran && Command::new(program).args(arguments).status()?.success();
        theirs.push(started.elapsed());
        ran.then_some(()).ok_or("a launch failed")?;
    }
    let [ours, theirs] = [ours, theirs].map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    Ok(writeln!(std::io::stdout(), "{} {}", ours.as_micros(), theirs.as_micros())?)
}
