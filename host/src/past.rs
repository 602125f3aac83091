//! The history that policies can read: the runs in a project's folder of runs.

use std::path::PathBuf;

use mendgate_engine::{Past, PastRun};

use crate::store::Runs;
use crate::stored_run::StoredRun;

/// How many folders are opened for each run that is wanted, since some are damaged or have not ended.
const FOLDERS_PER_RUN: usize = 2;

impl Past for Runs {
    fn runs(&self, most: usize) -> Vec<PastRun> {
        latest(&self.list(), most)
    }
}

/// The latest runs in `folders`, which are oldest first. The replay of a past commit is none of the project's work.
pub(crate) fn latest(folders: &[PathBuf], most: usize) -> Vec<PastRun> {
    let read = |folder: &PathBuf| {
        let run = StoredRun::open(folder).ok().filter(|run| run.damage().is_empty())?;
        run.state().as_past_run(&folder.file_name()?.to_string_lossy(), &run.redactor())
    };
    let newest_first = folders.iter().rev().filter(|folder| !Runs::is_replayed(folder));
    newest_first.take(most.saturating_mul(FOLDERS_PER_RUN)).filter_map(read).take(most).collect()
}
