//! Policies made of closures.

use std::sync::Arc;

use mendgate_policy as wit;
use mendgate_runtime::Asker;

use crate::PolicyInfo;
use crate::policies::{Answer, Decider, Loaded};

type Script<Question, T> = Box<dyn Fn(&Question, &mut dyn Asker) -> Result<T, String> + Send + Sync>;

pub enum Scripted {
    Classifier(Script<wit::Failure, Option<wit::Diagnosis>>),
    Budget(Script<wit::BudgetRequest, wit::BudgetDecision>),
    Handoff(Script<wit::HandoffRequest, Vec<wit::Trigger>>),
    Reader(Script<wit::GateOutput, Option<wit::Reading>>),
}

impl Scripted {
    pub fn named(self, name: &str) -> Loaded {
        let role = match self {
            Self::Classifier(_) => "classifier",
            Self::Budget(_) => "budget",
            Self::Handoff(_) => "handoff",
            Self::Reader(_) => "reader",
        };
        let (role, digest, settings) = (role.to_owned(), crate::digest(name.as_bytes()), "{}".to_owned());
        Loaded::new(PolicyInfo { role, name: name.to_owned(), digest, settings }, Arc::new(self))
    }
}

macro_rules! answer {
    ($policy:expr, $role:ident, $question:expr, $asker:expr) => {{
        let Scripted::$role(script) = $policy else { panic!("a policy was asked in another role") };
        Answer { answer: script($question, $asker), fuel: 0, logs: Vec::new() }
    }};
}

impl Decider for Scripted {
    fn classify(&self, failure: &wit::Failure, asker: &mut dyn Asker) -> Answer<Option<wit::Diagnosis>> {
        answer!(self, Classifier, failure, asker)
    }

    fn decide(&self, request: &wit::BudgetRequest, asker: &mut dyn Asker) -> Answer<wit::BudgetDecision> {
        answer!(self, Budget, request, asker)
    }

    fn review(&self, request: &wit::HandoffRequest, asker: &mut dyn Asker) -> Answer<Vec<wit::Trigger>> {
        answer!(self, Handoff, request, asker)
    }

    fn parse(&self, gate: &wit::GateOutput, asker: &mut dyn Asker) -> Answer<Option<wit::Reading>> {
        answer!(self, Reader, gate, asker)
    }
}

/// The text of a source; empty if there is none.
pub fn source(asker: &mut dyn Asker, name: &str) -> String {
    String::from_utf8(asker.source(name).unwrap().unwrap_or_default().to_vec()).unwrap()
}
