//! What all runs share: a compiler for policies, and one for commands.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::compiler::Compiler;
use crate::{CodeCache, Fault, PolicyError, digest};

/// Compiles and runs WebAssembly. Clones share their compiled code, which is kept until the last is dropped.
#[derive(Clone)]
pub struct Runtime(Arc<Shared>);

struct Shared {
    cache: Option<Arc<dyn CodeCache>>,
    policies: Compiler,
    /// Apart, since only commands pay for being interruptible. Most runs have none.
    commands: OnceLock<Result<Compiler, Fault>>,
}

impl Runtime {
    /// A runtime that also keeps compiled code in `cache`, if there is one.
    pub fn new(cache: Option<Arc<dyn CodeCache>>) -> Result<Runtime, PolicyError> {
        let policies = Compiler::for_policies(cache.clone()).map_err(|fault| fault.by("WebAssembly"))?;
        Ok(Runtime(Arc::new(Shared { cache, policies, commands: OnceLock::new() })))
    }

    /// Whether loading this policy will be quick. Compiling a Python or JavaScript one takes seconds.
    pub fn is_compiled(&self, bytes: &[u8]) -> bool {
        self.0.policies.has(&digest(bytes))
    }

    pub(crate) fn policies(&self) -> &Compiler {
        &self.0.policies
    }

    pub(crate) fn commands(&self) -> Result<&Compiler, Fault> {
        self.0
            .commands
            .get_or_init(|| Compiler::for_commands(self.0.cache.clone()))
            .as_ref()
            .map_err(Fault::clone)
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Runtime").finish_non_exhaustive()
    }
}
