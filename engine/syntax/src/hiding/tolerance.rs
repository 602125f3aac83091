//! Tests that ask for an error to be tolerated, so that swallowing it is the behaviour and hides nothing.

use crate::changed::Changed;
use crate::code::{File, Node};
use crate::lang::Kind;
use crate::words::{among, has_word, words};
use crate::{Context, Parses};

/// Failing tests past this many are not read.
const MAX_NAMES: usize = 200;
/// What a test's name says of input or surroundings that are meant to be wrong.
const FAULTY: &str = "invalid malformed corrupt corrupted broken bad garbage junk unparsable unparseable unreadable \
                      missing absent unavailable unreachable offline faulty failing throwing raising crashing panicking \
                      rejecting circular nonexistent unknown unsupported";
const TOLERATES: &str = "ignore ignores ignored ignoring swallow swallows swallowed suppress suppresses suppressed \
                         tolerate tolerates tolerated survive survives effort fallback falls recover recovers";
/// These name a fault too, unless the name only says that there should be none.
const FAILURES: &str =
    "error errors exception exceptions failure failures fails failed throws raises rejects panics";

/// The names of the failing tests that say they expect a fault to be put up with, or that cause one on purpose.
pub(crate) fn tolerant_tests(files: &[Changed], context: &Context, parses: &Parses) -> Vec<String> {
    let given: Vec<_> =
        context.test_files.iter().filter_map(|(path, bytes)| parses.of(path, bytes)).collect();
    // Without the files in which they failed, a change could reword a test to excuse itself.
    let changed = files.iter().filter(|_| given.is_empty()).filter_map(|file| file.before.parsed.as_deref());
    let trees: Vec<&File> = given.iter().map(|tree| &**tree).chain(changed).collect();
    let is_tolerant = |name: &&String| {
        let mut tests = trees.iter().flat_map(|tree| tree.tests_named(&[name]));
        names_a_fault(name) || tests.any(|test| names_a_fault(&test.scope_name()) || causes_a_fault(test))
    };
    context.failing_tests.iter().take(MAX_NAMES).filter(is_tolerant).cloned().collect()
}

fn names_a_fault(name: &str) -> bool {
    let words = words(name);
    words.iter().enumerate().any(|(at, word)| {
        let is_denied =
            words[at.saturating_sub(2)..at].iter().any(|before| among(before, "no not without never t"));
        among(word, TOLERATES) || ((among(word, FAULTY) || among(word, FAILURES)) && !is_denied)
    })
}

/// Whether a test, or a helper in its file that it names, makes something fail.
fn causes_a_fault(test: Node) -> bool {
    let root = test.file.root();
    let helpers = test.references().take(200).filter_map(|name| {
        let place = root.uses_of(name).take(50).find(|place| place.place() == "name")?;
        place.parent().filter(|helper| helper.parent().is_some_and(Node::is_block) && !helper.is_test())
    });
    let causes = |part: Node| {
        // A `throw` under a condition, or in the test's own body, is how it fails.
        let is_planted = || {
            let function = part.enclosing_function();
            function.is_some_and(|it| it != test && it.parent().and_then(Node::parent) != Some(test))
                && part.statement().parent().and_then(Node::parent).is_none_or(|outer| !outer.is(Kind::If))
                && !has_word(part.text(), "assertion")
        };
        let is_side_effect =
            part.field("name").or(part.field("left")).is_some_and(|it| it.text().ends_with("side_effect"))
                && has_word(part.text(), "error exception");
        ((part.is(Kind::Raise) || among(part.method(), "panic Err")) && is_planted())
            || is_side_effect
            || among(part.method(), "reject mockRejectedValue mockRejectedValueOnce")
            || part.called() == "errors.New"
    };
    helpers.chain([test]).any(|code| code.walk().take(2000).any(causes))
}
