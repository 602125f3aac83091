//! Minitest.

use super::Runner;

pub(super) struct Minitest;

impl Runner for Minitest {}
