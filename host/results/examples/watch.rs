//! Shows what the readers make of a command or a saved log, as JSON.
//!
//! `watch COMMAND...` runs the command under a probe, with no sandbox. `watch --log FILE` reads a log.

use std::error::Error;
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::{env, fs};

use mendgate_results::{Output, Probe, Report, Request, read_log};

fn main() -> Result<(), Box<dyn Error>> {
    let argv: Vec<String> = env::args().skip(1).collect();
    let (report, _) = match argv.as_slice() {
        [] => return Err("usage: watch COMMAND... | watch --log FILE".into()),
        [flag, file] if flag == "--log" => read_log(fs::File::open(file)?)?,
        _ => run(&argv)?,
    };
    let mut out = io::BufWriter::new(io::stdout());
    serde_json::to_writer_pretty(&mut out, &report)?;
    Ok(writeln!(out)?)
}

fn run(argv: &[String]) -> io::Result<(Report, Output)> {
    let scratch = tempfile::tempdir()?;
    let mut probe = Probe::prepare(&Request {
        argv,
        cwd: &env::current_dir()?,
        scratch: scratch.path(),
        env: &|name| env::var(name).ok(),
        read: &|path| fs::read_to_string(path).ok(),
        only: &[],
    })?;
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
    Ok(probe.finish(child.wait()?.code(), &[]))
}
