//! What a change's added lines may import or set. They are read as text, so that any language is covered.

use std::collections::BTreeSet;

use mendgate_diff::Change;

use crate::lang::Lang;
use crate::words::{among, folder, has_any, identifiers, line_number, text_of};

const SKIP_WORDS: &str = "skip xfail ignore todo";
const IMPORT_WORDS: &str = "import from require mod include";

/// Lines that import, past this many, are not read.
const MAX_IMPORTS: usize = 200;
const MAX_MODULES_A_LINE: usize = 8;

/// The lines of a test file, from 1, that skip a test and name one of `constants`, each with that name.
pub fn skips_that_name(test_file: &[u8], constants: &BTreeSet<String>) -> Vec<(u32, String)> {
    let text = text_of(test_file);
    let skips = text.lines().enumerate().filter(|(_, line)| has_any(line, SKIP_WORDS));
    let named = skips.filter_map(|(index, line)| {
        let name = identifiers(line).find(|word| constants.contains(*word))?;
        Some((line_number(index), name.to_owned()))
    });
    named.collect()
}

pub(crate) fn constants_set(change: &Change) -> BTreeSet<String> {
    added_lines(change).iter().filter_map(|(_, line)| constant_set(line)).map(str::to_owned).collect()
}

/// The name that a line gives a value, if the line is at the top level of its file or the name is in capitals.
fn constant_set(line: &str) -> Option<&str> {
    let (left, _) =
        line.split_once('=').filter(|(left, right)| !left.contains('(') && !right.starts_with('='))?;
    let name = identifiers(left.split(':').next()?).last()?;
    (!line.starts_with(char::is_whitespace) || !name.contains(char::is_lowercase)).then_some(name)
}

pub(crate) fn possible_imports(change: &Change, gates_folder: &str) -> BTreeSet<String> {
    let added = added_lines(change);
    let imports = added.iter().filter(|(_, line)| identifiers(line).take(4).any(is_import_word));
    // Every language's endings are tried, since a file that is not parsed may import from any of them.
    let endings: BTreeSet<&str> =
        Lang::all().flat_map(|lang| lang.library().module_endings.split(' ')).chain([""]).collect();
    let mut found = BTreeSet::new();
    for (path, line) in imports.take(MAX_IMPORTS) {
        let tokens = line.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
        let names: Vec<String> = tokens
            .filter(|token| !token.is_empty() && !is_import_word(token))
            .map(|token| if token.contains('/') { token.to_owned() } else { token.replace('.', "/") })
            .collect();
        // `from package import module` names its file in two parts.
        let in_package = names.iter().skip(1).map(|name| format!("{}/{name}", names[0]));
        for module in names.iter().cloned().chain(in_package).take(MAX_MODULES_A_LINE) {
            for ending in &endings {
                found.extend(
                    [folder(path), gates_folder]
                        .map(|from| mendgate_diff::from_root(from, &format!("{module}{ending}"))),
                );
            }
        }
    }
    found.retain(|path| change.get(path).is_none());
    found
}

fn is_import_word(word: &str) -> bool {
    among(word, IMPORT_WORDS)
}

/// Each line that `change` adds, with its file.
fn added_lines(change: &Change) -> Vec<(String, String)> {
    let mut added = Vec::new();
    for edits in change.edits().chunk_by(|a, b| a.path == b.path) {
        let path = &edits[0].path;
        let Some(entry) = change.get(path).and_then(|file| file.after.as_ref()) else { continue };
        let text = text_of(&entry.bytes);
        let lines: Vec<&str> = text.split('\n').collect();
        let new = edits.iter().filter_map(|edit| lines.get(edit.new.clone())).flatten();
        added.extend(new.map(|line| (path.clone(), (*line).to_owned())));
    }
    added
}
