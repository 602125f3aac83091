//! Shows what the readers make of a command or a saved log, as JSON.
//!
//! `watch COMMAND...` runs the command under a probe, with no sandbox. `watch --log FILE` reads a log.
//! `watch --since REV COMMAND...`, at the top of a git repository, also says which lines changed since then did not run.

use std::error::Error;
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::{env, fs};

use mendgate_diff::{Change, ChangedCode, Entry};
use mendgate_results::{Output, Probe, Report, Request, Watch, read_log};
use mendgate_syntax::{Analysis, Context, Parses};

fn main() -> Result<(), Box<dyn Error>> {
    let argv: Vec<String> = env::args().skip(1).collect();
    let (report, _) = match argv.as_slice() {
        [] => return Err("usage: watch [--since REV] COMMAND... | watch --log FILE".into()),
        [flag, file] if flag == "--log" => read_log(fs::File::open(file)?)?,
        [flag, base, command @ ..] if flag == "--since" && !command.is_empty() => {
            run(command, &changed_code(base)?)?
        }
        _ => run(&argv, &[])?,
    };
    let mut out = io::BufWriter::new(io::stdout());
    serde_json::to_writer_pretty(&mut out, &report)?;
    Ok(writeln!(out)?)
}

fn changed_code(base: &str) -> io::Result<Vec<ChangedCode>> {
    let git = |words: &[&str]| Command::new("git").args(words).output();
    let mut change = Change::default();
    for path in String::from_utf8_lossy(&git(&["diff", "--name-only", "--no-renames", base])?.stdout).lines()
    {
        let before = git(&["show", &format!("{base}:{path}")])?;
        let before = before.status.success().then(|| Entry::file(before.stdout));
        change.set(path, before, fs::read(path).ok().map(Entry::file));
    }
    Ok(Analysis::new(&change, &Context::default(), &Parses::default()).changed_code())
}

fn run(argv: &[String], code: &[ChangedCode]) -> io::Result<(Report, Output)> {
    let scratch = tempfile::tempdir()?;
    let mut probe = Probe::prepare(&Request {
        argv,
        cwd: &env::current_dir()?,
        scratch: scratch.path(),
        env: &|name| env::var(name).ok(),
        read: &|path| fs::read_to_string(path).ok(),
        only: &[],
    })?;
    let watch = Watch::prepare(scratch.path(), &env::current_dir()?, code)?;
    let (mut reader, writer) = io::pipe()?;
    let mut child = Command::new(&probe.argv()[0])
        .args(&probe.argv()[1..])
        .envs(probe.env().iter().cloned())
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let mut buffer = vec![0; 64 << 10];
    while let count @ 1.. = reader.read(&mut buffer)? {
        probe.feed(&buffer[..count]);
    }
    let exit_code = child.wait()?.code();
    for (file, (path, sight)) in code.iter().zip(watch.finish()) {
        let lines: Vec<_> = file.statements.iter().flat_map(|statement| &statement.lines).collect();
        writeln!(io::stderr(), "{path}\t{lines:?}\t{sight:?}")?;
    }
    Ok(probe.finish(exit_code, &[]))
}
