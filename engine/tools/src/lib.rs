//! What a gate's command really runs, and the tools that mendgate knows (internal).
//!
//! [`GatePlan`] follows commands through shell, make and package scripts by reading alone. Every function
//! here is pure: files come from a [`Lookup`]. `docs/gate-plan.md` says what is followed, and the limits.

mod cmake;
mod command;
mod definitions;
mod locks;
mod make;
mod package;
mod paths;
mod plan;
mod shell;
mod tool;
mod walk;

pub use cmake::{BuildRole, build_folder};
pub use command::{find_tool, fix_command, shell_text};
pub use definitions::ChangedTask;
pub use locks::{LOCK_FILES, is_lock_file};
pub use package::{package_script, script_text};
pub use plan::{FileUse, GatePlan, Step, steps};
pub use shell::{is_assignment, is_same_script, simple_commands};
pub use tool::{Ecosystem, Tool, checker_named, is_task_runner, is_type_diagnostic};

/// Gives the text of a project's file by its relative path.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;
