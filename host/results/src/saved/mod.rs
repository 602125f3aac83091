//! Reads a log as people save it.

mod stamps;
mod step;

use std::io::{self, Read};

use crate::listener::Listener;
use crate::output::Lines;
use crate::{Output, Report, junit, run};

pub use step::FailedStep;

const CHUNK_BYTES: u64 = 64 << 10;
/// How much of a log is searched at once for the step that failed. Past either limit, the older half is let go.
const WINDOW_BYTES: usize = 64 << 20;
const WINDOW_LINES: usize = 1 << 20;

/// Reads a saved log or JUnit file, in UTF-8 or UTF-16, with or without colour and a CI service's timestamps.
///
/// Of a whole CI job's log, only the step that failed is read, and [`Output::step`] describes it. A log that marks no
/// such step is read whole.
///
/// A log may be of any size. JUnit XML that is malformed, larger than 32 MB or nested more than 64 deep gives
/// [`io::ErrorKind::InvalidData`], with a message that lacks only the file's name.
pub fn read_log(log: impl Read) -> io::Result<(Report, Output)> {
    let mut counted = log.take(u64::MAX);
    let (report, output) = read_text(mendgate_diff::decode_stream(&mut counted)?)?;
    Ok((report, Output { total_bytes: u64::MAX - counted.limit(), ..output }))
}

fn read_text(mut log: impl Read) -> io::Result<(Report, Output)> {
    let mut chunk = Vec::new();
    log.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    let mut lines = Lines::default();
    let mut listener = Listener::new(false);

    if junit::is_junit(&chunk) {
        log.by_ref().take(junit::MAX_BYTES as u64).read_to_end(&mut chunk)?;
        let (mut run, failures) = junit::parse(&chunk)?;
        run.number_repeats();
        lines.feed(failures.as_bytes(), &mut |line| listener.output.line(line));
        return Ok((run::report(vec![run]), listener.output.finish(0)));
    }

    let is_stamped = stamps::are_on_most_lines(&chunk);
    let (mut window, mut held) = (String::new(), 0);
    let step = loop {
        let mut hold = |line: &str| {
            // A CI service joins the logs of a job's steps, each with its own byte order mark.
            let line = line.trim_start_matches('\u{feff}');
            let line = if is_stamped { stamps::strip(line).unwrap_or(line) } else { line };
            window.extend([stamps::without_travis_mark(&stamps::without_spelt_colour(line)), "\n"]);
            held += 1;
        };
        let has_ended = chunk.is_empty();
        if has_ended {
            lines.flush(&mut hold)
        } else {
            lines.feed(&chunk, &mut hold)
        }
        if has_ended || window.len() > WINDOW_BYTES || held > WINDOW_LINES {
            let all: Vec<&str> = window.lines().collect();
            if let Some(found) = step::find(&all) {
                // A step that fills half the window may have begun before it.
                if found.lines.len() < held / 2 {
                    listener = Listener::new(false);
                }
                listen(&mut listener, &found.lines);
                io::copy(&mut log, &mut io::sink())?;
                break Some(found.step);
            }
            let old = &all[..if has_ended { held } else { held / 2 }];
            listen(&mut listener, old);
            if has_ended {
                break None;
            }
            held -= old.len();
            window.drain(..old.iter().map(|line| line.len() + 1).sum::<usize>());
        }
        chunk.clear();
        log.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    };

    let printed = listener.finish(&[]);
    let mut report = run::report(printed.runs);
    report.complete &= !printed.gave_up;
    Ok((report, Output { step, ..listener.output.finish(0) }))
}

fn listen(listener: &mut Listener, lines: &[&str]) {
    for line in lines.iter().filter_map(|line| step::without_marks(line)) {
        listener.output.line(line);
        // A log copied from a web page has no-break spaces.
        if line.contains('\u{a0}') {
            listener.read(&line.replace('\u{a0}', " "));
        } else {
            listener.read(line);
        }
    }
}
