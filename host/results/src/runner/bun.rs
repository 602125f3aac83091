//! Bun.

use super::Runner;

pub(super) struct Bun;

impl Runner for Bun {}
