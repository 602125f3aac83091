//! Recognising, in a failing command's output, something that the sandbox withheld.
//!
//! A match stops a run as an environment failure, so each needs two things: the system's own error on a line, and a
//! fact about the host which shows that the command would have got further outside.

mod files;
mod line;
mod network;
mod overlay;
mod variables;

use std::cell::OnceCell;
use std::collections::HashSet;

use self::line::Line;
use crate::access::Access;
use crate::host::{Host, Variables};
use crate::{Denial, Job, Level, environment};

/// How many distinct error lines are checked against the host.
const MAX_SUSPECTS: usize = 2000;
/// How far above a `KeyError` its traceback may mention the environment.
const TRACEBACK_LINES: usize = 40;

/// The job that failed, and what it was given.
struct Case<'a> {
    job: &'a Job,
    level: Level,
    host: &'a Host,
    access: &'a Access<'a>,
    given: Variables,
    listening: OnceCell<Vec<u16>>,
}

pub(crate) fn explain(output: &str, job: &Job, level: Level, host: &Host, access: &Access) -> Option<Denial> {
    let given = environment::variables(job, level, host, access.found, None);
    let case = Case { job, level, host, access, given, listening: OnceCell::new() };
    let (mut suspects, mut environ_at) = (HashSet::new(), None);
    for (number, line) in output.lines().map(Line::new).enumerate() {
        if line.has_any(&["os.environ", "<frozen os>", "/os.py"]) {
            environ_at = Some(number);
        }
        if line.only_talks_of_errors() {
            continue;
        }
        let reads_environ = environ_at.is_some_and(|at| number - at <= TRACEBACK_LINES);
        let mut denial = variables::withheld(&case, &line, reads_environ);
        if level != Level::None {
            denial = denial.or_else(|| network::withheld(&case, &line));
            let on_files = files::is_suspect(&line) || overlay::is_suspect(&line);
            if on_files && suspects.len() < MAX_SUSPECTS && suspects.insert(line.text.clone()) {
                denial = denial
                    .or_else(|| files::withheld(&case, &line))
                    .or_else(|| overlay::refused(&case, &line));
            }
        }
        if denial.is_some() {
            return denial;
        }
    }
    None
}
