//! The default classifier policy: reads a failed command's output and says what kind of failure it is.
//!
//! `read` finds the faults in the output, each with its meaning; `weigh` tells those that ended the command from
//! stray ones; `diagnose` writes the answer.

mod diagnose;
mod evidence;
mod fault;
mod fingerprint;
mod frame;
mod meaning;
mod need;
mod output;
mod phrases;
mod read;
mod strategy;
mod text;
mod tone;
mod weigh;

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
