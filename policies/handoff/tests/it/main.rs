//! The default handoff policy, run natively on the facts that the engine would give it.

mod cases;
mod fuel;
mod limits;
mod run;
mod settings;

use mendgate_default_handoff::{DefaultHandoff, Settings};
use mendgate_diff::{Change, Entry};
use mendgate_policy::{Handoff, HandoffRequest, Trigger, testing};
use mendgate_syntax::{Analysis, Context, Parses};

/// A file's path, and its text before and after. Empty text stands for no file.
type Edited = (String, String, String);

fn request(files: &[Edited]) -> HandoffRequest {
    testing::clear_sources();
    let mut change = Change::default();
    for (path, before, after) in files {
        let entry = |side: &str, text: &str| {
            (!text.is_empty()).then(|| {
                testing::set_source(format!("{side}:{path}"), text);
                Entry::file(text)
            })
        };
        change.set(path, entry("before", before), entry("after", after));
    }
    let files = Analysis::new(&change, &Context::default(), &Parses::default()).facts();
    HandoffRequest { step: "prove".into(), files, ..HandoffRequest::default() }
}

fn review(request: &HandoffRequest) -> Vec<Trigger> {
    DefaultHandoff::review(&Settings::default(), request)
}

fn names(triggers: &[Trigger]) -> Vec<&str> {
    let mut names: Vec<&str> = triggers.iter().map(|trigger| trigger.name.as_str()).collect();
    names.dedup();
    names
}
