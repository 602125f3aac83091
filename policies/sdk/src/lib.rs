//! Write a mendgate policy in Rust: implement [`Classifier`], [`Budget`], [`Handoff`] or [`Reader`], and [`export!`] it.
//!
//! ```
//! use mendgate_policy::{Handoff, HandoffRequest, NoSettings, Trigger};
//!
//! struct Billing;
//!
//! impl Handoff for Billing {
//!     type Settings = NoSettings;
//!
//!     fn review(_: &NoSettings, request: &HandoffRequest) -> Vec<Trigger> {
//!         let billing = request.files.iter().filter(|file| file.path.starts_with("billing/"));
//!         billing
//!             .map(|file| Trigger {
//!                 name: "billing".into(),
//!                 reason: "the payments team reviews this".into(),
//!                 path: Some(file.path.clone()),
//!                 ..Trigger::default()
//!             })
//!             .collect()
//!     }
//! }
//!
//! mendgate_policy::export!(handoff: Billing);
//! # fn main() {}
//! ```
//!
//! A policy is ordinary Rust outside WebAssembly, so `cargo test` runs it; [`testing`] stands in for the host.

pub mod context;
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod guest;
mod host;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
mod types;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use host::{MAX_READ_BYTES, log, read, read_text, size};
pub use types::*;

/// Says what kind of failure this is.
pub trait Classifier {
    /// This policy's `settings` in `loop.yaml`; `{}` when there are none.
    type Settings: DeserializeOwned;

    /// Refuses settings that parse but make no sense. Called once, before the run starts.
    fn validate(_settings: &Self::Settings) -> Result<(), String> {
        Ok(())
    }

    /// Answers `None` to leave the failure to the next classifier.
    fn classify(settings: &Self::Settings, failure: &Failure) -> Option<Diagnosis>;
}

/// Says whether the next step may be taken.
pub trait Budget {
    /// This policy's `settings` in `loop.yaml`; `{}` when there are none.
    type Settings: DeserializeOwned;

    /// Refuses settings that parse but make no sense. Called once, before the run starts.
    fn validate(_settings: &Self::Settings) -> Result<(), String> {
        Ok(())
    }

    /// Called before each step that spends time or money.
    fn decide(settings: &Self::Settings, request: &BudgetRequest) -> BudgetDecision;
}

/// Says whether a person must look.
pub trait Handoff {
    /// This policy's `settings` in `loop.yaml`; `{}` when there are none.
    type Settings: DeserializeOwned;

    /// Refuses settings that parse but make no sense. Called once, before the run starts.
    fn validate(_settings: &Self::Settings) -> Result<(), String> {
        Ok(())
    }

    /// Called after each step. Any trigger stops the run unless a person has allowed it.
    fn review(settings: &Self::Settings, request: &HandoffRequest) -> Vec<Trigger>;
}

/// Reads results by test from a tool that mendgate does not know.
pub trait Reader {
    /// This policy's `settings` in `loop.yaml`; `{}` when there are none.
    type Settings: DeserializeOwned;

    /// Refuses settings that parse but make no sense. Called once, before the run starts.
    fn validate(_settings: &Self::Settings) -> Result<(), String> {
        Ok(())
    }

    /// Answers `None` to leave the gate to the next reader.
    fn parse(settings: &Self::Settings, gate: &GateOutput) -> Option<Reading>;
}

/// The settings of a policy that takes none. Any key is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoSettings {}

impl Fact {
    /// A fact from anything that is text.
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into() }
    }

    /// The value of the first of `facts` with this key.
    pub fn find<'a>(facts: &'a [Fact], key: &str) -> Option<&'a str> {
        facts.iter().find(|fact| fact.key == key).map(|fact| fact.value.as_str())
    }
}

/// Makes a type the policy of this crate, which must be a `cdylib`: `export!(classifier: T)`,
/// `export!(budget: T)`, `export!(handoff: T)` or `export!(reader: T)`.
#[macro_export]
macro_rules! export {
    (classifier: $policy:ty) => { $crate::export!(@ classifier, Classifier, classify, export_classifier, $policy); };
    (budget: $policy:ty) => { $crate::export!(@ budget, Budget, decide, export_budget, $policy); };
    (handoff: $policy:ty) => { $crate::export!(@ handoff, Handoff, review, export_handoff, $policy); };
    (reader: $policy:ty) => { $crate::export!(@ reader, Reader, parse, export_reader, $policy); };
    (@ $world:ident, $role:ident, $function:ident, $export:ident, $policy:ty) => {
        // Also checks the role, and keeps the policy from being dead code, in a native build.
        const _: () = {
            let _ = <$policy as $crate::$role>::$function;
        };
        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code, reason = "the generated exports follow the canonical ABI")]
        const _: () = {
            type Exported = $crate::guest::Exported<$policy>;
            $crate::guest::$world::$export!(Exported with_types_in $crate::guest::$world);
        };
    };
}
