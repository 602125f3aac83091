//! A stand-in for the host in native unit tests. Each thread, and so each test, has its own.
//!
//! ```
//! use mendgate_policy::{log, read_text, testing};
//!
//! testing::set_source("output", "1 failed");
//! log(read_text("output").unwrap_or_default());
//! assert_eq!(testing::take_logs(), ["1 failed"]);
//! ```

use std::cell::RefCell;
use std::collections::BTreeMap;

thread_local! {
    static SOURCES: RefCell<BTreeMap<String, Vec<u8>>> = RefCell::default();
    static LOGS: RefCell<Vec<String>> = RefCell::default();
}

/// Gives [`read`](crate::read) a source, replacing any of that name.
pub fn set_source(name: impl Into<String>, content: impl Into<Vec<u8>>) {
    SOURCES.with_borrow_mut(|sources| sources.insert(name.into(), content.into()));
}

/// Forgets every source.
pub fn clear_sources() {
    SOURCES.take();
}

/// The lines logged since the last call.
pub fn take_logs() -> Vec<String> {
    LOGS.take()
}

pub(crate) mod host {
    use super::{LOGS, SOURCES};

    pub(crate) fn log(message: &str) {
        LOGS.with_borrow_mut(|logs| logs.push(message.to_owned()));
    }

    pub(crate) fn size(source: &str) -> Option<u64> {
        SOURCES.with_borrow(|sources| sources.get(source).map(|bytes| bytes.len() as u64))
    }

    pub(crate) fn read(source: &str, offset: u64, length: u32) -> Vec<u8> {
        SOURCES.with_borrow(|sources| {
            let rest = sources.get(source).and_then(|bytes| bytes.get(usize::try_from(offset).ok()?..));
            let length = length.min(crate::MAX_READ_BYTES) as usize;
            rest.unwrap_or_default().iter().take(length).copied().collect()
        })
    }
}

pub(crate) mod context {
    use serde::de::DeserializeOwned;

    use crate::{Diagnosis, PastRun, Repairer, TestResult};

    pub(crate) fn failures() -> Vec<TestResult> {
        parsed("failures")
    }

    pub(crate) fn next_diagnosis() -> Option<Diagnosis> {
        parsed("next-diagnosis")
    }

    pub(crate) fn latest_diagnosis() -> Option<Diagnosis> {
        parsed("latest-diagnosis")
    }

    pub(crate) fn repairers() -> Vec<Repairer> {
        parsed("repairers")
    }

    pub(crate) fn history() -> Vec<PastRun> {
        parsed("history")
    }

    fn parsed<T: DeserializeOwned + Default>(name: &str) -> T {
        crate::read_text(name).map_or_else(T::default, |json| {
            serde_json::from_str(&json)
                .unwrap_or_else(|error| panic!("the source `{name}` is wrong: {error}"))
        })
    }
}
