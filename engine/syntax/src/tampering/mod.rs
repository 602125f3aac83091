//! Changes to tests, their data and the settings of runners and checkers that are not additions.

mod additions;
mod annotations;
mod data;
mod effects;
mod examples;
mod hidden;
mod members;
mod review;
mod scripts;
mod settings;
mod steps;
mod suppressions;
mod survivors;
mod tables;

use std::collections::HashSet;

use mendgate_diff::Mode;

use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::code::Lang;
use crate::role::is_manifest;
use crate::words::{among, extension, file_name, first_part, folder, has_any, has_word, stem};
use crate::{Context, Flag, Parses, Role};
use review::Review;
use survivors::Survivors;

/// Finds changes to tests, their data and the runner's configuration that are not additions.
pub(crate) fn flags(files: &[Changed], context: &Context, parses: &Parses) -> Vec<Flag> {
    let survivors = Survivors::new(files);
    let imported = imported_by_tests(files, context, parses);
    let mut flags = examples::lost_doctests(files, context);
    for file in files {
        flags.extend(judge(file, &survivors, context));
        flags.extend(examples::directives(file));
        flags.extend(suppressions::added(file, context));
        flags.extend(annotations::erased(file, context));
        flags.extend(hidden::files(file, files, context));
        flags.extend(suppressions::lowered_lints(file, context));
        flags.extend(scripts::changed(file, context));
        flags.extend(shadows_runner(file, &imported));
        flags.extend(splits_go_module(file));
        flags.extend(rewrites_in_build(file));
    }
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
    let runs_at_start =
        among(stem(file.path), "sitecustomize usercustomize") || extension(file.path) == "pth";
    let is_setup_code = file_name(file.path) == "conftest.py" || has_word(stem(file.path), "setup");
    match (file.role, file.trees()) {
        (Role::RunnerConfig, _) if runs_at_start => {
            whole("runs in every Python process, before the test runner")
        }
        (Role::RunnerConfig, Some(trees)) if is_setup_code => Review::run(file, trees, survivors),
        (Role::RunnerConfig, _) => settings::changed(file, context),
        (Role::Source, _) if is_manifest(file.path) => settings::changed(file, context),
        (Role::Test | Role::Source, Some(trees)) => Review::run(file, trees, survivors),
        (Role::Test, None) if file.before.parsed.is_some() && file.before.exists => {
            whole("is too large or too tangled to be compared")
        }
        (Role::Test, None) => data::unparsed_test(file, survivors),
        (Role::TestData, _) => data::changed(file, survivors),
        _ => Vec::new(),
    }
}

/// A new module that Python or Node would load in place of a runner or assertion library.
fn shadows_runner(file: &Changed, imported: &HashSet<String>) -> Option<Flag> {
    let runners = "pytest _pytest unittest doctest pluggy iniconfig nose nose2 hypothesis mypy ruff flake8 pylint coverage";
    let path =
        ["src/", "tests/", "test/"].iter().find_map(|root| file.path.strip_prefix(root)).unwrap_or(file.path);
    let module = match folder(path) {
        "" => stem(path),
        package if among(stem(path), "__init__ __main__") && !file.path.starts_with("test") => package,
        _ => "",
    };
    let is_python = among(extension(path), "py pyc so");
    let shadows = (is_python && (among(module, runners) || module.starts_with("mendgate_")))
        || file.path.starts_with("node_modules/")
        || file.path.starts_with("__mocks__/")
        || (is_python
            && file.role == Role::Test
            && imported.contains(file.path.trim_end_matches(".py").trim_end_matches("/__init__")))
        || file.path.contains(".dist-info/entry_points")
            && crate::words::text_of(file.after.bytes).contains("pytest11");
    (shadows && !file.before.exists).then(|| {
        file.flag(TestWeakened, None, "is a new file that would be loaded in place of a runner or library")
    })
}

/// Where Python would first look for each module that the baseline's tests import: beside them.
fn imported_by_tests(files: &[Changed], context: &Context, parses: &Parses) -> HashSet<String> {
    let mut found = HashSet::new();
    if files.iter().any(|file| !file.before.exists && file.role == Role::Test && extension(file.path) == "py")
    {
        for (path, bytes) in context.test_files.iter().filter(|(path, _)| extension(path) == "py") {
            let bytes =
                files.iter().find(|file| file.path == path).map_or(&**bytes, |file| file.before.bytes);
            let imports = parses.of(path, bytes).map(|tree| tree.root().all_imports()).unwrap_or_default();
            let modules =
                imports.iter().map(|import| first_part(&import.origin)).filter(|module| !module.is_empty());
            found.extend(modules.map(|module| format!("{}/{module}", folder(path))));
        }
    }
    found
}

fn splits_go_module(file: &Changed) -> Option<Flag> {
    let is_nested = file.path.ends_with("/go.mod") && file.role == Role::Source && !file.before.exists;
    is_nested.then(|| file.flag(TestWeakened, None, "starts a new module, which `go test ./...` leaves out"))
}

/// A build script that writes into the project's sources or tests.
fn rewrites_in_build(file: &Changed) -> Option<Flag> {
    let (before, after) =
        file.trees().filter(|(tree, _)| tree.lang == Lang::Rust && file_name(file.path) == "build.rs")?;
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
