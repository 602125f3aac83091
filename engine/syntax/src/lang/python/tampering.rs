//! Ways to weaken tests and checks that only Python has.

use std::collections::{HashMap, HashSet};

use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::code::{File, Node};
use crate::lang::common::shadowing;
use crate::words::{among, extension, first_part, folder, last_part, stem, text_of};
use crate::{Context, Flag, Parses, Role};

pub(super) fn flags(files: &[Changed], context: &Context, parses: &Parses) -> Vec<Flag> {
    let imported = imported_by_tests(files, context, parses);
    let mut flags = Vec::new();
    for file in files {
        flags.extend(erased_annotations(file, context));
        flags.extend(shadows_runner(file, &imported));
    }
    flags
}

/// A new module that Python would load in place of a runner or assertion library.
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
        || (is_python
            && file.role == Role::Test
            && imported.contains(file.path.trim_end_matches(".py").trim_end_matches("/__init__")))
        || file.path.contains(".dist-info/entry_points") && text_of(file.after.bytes).contains("pytest11");
    (shadows && !file.before.exists).then(|| shadowing(file))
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

/// A parameter, result or variable.
struct Annotated<'a> {
    node: Node<'a>,
    annotation: Option<&'a str>,
}

impl Annotated<'_> {
    /// Without an annotation, a variable's type is inferred.
    fn is_unchecked(&self) -> bool {
        match self.annotation {
            Some(written) => last_part(written) == "Any",
            None => self.node.kind() != "assignment",
        }
    }
}

/// Annotations that are taken away or made `Any`, so that a type checker has nothing to object to.
fn erased_annotations(file: &Changed, context: &Context) -> Vec<Flag> {
    let is_typed = |(old, _): &(&File, &File)| old.lang.name() == super::NAME;
    let Some((old, new)) = file.trees().filter(is_typed).filter(|_| context.shows_type_errors()) else {
        return Vec::new();
    };
    let before = places(old);
    let erased = places(new).into_iter().filter(|(name, now)| {
        now.is_unchecked()
            && before.get(name).is_some_and(|was| was.annotation.is_some() && !was.is_unchecked())
    });
    erased
        .map(|(_, now)| {
            file.flag(
                TestWeakened,
                Some(now.node.line()),
                "takes away a type that the type checker held it to",
            )
        })
        .collect()
}

/// By scope and name. Of several with one name, the first counts.
fn places(file: &File) -> HashMap<(String, &str), Annotated<'_>> {
    let mut found = HashMap::new();
    for node in file.root().walk() {
        let is_parameter = node.parent().is_some_and(|list| list.place() == "parameters");
        let (name, annotation) = if node.is_function() && node.name().is_some() {
            ("", node.field("return_type"))
        } else if is_parameter || node.kind() == "assignment" {
            let Some(name) = node.walk().take(5).find(|part| part.is_name()) else { continue };
            (name.text(), node.field("type"))
        } else {
            continue;
        };
        let annotation = annotation.map(|written| written.text().trim_matches(['"', '\'']));
        found.entry((node.scope_name(), name)).or_insert(Annotated { node, annotation });
    }
    found
}
