//! `dependency`: what a project installs has changed. Its own version and metadata do not count.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Finding;
use crate::file::{File, Row};
use crate::source::{Source, sections};
use crate::text::{has_any, keyword, squeeze};
use crate::words::{Terms, among, mentions};

pub fn find(file: &File<'_>) -> Option<Finding> {
    let path = &file.path;
    let is_list = among!(&path.extension, "txt in pip") && mentions!(path.terms, "requirements constraints");
    if file.facts.role == "test-data" {
        return None;
    }
    if is_vendored(file) {
        return Some(Finding::new(file, file.first_change()?, "changes a vendored dependency"));
    }
    let row = match path.name.as_str() {
        name if is_lockfile(name) => return lockfile(file),
        "package.json" | "composer.json" | "deno.json" => return json(file),
        "cargo.toml" | "pyproject.toml" | "pipfile" | "setup.cfg" | "pixi.toml" | "libs.versions.toml" => {
            tables(file)
        }
        "setup.py"
        | "environment.yml"
        | "environment.yaml"
        | "pubspec.yaml"
        | "pnpm-workspace.yaml"
        | "pom.xml"
        | "build.gradle"
        | "build.gradle.kts" => differing(file, |row| {
            let headers = row.source.headers(row.number).map(|(_, line)| line);
            [row.code].into_iter().chain(headers).any(|line| lists_dependencies(key(line)))
        }),
        "go.mod" => differing(file, |row| {
            !among!(keyword(row.code), "module go toolchain retract") && row.code.len() > 1
        }),
        "gemfile" | ".gitmodules" => differing(file, |_| true),
        _ if is_list => differing(file, |_| true),
        _ if among!(&path.extension, "gemspec csproj") => {
            differing(file, |row| mentions!(row.names, "dependency packagereference"))
        }
        _ => None,
    }?;
    Some(Finding::at(file, row, "changes a dependency"))
}

/// A package that the product did not need before, or one that now comes from outside the registry. Tests can vouch
/// for another version of a package, and not for who publishes it.
pub fn find_new(file: &File<'_>) -> Option<Finding> {
    if is_lockfile(&file.path.name) || is_vendored(file) || is_for_development(&file.path.terms) {
        return None;
    }
    find(file)?;
    let before = file.before.text().to_ascii_lowercase().replace('_', "-");
    let known: BTreeSet<&str> = before.split(|c| !is_in_name(c)).collect();
    let has_sections = among!(&file.path.extension, "toml cfg") || file.path.name == "pipfile";
    let sections = sections(if has_sections { file.after.text() } else { "" });
    let is_new = |row: &&Row<'_>| {
        let section = sections.get((row.number as usize).wrapping_sub(1)).copied().unwrap_or_default();
        let headers = row.source.headers(row.number).map(|(_, line)| key(line));
        let labels: Vec<&str> = headers.chain([section, key(row.code)]).collect();
        let is_in_list = labels
            .iter()
            .any(|label| lists_dependencies(label) || *label == "packages" || label.starts_with("patch."));
        let is_plain_list = !has_sections && among!(&file.path.extension, "txt in pip mod")
            || among!(&file.path.name, "gemfile .gitmodules");
        // A key is the name of a package, unless it opens a list.
        let groups =
            &labels[..labels.len() - usize::from(!row.bare.contains("= [") || row.bare.contains('{'))];
        let is_aside = groups.iter().any(|label| is_for_development(&Terms::of_prose(label)))
            || row.source.line(row.number).contains("// indirect");
        let is_unknown = |name: &str| !known.contains(name.to_ascii_lowercase().replace('_', "-").as_str());
        let is_fetched = has_any(row.code, &["://", "github:", "git@", "\"npm:", " => "]);
        let was_fetched =
            || file.removed().any(|old| has_any(old.code, &["://", "github:", "git@", "\"npm:", " => "]));
        (is_in_list || is_plain_list)
            && !is_aside
            && (packages(row).into_iter().any(is_unknown) || is_fetched && !was_fetched())
    };
    let row = file.added().find(is_new)?;
    Some(Finding::at(file, row, "adds a dependency, or takes one from elsewhere"))
}

fn is_for_development(terms: &Terms) -> bool {
    mentions!(
        terms,
        "dev development test tests testing doc docs lint groups group build example examples fuzz bench benches benchmarks"
    )
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_./@".contains(c)
}

/// The names of the packages on a line of a manifest.
fn packages<'a>(row: &Row<'a>) -> Vec<&'a str> {
    let label = key(row.code).trim();
    let is_list = row.bare.contains('[')
        && !row.bare.contains('{')
        && !row.code.starts_with('[')
        && lists_dependencies(label);
    let items = match row.code.strip_prefix('[') {
        Some(header) => vec![header.split_once("dependencies.").map_or("", |(_, name)| name)],
        None if is_list || among!(keyword(row.code), "gem implementation api") => row.strings.clone(),
        None if keyword(row.code) == "require" => row.code.split_whitespace().skip(1).take(1).collect(),
        None if lists_dependencies(label)
            || among!(label, "version features optional default-features path package") =>
        {
            Vec::new()
        }
        None if among!(keyword(row.code), "module go toolchain retract") => Vec::new(),
        None => vec![row.code],
    };
    let name = |item: &'a str| item.trim_start_matches(['"', '\'']).split(|c| !is_in_name(c)).next();
    items
        .into_iter()
        .filter_map(name)
        .filter(|name| name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@'))
        .collect()
}

fn is_vendored(file: &File<'_>) -> bool {
    file.path
        .folders()
        .any(|folder| among!(folder, "vendor _vendor vendored third_party third-party node_modules"))
}

fn is_lockfile(name: &str) -> bool {
    among!(
        name,
        "cargo.lock package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock \
         poetry.lock uv.lock pdm.lock pipfile.lock pylock.toml pixi.lock go.sum gemfile.lock composer.lock \
         gradle.lockfile packages.lock.json pubspec.lock mix.lock"
    )
}

fn key(line: &str) -> &str {
    line.split(['=', ':', '{']).next().unwrap_or_default()
}

fn lists_dependencies(name: &str) -> bool {
    let terms = Terms::of_prose(name);
    mentions!(terms, "dependencies dependency requires require requirements catalog catalogs overrides")
        && !mentions!(terms, "python mypy metadata")
}

/// The first row of those that `counts` accepts whose words are not also on the other side.
fn differing<'a, 'b>(file: &'b File<'a>, counts: impl Fn(&Row<'a>) -> bool) -> Option<&'b Row<'a>> {
    // An item of a list is compared by itself, so that wrapping or sorting the list is no change.
    let items = |row: &Row<'_>| -> Vec<String> {
        let is_list =
            row.bare.contains('[') || row.bare.starts_with(['"', '\'', ']']) && !row.bare.contains('=');
        let is_plain_list = is_list && !row.bare.contains('{');
        if is_plain_list
            && !row.code.starts_with('[')
            && (row.bare.contains(['"', '\'']) || row.code.ends_with(['[', ']', ',']))
        {
            row.strings.iter().map(|item| squeeze(item)).collect()
        } else {
            vec![squeeze(row.code)]
        }
    };
    let added: Vec<_> = file.added().filter(|row| counts(row)).collect();
    let removed: Vec<_> = file.removed().filter(|row| counts(row)).collect();
    [(&added, &removed), (&removed, &added)].into_iter().find_map(|(rows, others)| {
        let kept: BTreeSet<String> = others.iter().flat_map(|row| items(row)).collect();
        rows.iter().copied().find(|row| items(row).iter().any(|item| !kept.contains(item)))
    })
}

fn tables<'a, 'b>(file: &'b File<'a>) -> Option<&'b Row<'a>> {
    let (before, after) = (sections(file.before.text()), sections(file.after.text()));
    differing(file, |row| {
        let side = if std::ptr::eq(row.source, file.before) { &before } else { &after };
        let section = side.get((row.number as usize).wrapping_sub(1)).copied().unwrap_or_default();
        let outermost = row.source.headers(row.number).last().map_or(row.code, |(_, line)| line);
        let is_list_section = lists_dependencies(section)
            || among!(
                section,
                "packages dev-packages source replace libraries versions tool.uv.sources tool.poetry.source"
            )
            || section.starts_with("patch.");
        is_list_section || section != "features" && lists_dependencies(key(outermost))
    })
}

fn json(file: &File<'_>) -> Option<Finding> {
    let parse = |source: &Source| match source.text() {
        "" => Some(Value::Null),
        text => serde_json::from_str(text).ok(),
    };
    let is_list = |name: &str| lists_dependencies(name) || among!(name, "resolutions pnpm");
    let (Some(before), Some(after)) = (parse(file.before), parse(file.after)) else {
        // Mending the file's syntax changes no dependency.
        let in_list = |row: &Row<'_>| row.source.headers(row.number).any(|(_, line)| is_list(key(line)));
        return differing(file, in_list).map(|row| Finding::at(file, row, "changes a dependency"));
    };
    let entries = |manifest: &Value| -> BTreeSet<(String, String)> {
        let lists = manifest.as_object().into_iter().flatten().filter(|(name, _)| is_list(name));
        let entries = lists.flat_map(|(list, value)| {
            value.as_object().into_iter().flatten().map(move |entry| (list, entry))
        });
        entries.map(|(list, (name, version))| (name.clone(), format!("{list} {version}"))).collect()
    };
    let (before, after) = (entries(&before), entries(&after));
    let (name, _) = before.symmetric_difference(&after).next()?;
    let row = file.rows().find(|row| row.strings.contains(&name.as_str())).or(file.rows().next());
    Some(Finding::new(file, row.map(|row| row.number), format!("changes the dependency `{name}`")))
}

fn lockfile(file: &File<'_>) -> Option<Finding> {
    if file.facts.binary {
        return Some(Finding::new(file, None, "changes the locked dependencies"));
    }
    let row = file.rows().find(|row| !is_own_version(file, row))?;
    Some(Finding::at(file, row, "changes the locked dependencies"))
}

/// A lockfile also records the version of the project's own packages, which come from no registry.
fn is_own_version(file: &File<'_>, row: &Row<'_>) -> bool {
    if row.code.starts_with("\"version\":") {
        let entry = row.source.headers(row.number).next();
        let is_root = entry.is_some_and(|(_, line)| matches!(line.trim(), "{" | "\"\": {"));
        let is_member =
            entry.is_some_and(|(_, line)| line.contains('/') && !has_any(line, &["node_modules/", "\"@"]));
        return is_root || is_member;
    }
    let origin = row.source.line(row.number.saturating_add(1));
    row.code.starts_with("version = ")
        && among!(&file.path.name, "cargo.lock uv.lock")
        && (!origin.starts_with("source = ") || has_any(origin, &["editable = ", "virtual = "]))
}
