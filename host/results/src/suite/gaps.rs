//! The tests that a detected suite is known to leave out.

use super::{above, is_node_workspace};
use crate::Lookup;
use crate::command::{Step, steps};
use crate::paths::join;
use crate::tool::Tool;

/// What `suite` does not test, and how to test it, unless one of the other `gates` may.
pub fn suite_gaps(suite: &[String], gates: &[Vec<String>], read: Lookup<'_>) -> Vec<String> {
    let own = steps(suite, read);
    let others: Vec<Step> = gates.iter().flat_map(|gate| steps(gate, read)).collect();
    [doctests(&own, &others), other_packages(&own, &others, read)].into_iter().flatten().collect()
}

fn doctests(own: &[Step], others: &[Step]) -> Option<String> {
    let runs = |steps: &[Step], tool| steps.iter().any(|step| step.tool == Some(tool));
    (runs(own, Tool::Nextest) && !runs(own, Tool::Cargo) && !runs(others, Tool::Cargo)).then(|| {
        "nextest runs no doctests, so a regression in one would not show; `--gate 'cargo test --doc'` runs them"
            .to_owned()
    })
}

fn other_packages(own: &[Step], others: &[Step], read: Lookup<'_>) -> Option<String> {
    let is_javascript = |step: &Step| match step.tool {
        Some(tool) => matches!(tool, Tool::Node | Tool::Jest | Tool::Vitest | Tool::Mocha),
        // The script of a package may start a runner that is not known.
        None => read(&join(&step.folder, "package.json")).is_some(),
    };
    let root = above().find(|folder| is_node_workspace(&|name| read(&join(folder, name))))?;
    let leaves_package = own.iter().chain(others).any(|step| step.folder.starts_with(".."));
    (!root.is_empty() && own.iter().any(is_javascript) && !leaves_package).then(|| {
        format!(
            "the suite tests only this part of the workspace in `{root}`, so a regression in a package that uses it would not show; start there, or name a wider suite with `--suite`"
        )
    })
}
