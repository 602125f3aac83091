//! Holding a failing test against a bug report. It reads text, so it shows a likeness and proves nothing: the proof
//! is the same with a report as without one.

mod likeness;
mod missing;
mod signs;

pub(crate) use likeness::{Likeness, Shown};
pub(crate) use missing::missing_name;

/// Whether `report` tells of something that does not end, or that uses up the machine.
pub(crate) fn tells_of_a_limit(report: &str) -> bool {
    const STEMS: [&str; 17] = [
        "hang", "hung", "freez", "froze", "stuck", "forever", "infinite", "endless", "never", "deadlock",
        "timeout", "slow", "memory", "oom", "cpu", "spin", "block",
    ];
    let report = report.to_lowercase();
    ["times out", "timed out", "terminate"].iter().any(|words| report.contains(words))
        || crate::text::words(&report).any(|word| STEMS.iter().any(|stem| word.starts_with(stem)))
}
