//! Tests and switches that live in comments: doctests, and directives such as build constraints.

use std::collections::{HashMap, HashSet};

use regex::Captures;

use crate::FlagKind::{TestEdited, TestWeakened};
use crate::changed::{Changed, Side};
use crate::code::File;
use crate::doctests::{ExampleStep, docs};
use crate::lang::CommentEffect;
use crate::words::{excerpt, line_number, pattern, text_of};
use crate::{Context, Flag, Role};

/// Changes to the comments of a test file that a compiler or runner obeys.
pub(super) fn directives(file: &Changed) -> Vec<Flag> {
    let mut flags = Vec::new();
    let Some((old, new)) =
        file.trees().filter(|_| file.role == Role::Test && file.before.exists && file.after.exists)
    else {
        return flags;
    };
    let Some(is_switch) = old.lang.comment_pattern(CommentEffect::ChangesBuild) else { return flags };
    let switches = |tree: &File| {
        let comments =
            tree.comments.iter().filter(|comment| is_switch.is_match(tree.slice((*comment).clone())));
        comments
            .map(|comment| (tree.slice(comment.clone()).trim().to_owned(), tree.line_at(comment.start)))
            .collect::<Vec<_>>()
    };
    let known: HashMap<String, u32> = switches(old).into_iter().collect();
    for (text, line) in switches(new).into_iter().filter(|(text, _)| !known.contains_key(text)) {
        flags.push(file.flag(
            TestWeakened,
            Some(line),
            format!("{} changes whether or how these tests are built", excerpt(&text)),
        ));
    }
    flags
}

/// The steps of documented examples that the candidate no longer has in a place where they run.
pub(super) fn lost_doctests(files: &[Changed], context: &Context) -> Vec<Flag> {
    let (run, others): (Vec<&Changed>, Vec<&Changed>) =
        files.iter().partition(|file| context.runs_doctests(file.path));
    // A test file can run its own examples, as with `doctest.testmod()`, and then no command shows it.
    let tests: Vec<&Changed> =
        others.into_iter().filter(|file| file.role == Role::Test && file.trees().is_some()).collect();
    [lost_steps(&run, &run), lost_steps(&tests, &[&tests[..], &run].concat())].concat()
}

/// The steps that `files` had, and that none of `homes` has in the candidate.
fn lost_steps(files: &[&Changed], homes: &[&Changed]) -> Vec<Flag> {
    // An example that names a module which the change renames has to name it anew.
    let modules = |is_its: fn(&Changed) -> bool| {
        let moved = homes.iter().filter(|file| file.role == Role::Source && is_its(file));
        moved.flat_map(|file| file.path.split(['/', '.'])).collect::<HashSet<_>>()
    };
    let (gone, came) = (modules(|file| !file.after.exists), modules(|file| !file.before.exists));
    let renamed = if gone.is_empty() || came.is_empty() { HashSet::new() } else { &gone ^ &came };
    let key_of = |step: &ExampleStep| {
        let unnamed =
            |path: &Captures| if renamed.contains(&path[1]) { String::new() } else { path[0].to_owned() };
        pattern!(r"([A-Za-z0-9_]+)(?:::|\.)").replace_all(&step.key, unnamed).into_owned()
    };
    let mut left: HashMap<String, usize> = HashMap::new();
    for step in homes.iter().flat_map(|file| steps(file, &file.after)) {
        *left.entry(key_of(&step)).or_default() += 1;
    }
    let mut flags = Vec::new();
    for file in files {
        for step in steps(file, &file.before) {
            match left.get_mut(&key_of(&step)).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None if step.is_import || step.text.len() < 3 => {}
                None => {
                    let reason = format!(
                        "changes, removes or turns off the documented example {}",
                        excerpt(&step.text)
                    );
                    flags.push(file.flag(
                        if step.checks { TestWeakened } else { TestEdited },
                        Some(line_number(step.line)),
                        reason,
                    ));
                }
            }
        }
    }
    flags
}

/// The steps of one side, with their lines counted from the top of the file.
fn steps(file: &Changed, side: &Side) -> Vec<ExampleStep> {
    let place = |first: usize, step: ExampleStep| ExampleStep { line: first + step.line, ..step };
    let Some(tree) = &side.parsed else {
        let found = if file.role == Role::Source {
            Vec::new()
        } else {
            crate::lang::examples_in_page(&text_of(side.bytes))
        };
        return found.into_iter().map(|step| place(0, step)).collect();
    };
    let mut found = Vec::new();
    for doc in docs(tree) {
        found.extend(
            doc.steps().into_iter().map(|step| place(tree.line_at(doc.range.start) as usize - 1, step)),
        );
    }
    found
}
