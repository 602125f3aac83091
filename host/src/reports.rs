//! The result and the pages of a run that is kept in a store of the embedder's own.

use std::cell::RefCell;
use std::collections::BTreeMap;

use mendgate_engine::{Fault, Outcome, Record, RunState, Store, codes};

use crate::report::{self, Pages};
use crate::result::RunResult;
use crate::variables::Variables;

/// All that a run's folder would hold for people to read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reports {
    /// The result. A run that has not ended has the status `error`.
    pub result: RunResult,
    /// Each file by its name in a run's folder, such as `report.html`, `pr-summary.md` and `fix.patch`. Secrets are
    /// masked in all but the `.patch` files.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Reports {
    /// Makes them from a run's `records`, and the blobs in its `store`.
    pub fn new(records: &[Record], store: &dyn Store) -> Result<Self, Fault> {
        let state = RunState::fold(records)?;
        let unfinished = || Outcome::from(Fault::new(codes::INTERRUPTED, "the run has not ended"));
        let outcome = state.outcome.clone().unwrap_or_else(unfinished);
        let redactor = crate::grants::run_redactor(&Variables::default(), &state, store);
        let result = RunResult::new(&outcome, &state, store, None).masked(&redactor);
        let files = InMemory::default();
        report::write_pages(&files, records.to_vec(), store, &state, &result, &redactor)?;
        Ok(Self { result, files: files.0.into_inner() })
    }
}

#[derive(Default)]
struct InMemory(RefCell<BTreeMap<String, Vec<u8>>>);

impl Pages for InMemory {
    fn earlier(&self, _: &str) -> Option<Vec<u8>> {
        None
    }

    fn set(&self, name: &str, bytes: Option<&[u8]>) -> Result<(), Fault> {
        self.0.borrow_mut().extend(bytes.map(|bytes| (name.to_owned(), bytes.to_vec())));
        Ok(())
    }
}
