//! The crate's tests, in one program.

mod commands;
mod limits;
mod plans;
mod real;
mod support;
