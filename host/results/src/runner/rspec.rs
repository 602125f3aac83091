//! Rspec.

use super::Runner;

pub(super) struct Rspec;

impl Runner for Rspec {}
