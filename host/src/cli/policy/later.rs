//! Asking again the policies that stand after a replayed one, where their recorded answers will not do.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use mendgate_engine::{PolicyInfo, PolicySpec};
use mendgate_runtime::{Limits, Policy, Role, Runtime, context};
use serde_json::Value;

use super::ask::{ask, explained};
use super::decision::{combined, mildest};
use super::supplier::Supplier;

/// The policies of stored runs, each loaded once.
#[derive(Default)]
pub(super) struct Later(HashMap<(String, String), Policy>);

impl Later {
    /// What the classifiers or budgets after `policy` answer together. A run does not ask those that a classifier
    /// answers for, and tells later budgets of an earlier one's pick.
    pub fn answer(
        &mut self,
        policy: &PolicyInfo,
        input: &Value,
        supplier: &mut Supplier<'_>,
        runtime: &Runtime,
    ) -> Result<Value> {
        let (run, dir) = (supplier.recording, &supplier.context.dir);
        let role: Role = policy.role.parse().map_err(anyhow::Error::msg)?;
        let mut together = mildest(role);
        // From the last, since a classifier may build on the next one's answer.
        for later in run.listed_after(policy).collect::<Vec<_>>().into_iter().rev() {
            let key = (later.digest.clone(), later.settings.clone());
            if !self.0.contains_key(&key) {
                let bytes = match (later.name == PolicySpec::DEFAULT, role) {
                    (true, Role::Classifier) => mendgate_policies::CLASSIFIER.to_vec(),
                    (true, _) => mendgate_policies::BUDGET.to_vec(),
                    (false, _) => run.file_of(later, dir).with_context(|| {
                        format!(
                            "the answer depends on {role} `{}`, which is no longer as the run had it\nhint: restore \
                             it, or leave this run out with `--run`",
                            later.name
                        )
                    })?,
                };
                let loaded = runtime.load(&later.name, &bytes, role, &later.settings, Limits::default());
                self.0.insert(key.clone(), loaded.map_err(explained)?);
            }
            if role == Role::Classifier {
                supplier.sources.insert(context::NEXT_DIAGNOSIS.to_owned(), context::encode(&together));
            }
            together = combined(role, [&ask(&self.0[&key], input, &mut *supplier)?.answer?, &together]);
        }
        Ok(together)
    }
}
