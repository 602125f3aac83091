//! What a gate's command really runs, and the tools that mendgate knows (internal).

mod command;
mod locks;
mod make;
mod paths;
mod plan;
mod shell;
mod tool;

pub use command::{Step, find_tool, package_script, script_text, shell_text, steps};
pub use locks::{LOCK_FILES, is_lock_file};
pub use plan::GatePlan;
pub use shell::{is_assignment, simple_commands};
pub use tool::{Tool, is_type_diagnostic};

/// Gives the text of a project's file by its relative path.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;
