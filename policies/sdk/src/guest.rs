//! The component's side of the WIT: generated bindings that use this crate's types, joined to its traits.

#![allow(missing_docs, unsafe_code, reason = "generated bindings for the canonical ABI")]

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use crate::{
    BudgetDecision, BudgetRequest, Diagnosis, Failure, GateOutput, HandoffRequest, Reading, Trigger,
};

macro_rules! bindings {
    ($module:ident, $world:literal, $export:literal) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "wit",
                world: $world,
                pub_export_macro: true,
                export_macro_name: $export,
                with: { "mendgate:policy/types@1.1.0": crate::types },
            });
        }
    };
}

bindings!(classifier, "classifier", "export_classifier");
bindings!(budget, "budget", "export_budget");
bindings!(handoff, "handoff", "export_handoff");
bindings!(reader, "reader", "export_reader");

pub(crate) use classifier::mendgate::policy::{context, host};

/// A policy as its world's exports.
pub struct Exported<P>(PhantomData<P>);

impl<P: crate::Classifier> classifier::Guest for Exported<P> {
    fn validate(settings: String) -> Result<(), String> {
        P::validate(&begin(&settings)?)
    }

    fn classify(settings: String, failure: Failure) -> Option<Diagnosis> {
        P::classify(&begin_validated(&settings), &failure)
    }
}

impl<P: crate::Budget> budget::Guest for Exported<P> {
    fn validate(settings: String) -> Result<(), String> {
        P::validate(&begin(&settings)?)
    }

    fn decide(settings: String, request: BudgetRequest) -> BudgetDecision {
        P::decide(&begin_validated(&settings), &request)
    }
}

impl<P: crate::Handoff> handoff::Guest for Exported<P> {
    fn validate(settings: String) -> Result<(), String> {
        P::validate(&begin(&settings)?)
    }

    fn review(settings: String, request: HandoffRequest) -> Vec<Trigger> {
        P::review(&begin_validated(&settings), &request)
    }
}

impl<P: crate::Reader> reader::Guest for Exported<P> {
    fn validate(settings: String) -> Result<(), String> {
        P::validate(&begin(&settings)?)
    }

    fn parse(settings: String, gate: GateOutput) -> Option<Reading> {
        P::parse(&begin_validated(&settings), &gate)
    }
}

/// Parses the settings, and sends panics to the log: a bare trap would not say what went wrong.
fn begin<S: DeserializeOwned>(settings: &str) -> Result<S, String> {
    std::panic::set_hook(Box::new(|panic| host::log(&panic.to_string().replace('\n', " "))));
    serde_json::from_str(settings).map_err(|error| {
        // The position is in JSON that the user never wrote.
        let position = format!(" at line {} column {}", error.line(), error.column());
        error.to_string().replace(&position, "")
    })
}

fn begin_validated<S: DeserializeOwned>(settings: &str) -> S {
    begin(settings)
        .unwrap_or_else(|error| panic!("the host passed settings that were never validated: {error}"))
}
