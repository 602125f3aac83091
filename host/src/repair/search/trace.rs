//! One trial that shows which statements the failing tests run.

use std::collections::BTreeSet;

use mendgate_engine::{Change, Fault};

use super::sources::Sources;
use super::trials::Trials;

const LABEL: &str = "mendgate_ran_";

/// It is empty if the traced code did not build, or the runner hid what it printed.
#[derive(Default)]
pub(super) struct Trace {
    traced: BTreeSet<usize>,
    /// By file and mark.
    ran: BTreeSet<(usize, usize)>,
}

impl Trace {
    pub fn take(sources: &Sources, files: BTreeSet<usize>, trials: &mut Trials<'_>) -> Result<Self, Fault> {
        let mut edit = Change::default();
        for &file in &files {
            let source = &sources.files[file];
            edit = edit.then(
                &source.becomes(source.program.traced(&source.entry.bytes, &format!("{LABEL}{file}_"))),
            );
        }
        let run = if edit.is_empty() { None } else { trials.observe(&edit)? };
        let output = run.map(|run| run.output).unwrap_or_default();
        let mark = |line: &str| {
            // A mark that was printed ends its line with `;`. Where a runner only quotes the traced source,
            // more code follows the `;`, and it is not counted.
            let (file, mark) = line.trim_end().rsplit_once(LABEL)?.1.strip_suffix(';')?.split_once('_')?;
            file.parse().ok().zip(mark.parse().ok())
        };
        Ok(Self { traced: files, ran: output.lines().filter_map(mark).collect() })
    }

    /// Whether the code after a mark ran, if that is known.
    pub fn ran(&self, file: usize, mark: Option<usize>) -> Option<bool> {
        let mark = mark.filter(|_| !self.ran.is_empty() && self.traced.contains(&file))?;
        Some(self.ran.contains(&(file, mark)))
    }

    /// Whether any code of a file ran, if that is known.
    pub fn entered(&self, file: usize) -> Option<bool> {
        let is_known = !self.ran.is_empty() && self.traced.contains(&file);
        is_known.then(|| self.ran.range((file, 0)..(file + 1, 0)).next().is_some())
    }
}
