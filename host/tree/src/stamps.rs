//! Choosing modification times so that no build cache takes one version of a file for another.
//!
//! Each file that we write gets the current time as its modification time, called its stamp. That is
//! later than every earlier build, so tools build the file again. Python and some other tools compare
//! only whole seconds, so we wait if a path would otherwise show two contents within one second.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use mendgate_diff::Entry;

use crate::stat::{SECOND, Stat};

/// Longer than a tick of the clock from which the kernel takes file times.
const TICK: i64 = 12_000_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Stamps {
    had: HashMap<String, Vec<Had>>,
    /// Whether the file system keeps whole seconds only.
    whole_seconds: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Had {
    second: i64,
    /// The size and a hash, if we wrote it.
    content: Option<(usize, u64)>,
}

impl Stamps {
    /// Notes the time that someone else gave `path`.
    pub fn saw(&mut self, path: &str, stat: &Stat) {
        self.whole_seconds |= stat.changed % SECOND == 0;
        let had = Had { second: stat.modified.div_euclid(SECOND), content: None };
        let history = self.had.entry(path.to_owned()).or_default();
        if !history.contains(&had) {
            history.push(had);
        }
    }

    /// The stamp for writing `files` now. It waits, a second at most, only if one of them needs it.
    pub fn take<'a>(&mut self, files: impl Iterator<Item = (&'a str, &'a Entry)>) -> SystemTime {
        let files: Vec<_> =
            files.map(|(path, entry)| (path, (entry.bytes.len(), hash(&entry.bytes)))).collect();
        if self.whole_seconds && !files.is_empty() {
            // Only the next second is surely later than the last build.
            wait_for_next_second();
        }
        loop {
            let stamp = SystemTime::now();
            let second = since_epoch(stamp).div_euclid(SECOND);
            if !files.iter().any(|&(path, content)| self.clashes(path, second, content)) {
                for (path, content) in files {
                    self.had.entry(path.to_owned()).or_default().push(Had { second, content: Some(content) });
                }
                return stamp;
            }
            wait_for_next_second();
        }
    }

    fn clashes(&self, path: &str, second: i64, content: (usize, u64)) -> bool {
        // Cargo compares nanoseconds, and Go compares content.
        if path.ends_with(".rs") || path.ends_with(".go") {
            return false;
        }
        let mut that_second = self.had.get(path).into_iter().flatten().filter(|had| had.second == second);
        that_second.any(|had| match had.content {
            None => true,
            // A `.pyc` records the size too.
            Some(other) => other != content && (other.0 == content.0 || !path.ends_with(".py")),
        })
    }
}

pub(crate) fn wait_for_next_second() {
    sleep(SECOND - since_epoch(SystemTime::now()).rem_euclid(SECOND));
}

/// Waits out the clock tick of the newest change among `stats`. After that, no write can leave
/// one of them as it is.
pub(crate) fn wait_until_settled<'a>(stats: impl Iterator<Item = &'a Stat>) {
    let now = since_epoch(SystemTime::now());
    let Some(newest) = stats.map(|stat| stat.changed).filter(|&changed| changed <= now).max() else { return };
    sleep(newest + if newest % SECOND == 0 { SECOND } else { TICK } - now);
}

fn sleep(nanoseconds: i64) {
    if let Ok(nanoseconds @ 1..) = u64::try_from(nanoseconds) {
        std::thread::sleep(Duration::from_nanos(nanoseconds));
    }
}

fn since_epoch(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_only_where_a_tool_could_confuse_two_versions() {
        let after = |path: &str, content| {
            let had = vec![Had { second: 7, content }];
            Stamps { had: HashMap::from([(path.to_owned(), had)]), whole_seconds: false }
        };
        let known = Some((10, 1));
        assert!(after("a.py", known).clashes("a.py", 7, (10, 2)));
        assert!(after("a.py", None).clashes("a.py", 7, (11, 2)));
        assert!(after("a.c", known).clashes("a.c", 7, (11, 2)));
        assert!(!after("a.py", known).clashes("a.py", 8, (10, 2)));
        assert!(!after("a.py", known).clashes("a.py", 7, (11, 2)));
        assert!(!after("a.py", known).clashes("a.py", 7, (10, 1)));
        assert!(!after("a.py", known).clashes("b.py", 7, (10, 2)));
        assert!(!after("a.rs", known).clashes("a.rs", 7, (10, 2)));
    }
}
