//! Ctest.

use super::Runner;

pub(super) struct Ctest;

impl Runner for Ctest {}
