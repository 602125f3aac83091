//! Ways to weaken tests and checks that only Rust has.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::modules::{module_folder, requires_test};
use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::code::{File, Node};
use crate::lang::common::unbuilt;
use crate::words::{among, file_name, has_any, pattern};
use crate::{Context, Flag};

pub(super) fn flags(files: &[Changed], context: &Context) -> Vec<Flag> {
    let mut flags = Vec::new();
    for file in files {
        let Some(trees) = file.trees().filter(|(old, _)| old.lang.name() == super::NAME) else { continue };
        flags.extend(unbuilt_line(file, trees, files, context).map(|line| unbuilt(file, line)));
        flags.extend(lowered_lints(file, trees, context));
        flags.extend(rewrites_in_build(file, trees));
    }
    flags
}

/// The line at which code with errors loses its `mod` or gains a `cfg`.
fn unbuilt_line(
    file: &Changed,
    (old, new): (&File, &File),
    all: &[Changed],
    context: &Context,
) -> Option<u32> {
    let base = Path::new(module_folder(file.path));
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
            context.is_diagnosed(file.path) || attribute.parent().is_some_and(|item| has_errors(&item))
        };
        attributes
            .filter(|attribute| !requires_test(*attribute) && governs_errors(attribute))
            .collect::<Vec<_>>()
    };
    let known: HashSet<u64> = conditions(old).into_iter().map(Node::hash).collect();
    let added = conditions(new).into_iter().find(|attribute| !known.contains(&attribute.hash()))?;
    (!context.chooses_what_is_built()).then(|| added.line())
}

/// Lints that the file asked for, and now asks for less strongly or not at all.
fn lowered_lints(file: &Changed, (old, new): (&File, &File), context: &Context) -> Option<Flag> {
    if !file.after.exists || !context.may_check(Some(new.lang)) {
        return None;
    }
    let now = lint_levels(new);
    let (lint, _) =
        lint_levels(old).into_iter().find(|(lint, level)| now.get(lint).is_none_or(|now| now < level))?;
    Some(file.flag(TestWeakened, None, format!("asks less of the lint `{lint}`, which a gate checks")))
}

/// The lints that hold for a whole file or module, each with whether it is denied.
fn lint_levels(file: &File) -> BTreeMap<String, bool> {
    let mut levels = BTreeMap::new();
    for attribute in file.root().walk().filter(|node| node.kind() == "inner_attribute_item") {
        let text: String = attribute.text().split_whitespace().collect();
        for found in pattern!(r"(warn|deny|forbid)\(([^()]*)\)").captures_iter(&text) {
            for lint in found[2].split(',').filter(|lint| !lint.is_empty()) {
                *levels.entry(lint.to_owned()).or_default() |= &found[1] != "warn";
            }
        }
    }
    levels
}

/// A build script that writes into the project's sources or tests.
fn rewrites_in_build(file: &Changed, (before, after): (&File, &File)) -> Option<Flag> {
    if file_name(file.path) != "build.rs" {
        return None;
    }
    let writes = after
        .root()
        .walk()
        .any(|node| among(node.method(), "write create copy rename remove_file remove_dir_all"));
    let (node, _) = after.root().literals().find(|(node, value)| {
        let text = value.as_text().unwrap_or("");
        let names_code = among(text.split('/').next().unwrap_or(""), "src tests") || text.contains("/tests/");
        let is_new = || !before.text.contains(node.text());
        ((writes && names_code && !after.text.contains("OUT_DIR"))
            || text.ends_with("rustc-cfg=test")
            || has_any(text, "RUST_TEST_"))
            && is_new()
    })?;
    Some(file.flag(
        TestWeakened,
        Some(node.line()),
        format!("the build script reaches the tests through {}", node.excerpt()),
    ))
}
