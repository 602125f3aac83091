//! Reads a log as people save it.

mod stamps;

use std::io::{self, Read};

use crate::listener::Listener;
use crate::output::{Lines, OutputBuffer};
use crate::{Output, Report, junit, run};

const CHUNK_BYTES: u64 = 64 << 10;

/// Reads a saved log or JUnit file, in UTF-8 or UTF-16, with or without colour and a CI service's timestamps.
///
/// A log may be of any size. JUnit XML that is malformed, larger than 32 MB or nested more than 64 deep gives
/// [`io::ErrorKind::InvalidData`], with a message that lacks only the file's name.
pub fn read_log(log: impl Read) -> io::Result<(Report, Output)> {
    let mut counted = log.take(u64::MAX);
    let (report, output) = read_text(mendgate_diff::decode_stream(&mut counted)?)?;
    Ok((report, output.finish(u64::MAX - counted.limit())))
}

fn read_text(mut log: impl Read) -> io::Result<(Report, OutputBuffer)> {
    let mut chunk = Vec::new();
    log.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    let mut lines = Lines::default();
    let mut listener = Listener::new(false);

    if junit::is_junit(&chunk) {
        log.by_ref().take(junit::MAX_BYTES as u64).read_to_end(&mut chunk)?;
        let (mut run, failures) = junit::parse(&chunk)?;
        run.number_repeats();
        lines.feed(failures.as_bytes(), &mut |line| listener.output.line(line));
        return Ok((run::report(vec![run]), listener.output));
    }

    let is_stamped = stamps::are_on_most_lines(&chunk);
    let mut take = |line: &str| {
        // A CI service joins the logs of a job's steps, each with its own byte order mark.
        let line = line.trim_start_matches('\u{feff}');
        let line = if is_stamped { stamps::strip(line).unwrap_or(line) } else { line };
        let line = stamps::without_spelt_colour(line);
        listener.output.line(&line);
        // A log copied from a web page has no-break spaces.
        listener.read(&if line.contains('\u{a0}') { line.replace('\u{a0}', " ").into() } else { line });
    };
    while !chunk.is_empty() {
        lines.feed(&chunk, &mut take);
        chunk.clear();
        log.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    }
    lines.flush(&mut take);

    let printed = listener.finish(&[]);
    let mut report = run::report(printed.runs);
    report.complete &= !printed.gave_up;
    Ok((report, listener.output))
}
