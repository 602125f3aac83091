//! Answering an agent that asks whether it may use a tool. In the sandbox it always may.

use std::path::{Component, Path};

use serde_json::Value;

use super::turn::ToolCall;
use crate::json::items;

/// The kinds of tool that touch files and run nothing.
const ON_FILES: [&str; 5] = ["read", "search", "edit", "delete", "move"];

/// Whether `call`, by the agent's own account, touches only files beneath `folder`.
pub(super) fn stays_in(call: &ToolCall, folder: &Path) -> bool {
    let is_inside = |path: &String| {
        let path = folder.join(path);
        path.strip_prefix(folder).is_ok_and(|rest| rest.components().all(|part| part != Component::ParentDir))
    };
    ON_FILES.contains(&call.kind.as_str()) && !call.paths.is_empty() && call.paths.iter().all(is_inside)
}

/// The id of the option to take. One that holds for this call alone is best, since an agent may write a lasting choice
/// into the project's files.
pub(super) fn option(options: &Value, is_allowed: bool) -> Option<&str> {
    let kinds = if is_allowed { ["allow_once", "allow_always"] } else { ["reject_once", "reject_always"] };
    kinds.iter().find_map(|kind| items(options).find(|option| option["kind"] == *kind)?["optionId"].as_str())
}
