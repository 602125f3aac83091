//! Googletest.

use super::Runner;

pub(super) struct Googletest;

impl Runner for Googletest {}
