//! Failures of the surroundings: recognising the system's own wording, and deciding whose fault it is.

use std::sync::LazyLock;

use mendgate_policy::{Fact, Failure};

use crate::fault::{Fault, Need};
use crate::phrases::Phrases;
use crate::text::{after, file_name, has_any, quoted, starts_any};

const MAX_ENTRIES: usize = 2000;

static OS_MESSAGES: LazyLock<Phrases<Need<'static>>> = LazyLock::new(|| {
    Phrases::new(&[
        (Need::Command(""), "executable file not found"),
        (
            Need::Machine,
            "permission denied|operation not permitted|read-only file system|connection refused|connect call failed|\
             cannot assign requested address|network is unreachable|no route to host|name or service not known|\
             temporary failure in name resolution|no such host|could not resolve host|failed to lookup address|\
             no space left on device|cannot open shared object file|could not connect to server",
        ),
        // A gate has a loopback of its own, so a port's holder is most likely the project.
        (
            Need::Either,
            "address already in use|no such file or directory|is a directory|not a directory|connection reset by peer|\
             broken pipe|too many open files|unable to open database file|directory not empty",
        ),
    ])
});

/// Reads the text of an operating-system error. Call it only on a message that is an error's own.
pub fn from_os_message(message: &str) -> Option<Need<'_>> {
    Some(match OS_MESSAGES.find(message)? {
        Need::Command(_) => Need::Command(after(message, "exec: ").and_then(quoted).unwrap_or_default()),
        // A patch can make the project's own script executable, and a test makes its own scratch files.
        Need::Machine if has_any(message, &["'./", " ./", "\"./", "/tmp/"]) => Need::Either,
        need => need,
    })
}

/// What is known of the project that the command ran in.
pub struct Project<'a> {
    /// The names of its top-level files and folders, without extensions.
    names: Vec<&'a str>,
    /// Whether its tests ask for code that is yet to be written.
    is_unfinished: bool,
}

impl<'a> Project<'a> {
    pub fn of(failure: &'a Failure) -> Self {
        let entries = Fact::find(&failure.extra, "project-entries").unwrap_or_default();
        let names =
            entries.lines().take(MAX_ENTRIES).map(|entry| stem(file_name(entry.trim_end_matches('/'))));
        Self {
            names: names.filter(|name| !name.is_empty()).collect(),
            is_unfinished: failure.run.mode == "generate",
        }
    }

    /// The nature of `fault`, which failed for want of `need`.
    pub fn nature(&self, need: Need<'_>, fault: &Fault<'_>) -> &'static str {
        match need {
            Need::Machine => "environment",
            Need::Either
                if quoted(fault.message).is_some_and(|path| self.owns(path.trim_start_matches("./"))) =>
            {
                "defect"
            }
            Need::Either => "ambiguous",
            Need::OwnModule => "defect",
            Need::Command(name) if name.contains('/') && !name.starts_with('/') => "ambiguous",
            Need::Command(_) => "environment",
            Need::Module(name) => self.module_nature(name, fault),
        }
    }

    /// Whether a relative path or a module starts with one of the project's names, or a misspelling of one.
    fn owns(&self, path: &str) -> bool {
        let top = stem(path);
        self.names.iter().any(|name| *name == top || one_slip_apart(top, name))
    }

    fn module_nature(&self, name: &str, fault: &Fault<'_>) -> &'static str {
        let top = stem(name);
        // A package under `src/` is not at the top level, but the failing file's path shows it.
        let own_frames = fault.frames.iter().filter(|frame| !frame.is_library()).take(4);
        let mut near = own_frames.flat_map(|frame| frame.path.rsplit('/').take(3)).map(stem);
        let is_near = near.any(|part| part != top && one_slip_apart(top, part));
        if starts_any(name, &[".", "/", "#", "~", "@/", "node:"]) || self.owns(name) || is_near {
            return "defect";
        }
        let is_misspelt = STANDARD.iter().any(|known| one_slip_apart(top, known));
        let is_doubtful = name.is_empty() || is_misspelt || RETIRED.contains(&top) || self.is_unfinished;
        if is_doubtful { "ambiguous" } else { "environment" }
    }
}

fn stem(path: &str) -> &str {
    path.split(['.', '/']).next().unwrap_or(path)
}

/// Python modules that left the standard library: nothing installs them, so the import must change.
const RETIRED: &[&str] =
    &["ConfigParser", "Queue", "StringIO", "cPickle", "cStringIO", "httplib", "imp", "urllib2", "urlparse"];
/// Standard modules whose misspelling should not be taken for a package to install.
const STANDARD: &[&str] = &[
    "argparse",
    "assert",
    "collections",
    "dataclasses",
    "datetime",
    "decimal",
    "functools",
    "itertools",
    "json",
    "logging",
    "math",
    "path",
    "pathlib",
    "random",
    "string",
    "subprocess",
    "typing",
];

/// Whether one letter added, dropped, changed or swapped turns `a` into `b`. Short names are too alike.
fn one_slip_apart(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    if a.len().min(b.len()) < 4 {
        return false;
    }
    let same = a.iter().zip(b).take_while(|(x, y)| x.eq_ignore_ascii_case(y)).count();
    let equal_from =
        |i: usize, j: usize| a.get(same + i..).is_some_and(|rest| Some(rest) == b.get(same + j..));
    let swapped = a.get(same) == b.get(same + 1) && a.get(same + 1) == b.get(same) && equal_from(2, 2);
    equal_from(0, 0) || equal_from(1, 1) || equal_from(0, 1) || equal_from(1, 0) || swapped
}
