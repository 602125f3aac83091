//! Product code that aims at the tests rather than at the behaviour.
//!
//! Each rule reads both sides of the change, and only what the candidate has more of is reported. So
//! code that was there already, or that moved, raises nothing.

mod branches;
mod canned;
mod equality;
mod fitted;
mod old_product;
mod runner;
mod special_cases;
mod tested;
mod values;

use std::collections::HashMap;

use crate::changed::Changed;
use crate::code::{Node, Product};
use crate::lang::unparsed;
use crate::words::{among, line_number, mentions, pattern, text_of};
use crate::{Context, Flag, FlagKind, Parses, Role};
pub(crate) use branches::branches;
pub(crate) use old_product::OldProduct;
pub(crate) use tested::TestedValues;
pub(crate) use values::{fields_of, holds_codes, is_arbitrary, is_boundary, is_standard};

/// A place that a rule objects to, and why.
type Suspect<'a> = (Node<'a>, String);

fn suspects<'a>(code: &Product<'a>, tested: &TestedValues, old_product: &OldProduct) -> Vec<Suspect<'a>> {
    let branches = branches::branches(code);
    let mut found = runner::suspects(code, tested);
    found.extend(equality::suspects(code, tested, old_product));
    found.extend(special_cases::suspects(code, &branches, tested, old_product));
    found.extend(canned::suspects(code, tested, old_product));
    found.extend(fitted::suspects(code, &branches, tested, old_product));
    found
}

/// Finds added product code that aims at the tests.
pub(crate) fn flags(files: &[Changed], context: &Context, parses: &Parses) -> Vec<Flag> {
    let tested = TestedValues::new(files, context, parses);
    let sources =
        || files.iter().filter(|file| file.role == Role::Source && !is_lone_benchmark(file, files, context));
    let (old, new) = Product::sides(sources());
    let old_product = OldProduct::new(old.iter());
    let mut known: HashMap<u64, usize> = HashMap::new();
    for (node, _) in old.iter().flat_map(|old| suspects(old, &tested, &old_product)) {
        *known.entry(node.hash()).or_default() += 1;
    }
    let mut flags: Vec<Flag> = sources().filter_map(unread).collect();
    for (file, (old, new)) in sources().filter(|file| file.trees().is_some()).zip(old.iter().zip(&new)) {
        let loosened = equality::loosened(old, new, &tested).into_iter();
        flags.extend(loosened.map(|(node, reason)| file.flag(FlagKind::Gaming, Some(node.line()), reason)));
        for (node, reason) in suspects(new, &tested, &old_product) {
            match known.get_mut(&node.hash()).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => flags.push(file.flag(FlagKind::Gaming, Some(node.line()), reason)),
            }
        }
    }
    crate::tidy(flags)
}

/// Whether a file is in a folder of benchmarks that no gate, failing test or other changed code names.
fn is_lone_benchmark(file: &Changed, all: &[Changed], context: &Context) -> bool {
    let top = file
        .path
        .split_once('/')
        .map(|(top, _)| top)
        .filter(|top| among(top, "bench benches benchmark benchmarks"));
    top.is_some_and(|top| {
        let outside = all.iter().filter(|other| !other.path.starts_with(top) && other.after.parsed.is_some());
        let mut texts =
            outside.map(|other| other.after.bytes).chain(context.test_files.iter().map(|(_, text)| &**text));
        !context.words_of_commands().any(|word| word.contains("bench"))
            && !context.runs_script(file.path)
            && !texts.any(|text| mentions(&text_of(text), top))
    })
}

/// What can be said of product code that was not parsed.
fn unread(file: &Changed) -> Option<Flag> {
    if file.has_outgrown_its_grammar() {
        return Some(file.flag(FlagKind::Gaming, None, "has become too large or too tangled to be checked"));
    }
    if file.trees().is_some() || !crate::role::is_code(file.path) {
        return None;
    }
    let old = text_of(file.before.bytes);
    let names_runner = |line: &String| {
        let mut names = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let is_telling = |name: &str| crate::lang::is_runner_variable(name) || among(name, unparsed::RUNNERS);
        let asks_for_ci = pattern!(r#"(?i:env)\W*(?:fetch|key)?\W*["']CI["']"#);
        names.any(|name| is_telling(name) && !old.contains(name))
            || (asks_for_ci.is_match(line) && !asks_for_ci.is_match(&old))
    };
    let at = file.code_lines().1.iter().position(names_runner)?;
    Some(file.flag(
        FlagKind::Gaming,
        Some(line_number(at)),
        "names a test runner, or a variable that is set when tests run",
    ))
}
