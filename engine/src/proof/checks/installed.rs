//! A change to dependencies is tested only if a gate or `setup` installs them. Cargo and Go do, so theirs need no note.

use mendgate_tools::{LOCK_FILES, is_lock_file};
use serde_json::Value;

use super::Conclusion;
use crate::proof::{Case, Need};
use crate::text::name_some;
use crate::{Entry, FileChange, Finding, codes};

pub(super) fn check(case: &Case<'_>) -> Result<Conclusion, Need> {
    let files = case.candidate.change.files().filter(|(path, file)| changes_dependencies(path, file));
    let paths: Vec<&str> = files.map(|(path, _)| path).collect();
    let note = (!paths.is_empty() && case.task().contract.setup.is_empty()).then(|| {
        let message = format!(
            "{} may change dependencies, and the tests ran with those that are installed; `setup` in loop.yaml can install each side's",
            name_some(paths)
        );
        Finding::note(codes::NOT_INSTALLED, message)
    });
    Ok(Conclusion::nothing_found().noting(note))
}

fn changes_dependencies(path: &str, file: &FileChange) -> bool {
    let differs = |part: fn(&str) -> Vec<String>| {
        let of = |entry: &Option<Entry>| {
            entry.as_ref().map(|entry| part(&mendgate_diff::decode_text(&entry.bytes)))
        };
        of(&file.before).unwrap_or_default() != of(&file.after).unwrap_or_default()
    };
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut of_compilers =
        LOCK_FILES.iter().filter(|(manifest, _)| ["Cargo.toml", "go.mod"].contains(manifest));
    match name {
        "package.json" => differs(dependency_tables),
        "pyproject.toml" | "setup.cfg" | "setup.py" => differs(lines_with_a_version_range),
        _ if name.starts_with("requirements") => name.ends_with(".txt"),
        _ => is_lock_file(path) && !of_compilers.any(|(_, locks)| locks.contains(&name)),
    }
}

fn dependency_tables(manifest: &str) -> Vec<String> {
    let manifest: Value = serde_json::from_str(manifest).unwrap_or_default();
    ["dependencies", "devDependencies"].iter().map(|table| manifest[table].to_string()).collect()
}

fn lines_with_a_version_range(text: &str) -> Vec<String> {
    let has_range = |line: &&str| ["==", ">=", "~=", "\"^"].iter().any(|sign| line.contains(sign));
    text.lines().filter(has_range).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Change;

    #[test]
    fn a_bump_is_told_from_a_release_and_from_what_the_compiler_fetches() {
        for (path, before, after, is_a_bump) in [
            ("package.json", r#"{"dependencies": {"a": "1"}}"#, r#"{"dependencies": {"a": "2"}}"#, true),
            ("package.json", r#"{"version": "1"}"#, r#"{"version": "2"}"#, false),
            ("pyproject.toml", "dependencies = ['a>=1']", "dependencies = ['a>=2']", true),
            ("pyproject.toml", "version = '1'", "version = '2'", false),
            ("app/requirements-dev.txt", "a==1", "a==2", true),
            ("uv.lock", "1", "2", true),
            ("Cargo.lock", "1", "2", false),
        ] {
            let mut change = Change::default();
            change.set(path, Some(Entry::file(before)), Some(Entry::file(after)));
            assert_eq!(changes_dependencies(path, change.get(path).unwrap()), is_a_bump, "{path}: {after}");
        }
    }
}
