//! Phpunit.

use super::Runner;

pub(super) struct Phpunit;

impl Runner for Phpunit {}
