//! Whether the pages that a person read before approving are those of the record that will run.

use std::io;

use mendgate_engine::{Fault, Redactor, RunState, codes, digest};

use super::write_all;
use crate::comparison::CANDIDATES;
use crate::request::Action;
use crate::result::RunResult;
use crate::store::RunFolder;

const PLAN: &str = "plan.md";
const ITERATIONS: &str = "iterations";
const PAGE_ENDINGS: [&str; 5] = [".md", ".html", ".yaml", ".patch", ".log"];

/// Makes the pages of a waiting run again from its record, and fails if one that was there said something else.
/// The next try then goes on, so a page that another release worded differently costs one more reading.
pub(crate) fn check_pages(
    folder: &RunFolder,
    state: &RunState,
    redactor: &Redactor,
    action: Action,
) -> Result<(), Fault> {
    let Some(outcome) = state.outcome.as_ref().filter(|_| state.to_approve().is_ok()) else { return Ok(()) };
    let names = match action {
        Action::Approve => pages(folder),
        // It may run the plan's commands too. The other pages are behind if the run was killed as it ended.
        Action::Resume => vec![PLAN.to_owned()],
        _ => return Ok(()),
    };
    let found: Vec<_> = names.into_iter().map(|name| (content(folder, &name), name)).collect();
    let result = RunResult::new(outcome, state, folder, Some(folder.path()));
    write_all(folder, state, &result.masked(redactor), redactor)?;
    let mut changed: Vec<String> = found
        .into_iter()
        .filter(|(before, name)| *before != Err(io::ErrorKind::NotFound) && *before != content(folder, name))
        .map(|(_, name)| name)
        .collect();
    if changed.is_empty() {
        return Ok(());
    }
    changed.sort();
    Err(Fault::invalid(
        codes::DAMAGED_RUN,
        format!(
            "nothing was run, because these pages in {} did not match the run's record: {}\n\
             hint: they were edited, or another release of mendgate wrote them. They have been made again from the \
             record; read them, then repeat the command",
            folder.path().display(),
            changed.join(", ")
        ),
    ))
}

fn pages(folder: &RunFolder) -> Vec<String> {
    let beneath =
        |holder: String| folder.names(&holder).into_iter().map(move |name| format!("{holder}/{name}"));
    let of_attempts = beneath(ITERATIONS.to_owned()).flat_map(beneath);
    let is_page = |name: &String| PAGE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    folder
        .names("")
        .into_iter()
        .chain(of_attempts)
        .chain(beneath(CANDIDATES.to_owned()))
        .filter(is_page)
        .collect()
}

/// A digest of a page's text, whatever encoding and line ends it was saved with.
fn content(folder: &RunFolder, name: &str) -> Result<String, io::ErrorKind> {
    let bytes = folder.read(name).map_err(|error| error.kind())?;
    Ok(digest(mendgate_diff::decode_text(&bytes).replace("\r\n", "\n").as_bytes()))
}
