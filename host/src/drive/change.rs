//! The change that a caller brings, and its rivals.

use mendgate_engine::{Change, Contract, Fault, FileChange, Mode, Proposal, codes};

use crate::exec::{SandboxedProject, tree_fault};
use crate::plan;
use crate::request::{Request, Rival, Source};
use crate::resources::Resources;

pub(super) fn change_to_judge(
    host: &Resources,
    request: &Request,
    sandboxed: Option<&SandboxedProject>,
    folder: &str,
) -> Result<Change, Fault> {
    let project = || {
        sandboxed.map(SandboxedProject::project).ok_or_else(|| {
            Fault::invalid(codes::NO_PROJECT, "with a workspace of your own, pass `Source::Change`")
        })
    };
    if let Some(commit) = &request.replayed {
        return project()?.change_of(&commit.id).map_err(tree_fault);
    }
    match &request.source {
        Source::Change(change) => Ok(change.clone()),
        Source::Patch(patch) => project()?.resolve_patch(patch).map_err(|error| {
            let mut fault = tree_fault(error);
            fault.message.insert_str(
                0,
                &request.patch_name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default(),
            );
            fault
        }),
        Source::WorkingTree | Source::Since(_) | Source::Branch => {
            let mut change = project()?.working_change().clone();
            // A new file that the person named with a flag, such as a policy, is a setting and no part of the change.
            let root = project()?.root();
            let named = plan::given_files(&request.settings, folder, root);
            for path in named.into_iter().chain(plan::rules_files(host, root)) {
                if change.get(&path).is_some_and(|file| file.before.is_none()) {
                    change.set(path, None, None);
                }
            }
            // Nor is a rival's patch that was saved in the project.
            let is_rival = |file: &FileChange| {
                let holds = |patch: &[u8]| file.after.as_ref().is_some_and(|entry| *entry.bytes == *patch);
                let mut sources = request.rivals.iter().map(|rival| &rival.source);
                file.before.is_none()
                    && sources.any(|source| matches!(source, Source::Patch(patch) if holds(patch)))
            };
            for (path, _) in project()?.working_change().files().filter(|(_, file)| is_rival(file)) {
                change.set(path, None, None);
            }
            Ok(change)
        }
    }
}

/// Each rival's name and change. They are read before a run is stored, so that a bad one leaves nothing behind.
pub(super) fn rivals<'a>(
    host: &Resources,
    request: &'a Request,
    mode: Mode,
    sandboxed: Option<&SandboxedProject>,
    folder: &str,
) -> Result<Vec<(&'a str, Change)>, Fault> {
    let most = Contract::MAX_CANDIDATES as usize - 1;
    if mode != Mode::Verify && !request.rivals.is_empty() {
        return Err(Fault::invalid(codes::WRONG_MODE, "only `verify` takes rivals"));
    }
    if request.rivals.len() > most {
        let message =
            format!("{} rivals are given, and a run takes {most}; leave some out", request.rivals.len());
        return Err(Fault::invalid(codes::BAD_CONTRACT, message));
    }
    let read = |Rival { name, source }: &'a Rival| {
        let alone = Request {
            source: source.clone(),
            patch_name: Some(name.clone()),
            ..Request::new(request.action, "")
        };
        Ok((name.as_str(), change_to_judge(host, &alone, sandboxed, folder)?))
    };
    request.rivals.iter().map(read).collect()
}

pub(super) fn proposal(request: &Request, change: Change) -> Proposal {
    let mut proposal = Proposal::from(change);
    proposal.reply = request.reply.clone();
    proposal
}
