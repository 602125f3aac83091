//! `api-contract`: something that outside code relies on is gone, or has changed so that callers break.

use std::collections::{BTreeMap, BTreeSet};

use mendgate_policy::{Fact, Signature, Symbol};

use super::{Finding, shape, signature};
use crate::file::{File, Row};
use crate::text::{identifiers, squeeze};
use crate::words::{among, mentions};

/// The signatures that the change adds, by name.
type Arrivals<'a> = BTreeMap<&'a str, Vec<(&'a File<'a>, &'a Signature)>>;

const ENTRY_POINT_GONE: &str = "removes or renames a route or command-line option";

pub fn find(files: &[File<'_>]) -> Vec<Finding> {
    let is_offered = |file: &&File<'_>| {
        let is_aside = |folder| {
            among!(folder, "examples example benches benchmarks scripts docs demo vendor _vendor migrations")
        };
        file.facts.role == "source"
            && !file.path.folders().any(is_aside)
            && !among!(&file.path.name, "setup.py build.rs noxfile.py __main__.py")
    };
    let files: Vec<&File<'_>> = files.iter().filter(is_offered).collect();
    let mut arrivals = Arrivals::new();
    for file in &files {
        for symbol in file.facts.symbols.iter().filter(|symbol| symbol.before.is_none()) {
            arrivals.entry(&symbol.name).or_default().extend(symbol.after.as_ref().map(|new| (*file, new)));
        }
    }
    let entry_points: BTreeSet<&str> =
        files.iter().flat_map(|file| file.added()).filter_map(entry_point).collect();
    let re_exported: BTreeSet<&str> = files.iter().flat_map(|file| passed_on(file)).collect();
    let mut findings = Vec::new();
    for file in files {
        findings.extend(symbols(file, &arrivals, &re_exported));
        findings.extend(new_obligation(file));
        findings.extend(schema(file));
        findings.extend(shape::find(file));
        let gone =
            file.removed().find(|row| entry_point(row).is_some_and(|name| !entry_points.contains(name)));
        findings.extend(gone.map(|row| Finding::at(file, row, ENTRY_POINT_GONE)));
    }
    findings
}

/// Leaves out files that their language, or custom, keeps from other packages.
pub fn find_in_exports(files: &[File<'_>]) -> Vec<Finding> {
    let is_private = |file: &&File<'_>| {
        let is_hidden = |part: &str| part.starts_with('_') && !part.starts_with("__");
        let language = file.facts.language.as_deref().unwrap_or_default();
        let is_script = among!(language, "javascript typescript tsx");
        file.path
            .folders()
            .any(|folder| among!(folder, "internal private fuzz tools xtask") || is_hidden(folder))
            || (language == "python" && is_hidden(&file.path.name))
            || (language != "go" && among!(file.path.stem(), "util utils helpers compat"))
            || (is_script && !file.path.name.starts_with("index.") && !file.path.name.contains(".d."))
            || (language == "go" && file.before.text().lines().any(|line| line.trim_end() == "package main"))
            || (language == "rust"
                && (file.path.name == "main.rs" || file.path.folders().any(|folder| folder == "bin")))
    };
    let private: BTreeSet<&String> = files.iter().filter(is_private).map(|file| &file.facts.path).collect();
    let mut findings = find(files);
    // A program's routes and options are public wherever they are declared.
    findings.retain(|found| !private.contains(&found.path) || found.reason.starts_with(ENTRY_POINT_GONE));
    findings
}

fn symbols(file: &File<'_>, arrivals: &Arrivals<'_>, re_exported: &BTreeSet<&str>) -> Vec<Finding> {
    let language = file.facts.language.as_deref().unwrap_or_default();
    let symbols = &file.facts.symbols;
    let removed: BTreeSet<&str> =
        symbols.iter().filter(|symbol| symbol.after.is_none()).map(|symbol| &*symbol.name).collect();
    if symbols.iter().all(|symbol| symbol.before.is_none()) {
        return Vec::new();
    }
    let passed_on = passed_on(file);
    let traits = if language == "rust" { declared(file.before.text(), "trait ") } else { BTreeSet::new() };
    let struck_out = struck_out(file);
    let gathers_all =
        file.added().any(|row| row.code.ends_with(" import *") || row.code.starts_with("export * "));
    let check = |symbol: &Symbol| {
        let old =
            symbol.before.as_ref().filter(|old| old.public && is_contract(file, symbol, old, &traits))?;
        let owner = symbol.name.rsplit_once('.').map(|(owner, _)| owner);
        let moved = || {
            // A Go package, or a Rust type's methods, may be spread over files.
            let is_reachable = |other: &File<'_>| match language {
                "go" => other.path.folder == file.path.folder,
                "rust" => owner.is_some() || re_exported.contains(symbol.name.as_str()),
                _ => passed_on.contains(symbol.name.as_str()),
            };
            arrivals
                .get(symbol.name.as_str())?
                .iter()
                .find(|(other, _)| is_reachable(other))
                .map(|(_, new)| *new)
        };
        let reason = match symbol.after.as_ref().or_else(moved) {
            // An owner that is gone speaks for its members.
            None if owner.is_some_and(|owner| removed.contains(owner)) => return None,
            None if passed_on.contains(symbol.name.as_str()) => return None,
            None if gathers_all && symbol.kind == "export" => return None,
            // Where the baseline does not parse, a definition can seem to vanish with no line of it touched.
            None if struck_out.as_ref().is_some_and(|names| !is_among(&symbol.name, names)) => return None,
            None => "is removed".to_owned(),
            Some(new) if !new.public && symbol.after.is_some() => "is no longer public".to_owned(),
            Some(new) => signature::breakage(language, symbol, old, new)?,
        };
        Some(Finding::new(
            file,
            Some(symbol.line),
            format!("the public {} `{}` {reason}", symbol.kind, symbol.name),
        ))
    };
    symbols.iter().filter_map(check).collect()
}

/// A method that is added to a public interface or trait, and that every implementation must now supply.
fn new_obligation(file: &File<'_>) -> Option<Finding> {
    let language = file.facts.language.as_deref().unwrap_or_default();
    let added = || file.facts.symbols.iter().filter(|symbol| symbol.before.is_none());
    let is_required = |symbol: &&Symbol| {
        let (Some(new), Some((owner, _))) = (&symbol.after, symbol.name.rsplit_once('.')) else {
            return false;
        };
        let has_no_body = match language {
            "go" => !new.text.starts_with("func"),
            "rust" => {
                let rest = file.added().skip_while(|row| row.number < symbol.line);
                rest.flat_map(|row| row.code.chars().last()).find(|end| matches!(end, ';' | '{' | '}'))
                    == Some(';')
            }
            "python" => file.added().any(|row| {
                row.code.ends_with("abstractmethod")
                    && (row.number + 1..=row.number + 2).contains(&symbol.line)
            }),
            _ => new.text.split(' ').take(2).any(|word| word == "abstract"),
        };
        symbol.kind == "method" && new.public && has_no_body && !added().any(|other| other.name == owner)
    };
    let symbol = added().find(is_required)?;
    let reason =
        format!("adds the method `{}`, which every outside implementation must now supply", symbol.name);
    Some(Finding::new(file, Some(symbol.line), reason))
}

/// Leaves out what is public only because the language has no other way to write it.
fn is_contract(file: &File<'_>, symbol: &Symbol, old: &Signature, traits: &BTreeSet<&str>) -> bool {
    let (owner, name) = symbol.name.rsplit_once('.').unwrap_or(("", &symbol.name));
    match (file.facts.language.as_deref().unwrap_or_default(), symbol.kind.as_str()) {
        // A package offers what it imports from itself, not what it takes from `typing`.
        ("python", "export") => {
            let origin = file.before.line(symbol.line).trim_start().trim_start_matches("from ");
            let package = origin.split(['.', ' ']).next().unwrap_or_default().to_ascii_lowercase();
            package.is_empty() || file.path.folders().any(|folder| folder == package)
        }
        ("python", "constant") => name.len() > 2 && !name.contains(char::is_lowercase),
        ("python", "field") => !name.starts_with("__"),
        // What implements a trait takes its contract from the trait.
        ("rust", "method" | "type" | "constant") if !owner.is_empty() => {
            old.text.starts_with("pub ") || traits.contains(owner.rsplit('.').next().unwrap_or(owner))
        }
        _ => true,
    }
}

/// The names on lines that are gone, not merely moved or indented. Nothing if the facts leave lines out.
fn struck_out<'a>(file: &File<'a>) -> Option<BTreeSet<&'a str>> {
    let hunks = || file.facts.hunks.iter();
    let kept: BTreeSet<&str> =
        hunks().flat_map(|hunk| &hunk.added).map(|line| line.code.trim_ascii()).collect();
    let gone = hunks().flat_map(|hunk| &hunk.removed).filter(|line| !kept.contains(line.code.trim_ascii()));
    Fact::find(&file.facts.extra, "truncated")
        .is_none()
        .then(|| gone.flat_map(|line| identifiers(&line.code)).collect())
}

fn is_among(qualified: &str, names: &BTreeSet<&str>) -> bool {
    identifiers(qualified).next_back().is_none_or(|name| name == "default" || names.contains(name))
}

fn declared<'a>(text: &'a str, keyword: &str) -> BTreeSet<&'a str> {
    text.split(keyword).skip(1).filter_map(|rest| identifiers(rest).next()).collect()
}

/// The names that the file now takes from elsewhere and still offers.
fn passed_on<'a>(file: &'a File<'_>) -> BTreeSet<&'a str> {
    let language = file.facts.language.as_deref().unwrap_or_default();
    let offers = |line: &str| match language {
        "python" => line.starts_with("from ") && !file.path.name.starts_with("__init__"),
        "rust" => line.starts_with("pub use "),
        _ => line.starts_with("export {") || line.starts_with("module.exports"),
    };
    let rows = file.added().filter(|row| {
        offers(row.code)
            || row.indent > 0 && row.source.headers(row.number).next().is_some_and(|(_, line)| offers(line))
    });
    rows.flat_map(|row| identifiers(&row.bare)).collect()
}

/// A line that is gone from an interface definition.
fn schema(file: &File<'_>) -> Option<Finding> {
    let is_schema = among!(&file.path.extension, "proto graphql graphqls thrift wit avsc")
        || file.is_config() && mentions!(file.path.terms, "openapi swagger asyncapi");
    let kept: BTreeSet<String> = file.added().filter(|_| is_schema).map(|row| squeeze(row.code)).collect();
    let is_prose = |row: &Row<'_>| {
        let describes = |line| {
            identifiers(line)
                .next()
                .is_some_and(|key| among!(key, "description summary example examples info"))
        };
        describes(row.code) || row.source.headers(row.number).any(|(_, line)| describes(line))
    };
    let row = file
        .removed()
        .filter(|_| is_schema)
        .find(|row| !kept.contains(&squeeze(row.code)) && !is_prose(row))?;
    Some(Finding::at(file, row, "removes or changes part of an interface definition"))
}

/// The HTTP route or long option that a row declares.
fn entry_point<'a>(row: &Row<'a>) -> Option<&'a str> {
    if row.strings.is_empty() {
        return None;
    }
    let is_route = mentions!(row.names, "route handlefunc")
        || mentions!(row.names, "get post put patch delete handle")
            && (row.code.starts_with(['@', '#']) || mentions!(row.names, "app router mux server"));
    let is_option = mentions!(row.names, "addargument addoption option");
    let declares = |text: &&str| {
        is_route && (text.starts_with('/') || text.contains(" /")) || is_option && text.starts_with("--")
    };
    row.strings.iter().copied().find(declares).filter(|_| row.bare.contains('('))
}
