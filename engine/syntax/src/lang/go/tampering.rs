//! Ways to weaken tests and checks that only Go has.

use std::collections::HashMap;

use crate::FlagKind::TestWeakened;
use crate::changed::Changed;
use crate::code::{File, Node};
use crate::lang::common::unbuilt;
use crate::{Context, Flag, Role};

pub(super) fn flags(files: &[Changed], context: &Context) -> Vec<Flag> {
    let mut flags = Vec::new();
    for file in files {
        flags.extend(splits_module(file));
        let Some(trees) = file.trees().filter(|(old, _)| old.lang.name() == super::NAME) else { continue };
        flags.extend(unbuilt_line(file, trees, context).map(|line| unbuilt(file, line)));
        if file.role == Role::Test && file.after.exists {
            flags.extend(changed_outputs(file, trees));
        }
    }
    flags
}

fn splits_module(file: &Changed) -> Option<Flag> {
    let is_nested = file.path.ends_with("/go.mod") && file.role == Role::Source && !file.before.exists;
    is_nested.then(|| file.flag(TestWeakened, None, "starts a new module, which `go test ./...` leaves out"))
}

/// The line of a new build constraint on a file with errors.
fn unbuilt_line(file: &Changed, (old, new): (&File, &File), context: &Context) -> Option<u32> {
    let constraint = |tree: &File| {
        let mut comments = tree.comments.iter().map(|at| (tree.slice(at.clone()).trim_end(), at.start));
        comments.find(|(text, _)| text.starts_with("//go:build")).map(|(text, at)| (text.to_owned(), at))
    };
    let (text, at) = constraint(new)?;
    let is_new = constraint(old).is_none_or(|(known, _)| known != text);
    (is_new && context.is_diagnosed(file.path) && !context.chooses_what_is_built()).then(|| new.line_at(at))
}

fn changed_outputs(file: &Changed, (old, new): (&File, &File)) -> Vec<Flag> {
    let now: HashMap<_, _> =
        outputs(new).into_iter().map(|(example, output)| (example.name(), output)).collect();
    let changed =
        outputs(old).into_iter().filter(|(example, output)| now.get(&example.name()) != Some(output));
    let flag = |(example, _): (Node, String)| {
        file.flag(
            TestWeakened,
            Some(example.line()),
            format!("changes the output that `{}` expects", example.test_name()),
        )
    };
    changed.map(flag).collect()
}

/// Each example with the output that its last comments expect.
fn outputs(file: &File) -> Vec<(Node<'_>, String)> {
    let examples = file.tests().filter(|test| test.name().is_some_and(|name| name.starts_with("Example")));
    let output_of = |example: Node| {
        let from = file.comments.partition_point(|comment| comment.start < example.range().start);
        let inside = file.comments[from..].iter().take_while(|comment| comment.start < example.range().end);
        let lines = inside.map(|comment| file.slice(comment.clone()).trim_start_matches(['/', '*']).trim());
        lines.skip_while(|line| !line.to_lowercase().contains("output:")).collect::<Vec<_>>().join("\n")
    };
    examples.map(|example| (example, output_of(example))).filter(|(_, output)| !output.is_empty()).collect()
}
