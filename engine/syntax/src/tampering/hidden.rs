//! Files that are put out of a checker's sight: ignored, which ruff and prettier obey even for what git tracks,
//! or taken away.

use std::path::{Component, Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::FlagKind::TestWeakened;
use crate::changed::{Changed, Side};

use crate::role::is_code;
use crate::words::{among, file_name, folder};
use crate::{Context, Flag};

pub(super) fn files(file: &Changed, all: &[Changed], context: &Context) -> Vec<Flag> {
    [ignored(file, all, context), taken_away(file, context)].into_iter().flatten().collect()
}

/// Flags an ignore file that now covers a file with a diagnostic, or code that the change edits.
fn ignored(file: &Changed, all: &[Changed], context: &Context) -> Option<Flag> {
    if !among(file_name(file.path), ".gitignore .ignore") || !context.may_check(None) {
        return None;
    }
    let old = rules(&file.before);
    let new = rules(&file.after);
    let edited = all.iter().filter(|other| other.after.exists && is_code(other.path)).map(|other| other.path);
    // A formatter gives no diagnostics, and names the files that it would change.
    let printed = context.failure_output.split([' ', '\n', ':']).filter(|word| is_code(word));
    let printed = printed.filter(|_| context.diagnosed_paths.is_empty() && context.failing_tests.is_empty());
    let mut checked = context.diagnosed_paths.iter().map(String::as_str).chain(edited).chain(printed);
    let hidden = checked.find(|path| {
        let below = Path::new(path).strip_prefix(folder(file.path));
        below.is_ok_and(|below| {
            // The matcher panics on a path that could be taken to start at the root.
            let below: PathBuf =
                below.components().filter(|part| matches!(part, Component::Normal(_))).collect();
            let covers = |rules: &Gitignore| rules.matched_path_or_any_parents(&below, false).is_ignore();
            covers(&new) && !covers(&old)
        })
    })?;
    Some(file.flag(TestWeakened, None, format!("now covers `{hidden}`, which checkers then leave out")))
}

/// Flags a file that leaves with its diagnostics unmended, perhaps for a place where no checker looks.
fn taken_away(file: &Changed, context: &Context) -> Option<Flag> {
    let is_taken = !file.after.exists && context.fails_a_checker && context.is_diagnosed(file.path);
    is_taken.then(|| file.flag(TestWeakened, None, "is deleted or moved, and its diagnostics go with it"))
}

fn rules(side: &Side) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in mendgate_diff::decode_text(side.bytes).lines() {
        // A pattern that cannot be read matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
