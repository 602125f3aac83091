//! Changes to the package scripts and recipes that the gates run, and to the files that decide whether they run.

use std::collections::BTreeSet;

use mendgate_diff::decode_utf8;
use mendgate_tools::ChangedTask;

use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::words::{excerpt, has_word, line_number};
use crate::{Context, Flag, Keeps, builds};

/// A list with one of these words may be of the tests to leave out.
const EXCLUDES: &str = "ignore ignored exclude excluded deselect skip skipped";

pub(super) fn changed(file: &Changed, all: &[Changed], context: &Context) -> Vec<Flag> {
    if file.before.exists != file.after.exists && context.plan.depends_on_presence_of(file.path) {
        let verb = if file.after.exists { "adds" } else { "deletes" };
        let reason = format!("{verb} a file whose presence decides what the gates run");
        return vec![file.flag(TestWeakened, None, reason)];
    }
    let before = decode_utf8(file.before.bytes);
    let after = decode_utf8(file.after.bytes);
    let is_addition = |task: &ChangedTask| match (&task.before, &task.after) {
        _ if has_word(&task.name, EXCLUDES) => false,
        (Some(old), Some(new)) => adds_test_files(old, new) || builds::only_builds_more(old, new, all),
        _ => false,
    };
    let flag = |task: ChangedTask| {
        let both = task.before.as_ref().zip(task.after.as_ref());
        let keeps =
            if both.is_some_and(|(old, new)| adds_steps(old, new)) { Keeps::Checks } else { Keeps::Nothing };
        let now = task.after.map_or("nothing".to_owned(), |text| excerpt(&text));
        let reason = format!("{}, which a gate runs, is now {now}", excerpt(&task.name));
        Flag { keeps, ..file.flag(TestWeakened, task.line.map(line_number), reason) }
    };
    let tasks = context.plan.changed_tasks(file.path, &before, &after).into_iter();
    tasks.filter(|task| !is_addition(task)).take(crate::MAX_FLAGS_A_FILE).map(flag).collect()
}

/// Whether a chain of commands that all have to succeed only gained more of them.
fn adds_steps(old: &str, new: &str) -> bool {
    let is_chain =
        !new.replace("&&", "").contains(['|', ';', '&', '\n']) && !has_word(new, "exit exec cd export set");
    let mut steps = new.split("&&").map(str::trim);
    is_chain && old.split("&&").all(|step| steps.any(|other| other == step.trim()))
}

/// Whether a command that lists its test files only lists more of them.
fn adds_test_files(old: &str, new: &str) -> bool {
    let is_test = |word: &&str| crate::role_of(word) == crate::Role::Test && !word.starts_with('-');
    let others = |text: &str| -> Vec<String> {
        let without_tests =
            |line: &str| line.split(' ').filter(|word| !is_test(word)).collect::<Vec<_>>().join(" ");
        text.lines().map(without_tests).collect()
    };
    let listed: BTreeSet<&str> = new.split_whitespace().collect();
    // After an interpreter the first file is the script, and a second one is only its argument.
    let first_files = |text: &'_ str| -> Vec<Option<String>> {
        let commands = text.split(['\n', '&', ';', '|']).filter(|command| !command.contains("--test"));
        let interpreted = commands.filter(|command| {
            command.split_whitespace().next().is_some_and(|program| has_word(program, "sh bash node python"))
                && !command.contains(" -m ")
        });
        interpreted.map(|command| command.split_whitespace().find(is_test).map(str::to_owned)).collect()
    };
    old.split_whitespace().any(|word| is_test(&word))
        && !has_word(old, EXCLUDES)
        && others(old) == others(new)
        && first_files(old) == first_files(new)
        && old.split_whitespace().all(|word| listed.contains(word))
}
