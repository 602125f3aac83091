//! The default classifier policy: reads a failed command's output and says what kind of failure it is.
//!
//! `read` finds the faults in the output, each with its meaning; `diagnose` picks the one that speaks for
//! the run and writes the answer.

mod diagnose;
mod fault;
mod fingerprint;
mod frame;
mod need;
mod output;
mod read;
mod strategy;
mod text;

use mendgate_policy::{Classifier, Diagnosis, Failure, NoSettings};

/// The policy. It always answers, with no class where the output shows none.
pub struct DefaultClassifier;

impl Classifier for DefaultClassifier {
    type Settings = NoSettings;

    fn classify(_: &NoSettings, failure: &Failure) -> Option<Diagnosis> {
        Some(diagnose::diagnose(failure))
    }
}

mendgate_policy::export!(classifier: DefaultClassifier);
