//! Maven.

use super::Runner;

pub(super) struct Maven;

impl Runner for Maven {}
