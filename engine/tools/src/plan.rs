//! What a run's gates really run.

use crate::Lookup;
use crate::command::shell_text;

/// What some commands really run. Paths are from the project's root.
#[derive(Clone, Debug, Default)]
pub struct GatePlan {
    commands: Vec<String>,
}

impl Default for &GatePlan {
    fn default() -> Self {
        static EMPTY: GatePlan = GatePlan { commands: Vec::new() };
        &EMPTY
    }
}

impl GatePlan {
    /// Follows `commands`, which start in `folder`. `read` takes a path from the project's root.
    pub fn new(commands: &[Vec<String>], _folder: &str, _read: Lookup<'_>) -> Self {
        let text = |argv: &Vec<String>| shell_text(argv).map_or_else(|| argv.join(" "), str::to_owned);
        Self { commands: commands.iter().map(text).collect() }
    }

    /// The text of each command.
    pub fn commands(&self) -> &[String] {
        &self.commands
    }
}
