//! The commit that a change is held against.

use mendgate_engine::{Fault, Mode, codes};
use mendgate_tree::{BaselineSource, default_branch};

use crate::exec::tree_fault;
use crate::request::{Request, Source};

pub(crate) fn baseline(request: &Request, mode: Mode) -> Result<BaselineSource, Fault> {
    if let Some(commit) = &request.replayed {
        return Ok(BaselineSource::ParentOf(commit.id.clone()));
    }
    Ok(match &request.source {
        _ if !mode.has_one_attempt() => BaselineSource::Disk,
        Source::WorkingTree => BaselineSource::Head,
        Source::Since(revision) => BaselineSource::MergeBase(revision.clone()),
        Source::Branch if request.parts.workspace.is_none() => {
            let named = request.merges_into.as_deref();
            match (default_branch(&request.dir, named).map_err(tree_fault)?, named) {
                (Some(branch), _) => BaselineSource::MergeBase(branch),
                (None, None) => BaselineSource::Head,
                (None, Some(name)) => {
                    let message = format!(
                        "the pull request's base, `{name}`, is not in this clone; fetch it (with actions/checkout, set `fetch-depth: 0`), or name another with `--base`"
                    );
                    return Err(Fault::invalid(codes::NO_BASE, message));
                }
            }
        }
        _ => BaselineSource::Disk,
    })
}

/// What the plan says of a base that was found, and not named.
pub(crate) fn note(baseline: &BaselineSource) -> String {
    format!("The base was detected: `{}`. `--base` names another.", name(baseline))
}

/// The fault for a base that was found, and leaves nothing to judge.
pub(crate) fn nothing_differs(baseline: &BaselineSource) -> Fault {
    let message = format!(
        "nothing differs from `{}`, so there is no change to judge; `--base HEAD~1` judges the last commit",
        name(baseline)
    );
    Fault::invalid(codes::NO_BASE, message)
}

fn name(baseline: &BaselineSource) -> &str {
    match baseline {
        BaselineSource::MergeBase(branch) => {
            branch.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/")
        }
        _ => "HEAD",
    }
}
