//! Where the values of granted variables come from.

use std::collections::BTreeMap;
use std::sync::Arc;

/// This process's environment, unless a request brings values of its own. It then has no others.
#[derive(Clone, Default)]
pub(crate) struct Variables(Option<Arc<BTreeMap<String, String>>>);

impl Variables {
    pub fn new(own: BTreeMap<String, String>) -> Self {
        Self(Some(Arc::new(own)))
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.0.as_ref().map_or_else(|| std::env::var(name).ok(), |own| own.get(name).cloned())
    }

    pub fn given_to(&self, sandbox: mendgate_sandbox::Sandbox) -> mendgate_sandbox::Sandbox {
        match &self.0 {
            Some(own) => {
                sandbox.granting_from(own.iter().map(|(name, value)| (name.into(), value.into())).collect())
            }
            None => sandbox,
        }
    }
}

impl std::fmt::Debug for Variables {
    // The values are secrets.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Variables").finish_non_exhaustive()
    }
}
