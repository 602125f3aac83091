//! Files that are put out of a checker's sight: ignored, which ruff and prettier obey even for what git tracks,
//! taken away, or left out of the build.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::FlagKind::TestWeakened;
use crate::changed::{Changed, Side};
use crate::code::{File, Lang, Node};
use crate::role::is_code;
use crate::words::{among, file_name, folder};
use crate::{Context, Flag};

pub(super) fn files(file: &Changed, all: &[Changed], context: &Context) -> Vec<Flag> {
    let unbuilt =
        file.trees().filter(|_| !context.diagnosed_paths.is_empty()).and_then(|trees| match trees.1.lang {
            Lang::Go => unbuilt_go(file, trees, context),
            Lang::Rust => unbuilt_rust(file, trees, all, context),
            _ => None,
        });
    let unbuilt = unbuilt
        .map(|line| file.flag(TestWeakened, Some(line), "leaves code that has errors out of the build"));
    [ignored(file, all, context), taken_away(file, context), unbuilt].into_iter().flatten().collect()
}

/// Flags an ignore file that now covers a file with a diagnostic, or code that the change edits.
fn ignored(file: &Changed, all: &[Changed], context: &Context) -> Option<Flag> {
    if !among(file_name(file.path), ".gitignore .ignore") || !context.may_check(None) {
        return None;
    }
    let (old, new) = (rules(&file.before), rules(&file.after));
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
    let is_taken = !file.after.exists && context.fails_a_checker && is_diagnosed(file.path, context);
    is_taken.then(|| file.flag(TestWeakened, None, "is deleted or moved, and its diagnostics go with it"))
}

/// The line of a new build constraint on a file with errors.
fn unbuilt_go(file: &Changed, (old, new): (&File, &File), context: &Context) -> Option<u32> {
    let constraint = |tree: &File| {
        let mut comments = tree.comments.iter().map(|at| (tree.slice(at.clone()).trim_end(), at.start));
        comments.find(|(text, _)| text.starts_with("//go:build")).map(|(text, at)| (text.to_owned(), at))
    };
    let (text, at) = constraint(new)?;
    let is_new = constraint(old).is_none_or(|(known, _)| known != text);
    (is_new && is_diagnosed(file.path, context) && !context.chooses_what_is_built()).then(|| new.line_at(at))
}

/// The line at which code with errors loses its `mod` or gains a `cfg`.
fn unbuilt_rust(
    file: &Changed,
    (old, new): (&File, &File),
    all: &[Changed],
    context: &Context,
) -> Option<u32> {
    let base = Path::new(file.module_folder());
    let has_errors = |module: &Node| {
        let folder = base.join(module.name().unwrap_or_default());
        let is_inside = |path: &&String| Path::new(path.trim_end_matches(".rs")).starts_with(&folder);
        // One that is deleted is flagged for that.
        let stays = |path: &&String| all.iter().all(|other| other.path != *path || other.after.exists);
        module.kind() == "mod_item"
            && context.diagnosed_paths.iter().filter(is_inside).any(|path| stays(&path))
    };
    let declared = |module: &Node| {
        new.root().children().any(|item| item.kind() == "mod_item" && item.name() == module.name())
    };
    if let Some(module) = old.root().children().filter(has_errors).find(|module| !declared(module)) {
        return Some(module.line());
    }
    let conditions = |tree| {
        let attributes =
            File::root(tree).walk().filter(|node| node.is_decorator() && node.decorator_name() == "cfg");
        let governs_errors = |attribute: &Node| {
            is_diagnosed(file.path, context) || attribute.parent().is_some_and(|item| has_errors(&item))
        };
        attributes
            .filter(|attribute| !attribute.requires_test() && governs_errors(attribute))
            .collect::<Vec<_>>()
    };
    let known: HashSet<u64> = conditions(old).into_iter().map(Node::hash).collect();
    let added = conditions(new).into_iter().find(|attribute| !known.contains(&attribute.hash()))?;
    (!context.chooses_what_is_built()).then(|| added.line())
}

fn is_diagnosed(path: &str, context: &Context) -> bool {
    context.diagnosed_paths.iter().any(|diagnosed| diagnosed == path)
}

fn rules(side: &Side) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in mendgate_diff::decode_text(side.bytes).lines() {
        // A pattern that cannot be read matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
