//! What a person runs, apart from the worker.

pub mod decide;
pub mod dev;
pub mod list;
pub mod night;
mod repairs;
pub mod show;
pub mod submit;

/// An error in what was asked for, which has an exit code of its own.
#[derive(Debug)]
pub struct BadInput(pub String);

impl std::fmt::Display for BadInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadInput {}

pub fn bad_input(error: anyhow::Error) -> anyhow::Error {
    BadInput(format!("{error:#}")).into()
}
