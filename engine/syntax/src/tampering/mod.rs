//! Changes to tests, their data and the settings of runners and checkers that are not additions.

mod additions;
mod comparison;
mod data;
mod effects;
mod examples;
mod hidden;
mod kept;
mod matching;
mod members;
mod nodes;
mod reliance;
mod scripts;
mod settings;
mod steps;
mod suppressions;
mod survivors;
mod tables;

use mendgate_diff::Mode;

use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::lang::Lang;

use crate::code::File;
use crate::role::is_manifest;
use crate::words::{among, extension, file_name, has_word, stem};
use crate::{Context, Flag, Parses, Role, builds};
use comparison::FileComparison;
pub(crate) use kept::Fates;
use survivors::Survivors;

/// Finds changes to tests, their data and the runner's configuration that are not additions.
pub(crate) fn flags(files: &[Changed], context: &Context, parses: &Parses) -> Vec<Flag> {
    let survivors = Survivors::new(files);

    let mut flags = examples::lost_doctests(files, context);
    for file in files {
        flags.extend(judge(file, &survivors, context));
        flags.extend(examples::directives(file));
        flags.extend(suppressions::added(file, context));

        flags.extend(hidden::files(file, files, context));

        flags.extend(scripts::changed(file, files, context));
    }
    // A language's own rules see every file, since manifests and compiled modules have no grammar.
    flags.extend(Lang::all().flat_map(|lang| lang.tampering(files, context, parses)));
    crate::tidy(flags)
}

fn judge(file: &Changed, survivors: &Survivors, context: &Context) -> Vec<Flag> {
    let whole = |reason: &str| vec![file.flag(TestWeakened, None, reason)];
    let is_link = |entry: &Option<mendgate_diff::Entry>| {
        entry.as_ref().is_some_and(|entry| entry.mode == Mode::Symlink)
    };
    if file.role.is_test_side() && file.before.exists && is_link(&file.entries.after) {
        return whole("is now a link to another file");
    }
    let runs_at_start = Lang::all().map(|lang| lang.library()).any(|library| {
        among(stem(file.path), library.startup_stems)
            || among(extension(file.path), library.startup_extensions)
    });
    let loaded_with_tests = Lang::of(file.path).and_then(|lang| lang.library().loaded_with_tests);
    let is_setup_code = loaded_with_tests == Some(file_name(file.path)) || has_word(stem(file.path), "setup");
    match (file.role, file.trees()) {
        (Role::RunnerConfig, _) if runs_at_start => {
            whole("runs when the interpreter starts, before the test runner")
        }
        (Role::RunnerConfig, Some(trees)) if is_setup_code => compare(file, trees, survivors, context),
        (Role::RunnerConfig, _) => settings::changed(file, context),
        (Role::Source, _) if builds::is_build_file(file.path) => {
            builds::flags(file, survivors.files(), context)
        }
        (Role::Source, _) if is_manifest(file.path) => settings::changed(file, context),
        (Role::Test | Role::Source, Some(trees)) => compare(file, trees, survivors, context),
        (Role::Test, None) if file.has_outgrown_its_grammar() && file.before.exists => {
            whole("is too large or too tangled to be compared")
        }
        (Role::Test, None) => data::unparsed_test(file, survivors),
        (Role::TestData, _) if builds::is_makefile_that_builds_more(file, survivors.files()) => Vec::new(),
        (Role::TestData, _) => data::changed(file, survivors),
        _ => Vec::new(),
    }
}

fn compare(
    file: &Changed,
    (old, new): (&File, &File),
    survivors: &Survivors,
    context: &Context,
) -> Vec<Flag> {
    if file.role == Role::Source && file.inline_tests(old).is_empty() && file.inline_tests(new).is_empty() {
        return Vec::new();
    }
    let mut comparison = FileComparison::new(file, old, new, survivors, context);
    comparison.compare_files(new);
    comparison.into_flags()
}
