//! Which presets' programs this machine has. None is started.

use std::path::Path;

use super::access::in_presets;
use super::preset::Preset;

#[derive(serde::Serialize)]
pub(crate) struct InstalledAgent {
    pub name: String,
    /// Whether it speaks the Agent Client Protocol.
    pub acp: bool,
    /// Whether its program is there.
    pub found: bool,
    /// Why its preset does not load.
    pub problem: Option<String>,
}

/// An entry for each preset.
pub(crate) fn installed_agents() -> Vec<InstalledAgent> {
    let look_up = |name: String| {
        let loaded =
            Preset::load(&name).and_then(|preset| Ok((in_presets(&preset.program, &preset)?, preset)));
        match loaded {
            Ok((program, preset)) => {
                InstalledAgent { name, acp: preset.acp.is_some(), found: is_there(&program), problem: None }
            }
            Err(fault) => InstalledAgent { name, acp: false, found: false, problem: Some(fault.message) },
        }
    };
    Preset::names().into_iter().map(look_up).collect()
}

fn is_there(program: &str) -> bool {
    match program.contains('/') {
        true => Path::new(program).is_file(),
        false => std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
            .any(|folder| folder.join(program).is_file()),
    }
}
